#include "gui/models/library_model.h"

#include "gui/models/run_reader.h"
#include "gui/models/text.h"

#include <QDateTime>

namespace hone::gui {
namespace {

QStandardItem& newLibraryChild(QStandardItem& parent, RecordId id) {
    auto* item = new QStandardItem;
    item->setEditable(false);
    item->setData(qint64{id}, LibraryModel::IdRole);
    parent.insertRow(0, item);
    return *item;
}

QStandardItem& libraryChild(QStandardItem& parent, RecordId id) {
    for (int row = 0; row < parent.rowCount(); ++row)
        if (parent.child(row)->data(LibraryModel::IdRole).toLongLong() == id)
            return *parent.child(row);
    return newLibraryChild(parent, id);
}

/// Removes the runs that are not `listed`, and whatever that leaves empty.
void pruneLibrary(QStandardItem& parent, const std::map<RecordId, QStandardItem*>& listed) {
    for (int row = parent.rowCount() - 1; row >= 0; --row) {
        QStandardItem& item = *parent.child(row);
        pruneLibrary(item, listed);
        if (!item.hasChildren() && !listed.contains(item.data(LibraryModel::RunRole).toLongLong()))
            parent.removeRow(row);
    }
}

QString resultText(const TaskSummary& task, std::optional<double> seconds) {
    return seconds ? speedText(task.workload.flops, *seconds) : QString();
}

void describeTask(QStandardItem& workload, QStandardItem& target, const TaskSummary& task) {
    const QString name = qt(task.workload.name);
    const QString whole = qt(describe(task.workload));
    workload.setText(name);
    workload.setData(whole.mid(name.size()).trimmed(), LibraryModel::DetailsRole);
    workload.setToolTip(plainToolTip(whole));
    workload.setData(whole, LibraryModel::SearchRole);
    const QString machine = qt(task.target.description);
    target.setText(machine);
    target.setToolTip(plainToolTip(
        QString("%1\n%2, at best %3")
            .arg(machine, trialCountText(task.trials),
                 task.bestSeconds ? resultText(task, task.bestSeconds) : "none valid")));
    target.setData(whole + ' ' + machine, LibraryModel::SearchRole);
}

} // namespace

LibraryModel::LibraryModel(Workbench& workbench, QObject* parent)
    : QStandardItemModel(parent), m_workbench(workbench) {
    connect(&workbench, &Workbench::databaseChanged, this, [this] {
        m_runs.clear();
        removeRows(0, rowCount());
    });
    connect(&workbench, &Workbench::runsChanged, this, &LibraryModel::update);
    connect(&workbench, &Workbench::overlaysChanged, this, &LibraryModel::update);
    update();
}

QModelIndex LibraryModel::indexOfRun(RecordId run) const {
    const auto found = m_runs.find(run);
    return found == m_runs.end() ? QModelIndex() : found->second->index();
}

void LibraryModel::update() {
    std::map<std::pair<RecordId, RecordId>, std::pair<QStandardItem*, const TaskSummary*>> tasks;
    for (const TaskSummary& task : m_workbench.tasks()) {
        QStandardItem& workload = libraryChild(*invisibleRootItem(), task.workload.id);
        QStandardItem& target = libraryChild(workload, task.target.id);
        describeTask(workload, target, task);
        tasks[{task.workload.id, task.target.id}] = {&target, &task};
    }
    std::map<RecordId, QStandardItem*> listed;
    std::map<QStandardItem*, std::pair<bool, RecordId>> newest;
    for (const RunSummary& summary : m_workbench.runs()) {
        const RunRecord& run = summary.run;
        const auto [target, task] = tasks[{run.workload, run.target}];
        if (!target)
            continue;
        QStandardItem* item =
            m_runs.contains(run.id) ? m_runs[run.id] : &newLibraryChild(*target, run.id);
        describeRun(*item, summary, *task);
        listed[run.id] = item;
        const auto prominence = prominenceOf(summary);
        for (QStandardItem* above : {item, target, target->parent()})
            newest[above] = std::max(newest[above], prominence);
    }
    for (const auto& [item, run] : newest)
        item->setData(qint64{run.second}, NewestRunRole);
    m_runs = std::move(listed);
    pruneLibrary(*invisibleRootItem(), m_runs);
}

void LibraryModel::describeRun(QStandardItem& item, const RunSummary& summary,
                               const TaskSummary& task) const {
    const RunRecord& run = summary.run;
    const RunAnnotation& said = run.annotation;
    const QString state = qt(nameOf(run.state));
    const QString counts = trialCountText(summary.trials) + ' ' + state;
    const int marks = (said.starred ? Starred : 0) | (said.note.empty() ? 0 : Noted) |
                      (m_workbench.isOverlaid(run.id) ? Overlaid : 0) |
                      (run.state == RunState::Running ? Running : 0);
    item.setData(marks, MarksRole);
    item.setData(resultText(task, summary.bestSeconds), ResultRole);
    const QString words = QStringList{item.parent()->data(SearchRole).toString(),
                                      titleOf(run),
                                      counts,
                                      qt(said.note),
                                      said.starred ? "starred" : "",
                                      ""}
                              .join(' ');
    // The rest costs more, and a database may have thousands of runs that never change.
    if (item.data(SearchRole).toString().startsWith(words + '\n'))
        return;
    const QString method = methodOf(run);
    QStringList details{method, trialCountText(summary.trials)};
    if (run.state != RunState::Finished)
        details.prepend(state);
    const QString began = QDateTime::fromSecsSinceEpoch(run.startTime).toString("yyyy-MM-dd HH:mm");
    const QString tip = QString("Run %1, begun %2\n%3\n%4")
                            .arg(QString::number(run.id), began, details.join(", "), qt(said.note))
                            .trimmed();
    item.setText(titleOf(run));
    item.setData(qint64{run.id}, RunRole);
    item.setData(details.join(" · "), DetailsRole);
    item.setToolTip(plainToolTip(tip));
    item.setAccessibleDescription(said.starred ? "Starred. " + tip : tip);
    item.setData(words + '\n' + method + ' ' + began, SearchRole);
}

} // namespace hone::gui
