#pragma once
#include "engine/library/experiments.h"

#include <QObject>

namespace hone::gui {

class Workbench;

/// Follows what the database says of two trials, and times them side by side on request.
class SideBySide final : public QObject {
    Q_OBJECT
public:
    SideBySide(Workbench& workbench, QObject* parent);
    /// The one that follows the baseline and the current trial.
    [[nodiscard]] static SideBySide& of(Workbench& workbench);

    /// 0 names no trial.
    void follow(RecordId first, RecordId second);
    /// Nothing until it has been read, or unless both are valid trials of one workload and target.
    [[nodiscard]] const std::optional<Comparison>& comparison() const { return m_comparison; }

    /// Times them in the background, unless that is under way. A failure becomes a warning.
    void time();
    [[nodiscard]] bool isTiming() const { return m_timing == m_pair; }
    /// Takes more samples of one trial, on its own data.
    void timeAlone(RecordId trial);
    [[nodiscard]] bool isTimingAlone() const {
        return m_timing && m_timing->first == m_timing->second;
    }

signals:
    void changed();

private:
    using Pair = std::pair<RecordId, RecordId>;
    void read();
    void begin(Pair pair, const QString& title);

    Workbench& m_workbench;
    Pair m_pair;
    std::optional<Pair> m_timing;
    std::optional<Comparison> m_comparison;
};

} // namespace hone::gui
