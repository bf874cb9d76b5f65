#pragma once
#include "gui/state/workbench.h"

#include <QStandardItemModel>

namespace hone::gui {

/// The open database as a tree: workloads by name, their sizes, their targets and their runs,
/// newest first. A sweep, explanation or edit stands under the trial that it began from, within
/// that trial's run. A network is listed like a workload, and one item stands for all runs of one
/// of its searches. The tree changes in place, so that selection and expansion survive.
class LibraryModel final : public QStandardItemModel {
    Q_OBJECT
public:
    enum Role : std::uint16_t {
        KindRole = Qt::UserRole,
        RunRole,       ///< The run, or 0.
        NewestRunRole, ///< The run to show: its own, a trial's, or the newest search below it.
        TrialRole,     ///< The trial, or 0.
        DetailsRole,   ///< A second line.
        ResultRole,    ///< The best speed.
        MarksRole,     ///< A sum of Marks.
        SearchRole,    ///< For a run: all words that find it, with those of the items above.
    };
    enum Kind : std::uint8_t { Family, Size, Machine, Run, Trial };
    enum Mark : std::uint8_t { Starred = 1, Noted = 2, Overlaid = 4, Running = 8, Paused = 16 };

    explicit LibraryModel(Workbench& workbench, QObject* parent = nullptr);

    /// Invalid if the run is not listed.
    [[nodiscard]] QModelIndex indexOfRun(RecordId run) const;

signals:
    /// The tree is up to date again. A run that has moved has another index.
    void updated();

private:
    /// An item, by its parent, its kind and an id that is unique among those.
    using Key = std::tuple<QStandardItem*, Kind, RecordId>;
    class Pass;

    void update();
    void listNetworks(Pass& pass);
    void listRuns(Pass& pass);
    /// A pause is not stored, so only the window that holds the search knows of it.
    [[nodiscard]] bool isPaused(RecordId run, RunState state) const;
    [[nodiscard]] QString stateText(RecordId run, RunState state) const;
    [[nodiscard]] int marksOf(const RunRecord& run, RunState state) const;

    Workbench& m_workbench;
    std::map<Key, QStandardItem*> m_items;
    std::map<RecordId, QStandardItem*> m_runs;
};

} // namespace hone::gui
