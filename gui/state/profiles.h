#pragma once
#include "engine/library/experiments.h"
#include "engine/library/profile/profile.h"
#include "gui/jobs/timing_jobs.h"

#include <QObject>

#include <deque>
#include <set>

namespace hone::gui {

class Workbench;

/// What came of running a remedy. Neither a sweep nor a failure means that it is under way.
struct RemedyAttempt {
    std::optional<Sweep> sweep;
    QString failure;
};

/// The latest few profiles of the open database, which all panes share, and their remedies.
/// Both are experiments, so a live search pauses for each.
class Profiles final : public QObject {
    Q_OBJECT
public:
    [[nodiscard]] static Profiles& of(Workbench& workbench);

    /// Null unless it has been profiled lately.
    [[nodiscard]] std::shared_ptr<const Profile> find(RecordId trial) const;
    /// Why the latest attempt gave no profile, or nothing.
    [[nodiscard]] QString failureOf(RecordId trial) const;
    [[nodiscard]] bool isTaking(RecordId trial) const { return m_taking.contains(trial); }
    [[nodiscard]] bool isTakingAny() const { return !m_taking.empty(); }
    /// Whether any process is tuning into this database, so that its best trial may change.
    [[nodiscard]] bool wouldPauseSearch() const;

    /// Profiles `trial` in the background, unless that has been tried lately.
    void request(RecordId trial, Purpose purpose = Purpose::Reading);
    /// The same, even if it has been. An earlier profile stays until the new one comes.
    void take(RecordId trial, Purpose purpose = Purpose::Reading);

    /// Times the remedy's edits beside `trial`, unless that is under way.
    void tryRemedy(RecordId trial, const Remedy& remedy);
    /// The latest attempt, also a stored one of an earlier day. Nothing if there was none.
    [[nodiscard]] std::optional<RemedyAttempt> attemptAt(RecordId trial,
                                                         const Remedy& remedy) const;

signals:
    void changed();

private:
    struct Entry {
        RecordId trial = 0;
        std::shared_ptr<const Profile> profile;
        QString failure;
    };
    /// A trial, and the descriptions of a remedy's edits.
    using AttemptKey = std::pair<RecordId, std::vector<std::string>>;

    explicit Profiles(Workbench& workbench);
    [[nodiscard]] Entry entryOf(RecordId trial) const;
    void keep(Entry entry);

    Workbench& m_workbench;
    std::deque<Entry> m_entries; ///< The newest first.
    std::set<RecordId> m_taking;
    std::map<AttemptKey, RemedyAttempt> m_attempts;
};

} // namespace hone::gui
