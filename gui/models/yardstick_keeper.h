#pragma once
#include "gui/models/speed.h"

#include <QObject>

#include <set>

namespace hone::gui {

class Workbench;

/// Reads the current run's Yardsticks, and has the Lab time and store those that are missing.
class YardstickKeeper final : public QObject {
    Q_OBJECT
public:
    /// The one that all panes of `workbench` share.
    [[nodiscard]] static YardstickKeeper& of(Workbench& workbench);

    [[nodiscard]] const Yardsticks& yardsticks() const { return m_yardsticks; }
    /// Whether some are missing that this machine could time now, beside no other timing.
    [[nodiscard]] bool canMeasure() const;
    void measure();
    /// Measures once the window's own search has a result. Browsing alone never starts a timing.
    void measureIfTuning();

signals:
    /// `yardsticks` or `canMeasure` may have changed.
    void changed();

private:
    using Task = std::pair<RecordId, RecordId>; ///< A workload and a target.

    explicit YardstickKeeper(Workbench& workbench);
    [[nodiscard]] Task currentTask() const;
    void follow();
    void load();

    Workbench& m_workbench;
    Task m_task;
    Yardsticks m_yardsticks;
    bool m_measurable = false;
    bool m_tunedHere = false;
    std::set<Task> m_attempted;
};

} // namespace hone::gui
