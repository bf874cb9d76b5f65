#pragma once
#include "engine/library/queries.h"
#include "gui/jobs/listing_jobs.h"
#include "gui/look.h"
#include "gui/plots/refresher.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/linked_text.h"

#include <QCheckBox>
#include <QComboBox>

namespace hone {
struct ListingKind;
}

namespace hone::gui {

/// What a schedule compiles to, at the level that the user chooses. It compiles only while it is in
/// view.
class ListingView final : public QWidget {
    Q_OBJECT
public:
    ListingView(TimingJobs& timingJobs, const CodeLinks& links);

    /// Null while the schedule has an error; the last listing then stays.
    void setTrial(std::shared_ptr<const Trial> trial);
    void clear();

    [[nodiscard]] LinkedText& text() { return m_text; }
    /// Whether `text` is that of the trial.
    [[nodiscard]] bool isUpToDate() const { return m_trial && m_upToDate; }

signals:
    /// `text` has another listing, which is up to date.
    void shown();
    void captionChanged(const QString& caption);
    void hotLoopWanted();

private:
    [[nodiscard]] const ListingKind& chosenKind() const;
    void nameKinds();
    void outdate();
    void compile();
    void present();
    void showMessage(const QString& message);

    std::shared_ptr<const Trial> m_trial;
    Target m_target; ///< Its back end names the listings.
    bool m_upToDate = false;
    /// With its directives, and without them.
    std::shared_ptr<const std::array<LinkedListing, 2>> m_listings;
    QComboBox* m_kinds = named(new QComboBox, "listingKind", tr("Kind of listing"));
    QCheckBox* m_hideDirectives = named(new QCheckBox(tr("Hide directives")), "hideDirectives");
    LinkedText m_text;
    QTimer m_pause; ///< Delays compiling until the typing pauses.
    Refresher m_refresher;
    ListingJobs m_jobs;
};

} // namespace hone::gui
