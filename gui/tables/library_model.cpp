#include "gui/tables/library_model.h"

#include "engine/library/study.h"
#include "engine/support/stable_hash.h"
#include "gui/figures/network_view.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/tables/library_run.h"
#include "gui/text.h"

#include <array>
#include <set>

namespace hone::gui {
namespace {

/// A chain of edits would leave the pane, so those deeper than this stand beside their parents.
constexpr int deepestNesting = 2;

/// Negative, so that no record has it.
RecordId libraryIdOf(const std::string& key) {
    return -1 - static_cast<RecordId>(stableHash(key) >> 2);
}

void describeItem(QStandardItem& item, const QString& text, const QString& details,
                  const QString& tip) {
    item.setText(text);
    item.setData(details, LibraryModel::DetailsRole);
    item.setToolTip(plainToolTip(tip));
}

using SizeItems = std::map<QStandardItem*, const WorkloadRecord*>;

/// The parameters that tell the sizes apart come first, since a long list is cut short.
void describeSizes(QStandardItem& family, const SizeItems& sizes) {
    family.setData(sizes.size() > 1 ? countText(countOf(sizes), "size") : "",
                   LibraryModel::ResultRole);
    std::map<std::string, std::set<std::string>> values;
    for (const auto& [item, workload] : sizes)
        for (const auto& [name, value] : workload->parameters)
            values[name].insert(value);
    for (const auto& [item, workload] : sizes) {
        WorkloadRecord shown{.parameters = workload->parameters};
        std::ranges::stable_partition(shown.parameters, [&](const ParameterRecord& size) {
            return values[size.name].size() > 1;
        });
        item->setText(qt(sizesOf(shown)));
    }
}

void describeNetwork(QStandardItem& item, const NetworkSearch& search, const QString& words,
                     const QString& state) {
    const RunAnnotation& said = search.lead().annotation;
    const std::optional<double> total = search.estimatedSeconds();
    QStringList facts{QString("%1 of %2 tasks")
                          .arg(search.tasks.size())
                          .arg(countOf(search.tasks) + search.missingTasks),
                      trialCountText(search.trials())};
    if (search.missingTasks == 0)
        facts.front() = search.tasks.size() == 1 ? "1 task" : facts.front().section(" of ", 1);
    if (search.state() != RunState::Finished)
        facts.prepend(state);
    item.setText(titleOf(search));
    item.setData(qint64{search.lead().id}, LibraryModel::RunRole);
    item.setData(facts.join(" · "), LibraryModel::DetailsRole);
    item.setData(total ? "≈ " + timeText(*total) : QString(), LibraryModel::ResultRole);
    if (total)
        facts << "the estimated total of the best kernels known is " + timeText(*total);
    const QString tip = (facts.join(", ") + '\n' + qt(said.note)).trimmed();
    item.setToolTip(plainToolTip(tip));
    item.setAccessibleDescription(tip);
    item.setData(
        QStringList{words, item.text(), state, qt(said.note), said.starred ? "starred" : ""}.join(
            ' '),
        LibraryModel::SearchRole);
}

} // namespace

/// One update. It lists every item, and then removes those that were there before and are not
/// listed. A new subtree joins the model whole, which is far quicker than item by item.
class LibraryModel::Pass {
public:
    explicit Pass(LibraryModel& model) : m_model(model) {}

    template <typename Item = QStandardItem>
    Item& child(QStandardItem& parent, Kind kind, RecordId id) {
        const Key key{&parent, kind, id};
        QStandardItem*& item = m_listed[key];
        if (auto known = m_model.m_items.extract(key))
            item = known.mapped();
        if (!item) {
            item = new Item;
            item->setEditable(false);
            item->setData(kind, KindRole);
            m_new.emplace_back(&parent, item);
        }
        return static_cast<Item&>(*item);
    }

    /// The items from the top down to the one that holds the runs of `task`.
    std::vector<QStandardItem*> pathTo(const TaskSummary& task);

    /// Makes `run` the one that `path` shows, unless it has a newer search.
    void offer(std::span<QStandardItem* const> path, RecordId run, bool isSearch) {
        for (QStandardItem* item : path)
            m_newest[item] = std::max(m_newest[item], std::pair(isSearch, run));
    }

    void finish();

    std::map<RecordId, QStandardItem*> runs;

private:
    static void attach(QStandardItem& parent, QStandardItem& item);

    LibraryModel& m_model;
    std::map<Key, QStandardItem*> m_listed;
    std::vector<std::pair<QStandardItem*, QStandardItem*>> m_new; ///< With their parents.
    std::map<QStandardItem*, std::pair<bool, RecordId>> m_newest;
    std::map<QStandardItem*, SizeItems> m_sizes; ///< By family.
};

std::vector<QStandardItem*> LibraryModel::Pass::pathTo(const TaskSummary& task) {
    const WorkloadRecord& workload = task.workload;
    const QString whole = qt(describe(workload));
    QStandardItem& root = *m_model.invisibleRootItem();
    if (!canBuildFor(task.target)) {
        // Imports stand together, each workload with the runs of all its targets.
        QStandardItem& imports = child(root, Family, 0);
        QStandardItem& item = child(imports, Size, workload.id);
        describeItem(imports, "Imports", "from TVM's logs", {});
        describeItem(item, qt(workload.name), qt(sizesOf(workload)), whole);
        return {&imports, &item};
    }
    const bool hasSizes = !workload.parameters.empty();
    std::vector path{&child(root, Family, hasSizes ? libraryIdOf(workload.name) : workload.id)};
    describeItem(*path.back(), qt(workload.name), {}, qt(workload.name));
    if (hasSizes) {

        path.push_back(&child(*path.back(), Size, workload.id));
        path.back()->setToolTip(plainToolTip(whole));
        m_sizes[path.front()][path.back()] = &workload;
    }
    path.push_back(&child(*path.back(), Machine, task.target.id));
    const QString machine = targetText(task.target);
    describeItem(
        *path.back(), machine, {},
        QString("%1\n%2, at best %3")
            .arg(machine, trialCountText(task.trials),
                 task.bestSeconds ? speedText(workload.flops, *task.bestSeconds) : "none valid"));
    return path;
}

void LibraryModel::Pass::attach(QStandardItem& parent, QStandardItem& item) {
    int row = 0;
    const std::string sizes = item.data(KindRole) == Size ? item.text().toStdString() : "";
    while (!sizes.empty() && row < parent.rowCount() &&
           naturallyBefore(parent.child(row)->text().toStdString(), sizes))
        ++row;
    parent.insertRow(row, &item);
}

void LibraryModel::Pass::finish() {
    for (const auto& [item, run] : m_newest)
        item->setData(qint64{run.second}, NewestRunRole);
    for (const auto& [family, sizes] : m_sizes)
        describeSizes(*family, sizes);
    m_model.m_runs = std::move(runs);
    std::set<QStandardItem*> stale;
    for (const auto& [key, item] : m_model.m_items)
        stale.insert(item);
    for (const auto& [key, item] : std::exchange(m_model.m_items, std::move(m_listed))) {
        if (QStandardItem* parent = std::get<0>(key); !stale.contains(parent))
            parent->removeRow(item->row());
    }
    std::ranges::stable_partition(m_new, [](const auto& link) { return !link.first->model(); });
    for (const auto& [parent, item] : m_new)
        attach(*parent, *item);
}

LibraryModel::LibraryModel(Workbench& workbench, QObject* parent)
    : QStandardItemModel(parent), m_workbench(workbench) {
    connect(&workbench, &Workbench::databaseChanged, this, [this] {
        m_runs.clear();
        m_items.clear();
        removeRows(0, rowCount());
    });
    connect(&workbench, &Workbench::runsChanged, this, &LibraryModel::update);
    connect(&workbench, &Workbench::overlaysChanged, this, &LibraryModel::update);
    connect(&workbench.timingJobs().queue(), &RunQueue::changed, this, &LibraryModel::update);
    update();
}

QModelIndex LibraryModel::indexOfRun(RecordId run) const {
    const auto found = m_runs.find(run);
    return found == m_runs.end() ? QModelIndex() : found->second->index();
}

void LibraryModel::update() {
    Pass pass(*this);
    listNetworks(pass);
    listRuns(pass);
    pass.finish();
    emit updated();
}

void LibraryModel::listNetworks(Pass& pass) {
    std::map<RecordId, QString> machines;
    for (const TaskSummary& task : m_workbench.tasks())
        machines[task.target.id] = qt(task.target.description);
    for (const NetworkSearch& search : m_workbench.networks()) {
        QStandardItem& network =
            pass.child(*invisibleRootItem(), Family, libraryIdOf("network " + search.key));
        QStandardItem& target = pass.child(network, Machine, search.target);
        QStandardItem& item = pass.child(target, Run, search.lead().id);
        const QString& machine = machines[search.target];
        const QString details = "network · " + qt(search.variant);
        describeItem(network, qt(search.name), details, qt(search.name) + '\n' + details);
        describeItem(target, machine, {}, machine);
        describeNetwork(item, search, QStringList{qt(search.name), details, machine}.join(' '),
                        stateText(search.lead().id, search.state()));
        item.setData(marksOf(search.lead(), search.state()) & ~Overlaid, MarksRole);
        for (const NetworkSearch::Task& task : search.tasks)
            pass.runs[task.run.run.id] = &item;
        pass.offer(std::array{&network, &target, &item}, search.lead().id, true);
    }
}

void LibraryModel::listRuns(Pass& pass) {
    struct Task {
        const TaskSummary* summary = nullptr;
        std::vector<QStandardItem*> path; ///< Empty until a run needs it.
        QString words;
    };
    std::map<std::pair<RecordId, RecordId>, Task> tasks;
    for (const TaskSummary& task : m_workbench.tasks())
        tasks[{task.workload.id, task.target.id}] = {
            &task,
            {},
            qt(describe(task.workload)) + ' ' + targetText(task.target) +
                (originOf(task.workload).name.empty()
                     ? ""
                     : " imports " + qt(originOf(task.workload).name))};
    std::map<RecordId, std::vector<QStandardItem*>> nestedIn; // The runs above a run.
    for (const RunSummary& summary : m_workbench.runs()) {
        const RunRecord& run = summary.run;
        Task& task = tasks[{run.workload, run.target}];
        if (!task.summary || pass.runs.contains(run.id))
            continue;
        const auto found = m_workbench.origins().find(run.id);
        const bool isSearch = found == m_workbench.origins().end();
        const RunOrigin origin = isSearch ? RunOrigin{.kind = RunKind::Tune} : found->second;
        QStandardItem* parent = nullptr;
        if (const auto owner = pass.runs.find(origin.run); owner != pass.runs.end()) {
            std::vector<QStandardItem*>& above = nestedIn[run.id] = nestedIn[origin.run];
            if (countOf(above) < deepestNesting)
                above.push_back(owner->second);
            parent = &pass.child(*above.back(), Trial, origin.trial);
            parent->setText("Trial " + trialName(origin.trial));
            parent->setData(qint64{origin.trial}, TrialRole);
            parent->setData(qint64{origin.run}, NewestRunRole);
        } else {
            if (task.path.empty())
                task.path = pass.pathTo(*task.summary);
            pass.offer(task.path, run.id, isSearch);
            parent = task.path.back();
        }
        const FinalResult* result = m_workbench.resultOf(run.id);
        const TargetRecord& target = task.summary->target;
        auto& item = pass.child<LibraryRun>(*parent, Run, run.id);
        item.show({run, summary.trials, summary.bestSeconds,
                   result ? std::optional(*result) : std::nullopt, qt(describe(origin)),
                   stateText(run.id, run.state), marksOf(run, run.state),
                   task.summary->workload.flops, task.summary->bestTrial, task.summary->bestSeconds,
                   task.words,
                   task.path.empty() || task.path.back()->data(KindRole) == Machine
                       ? ""
                       : qt(target.description)});
        pass.runs[run.id] = &item;
    }
}

bool LibraryModel::isPaused(RecordId run, RunState state) const {
    const RunQueue& queue = m_workbench.timingJobs().queue();
    return state == RunState::Running && queue.phase() == RunQueue::Phase::Paused &&
           queue.isLive(run);
}

QString LibraryModel::stateText(RecordId run, RunState state) const {
    return isPaused(run, state) ? "paused" : qt(nameOf(state));
}

int LibraryModel::marksOf(const RunRecord& run, RunState state) const {
    const int activity = isPaused(run.id, state) ? Paused : Running;
    return (run.annotation.starred ? Starred : 0) | (run.annotation.note.empty() ? 0 : Noted) |
           (m_workbench.isOverlaid(run.id) ? Overlaid : 0) |
           (state == RunState::Running ? activity : 0);
}

} // namespace hone::gui
