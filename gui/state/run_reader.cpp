#include "gui/state/run_reader.h"

#include "engine/library/run_workload.h"
#include "engine/support/error.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

/// The rows from `first` on, with all that they refer to.
TrialList tailOf(const TrialList& list, std::size_t first) {
    TrialList tail{.run = list.run};
    if (first == list.rows.size())
        return tail;
    tail.knobs = list.knobs;
    for (const TrialList::Decision& decision : list.decisions)
        tail.decisions.push_back({.knob = decision.knob, .name = decision.name});
    for (const TrialRow& row : std::span(list.rows).subspan(first)) {
        TrialRow& copy = tail.rows.emplace_back(row);
        copy.traceBegin = static_cast<std::uint32_t>(tail.traces.size());
        std::ranges::copy(list.traceOf(row), std::back_inserter(tail.traces));
        copy.traceEnd = static_cast<std::uint32_t>(tail.traces.size());
    }
    return tail;
}

} // namespace

const RunSummary* summaryOf(const std::vector<RunSummary>& runs, RecordId run) {
    const auto found = std::ranges::find(runs, run, [](const RunSummary& s) { return s.run.id; });
    return found == runs.end() ? nullptr : &*found;
}

Database& RunReader::database() {
    if (!m_hasRecords) {
        m_database = openDatabase(m_path, IfMissing::ReadEmpty);
        // A missing store reads as a blank one for good, so it is opened until it has records.
        m_hasRecords = !m_database->targets().empty();
    }
    return *m_database;
}

News::Lists RunReader::readLists() {
    constexpr int restPerEffort = 50;
    const auto began = std::chrono::steady_clock::now();
    News::Lists lists{database().runs()};
    lists.tasks = tasksWithBests(database(), lists.runs);
    lists.networks = networkSearches(lists.runs, lists.tasks);
    for (const RunSummary& summary : lists.runs)
        if (const std::optional<FinalResult> result = finalResultOf(database(), summary.run))
            lists.results[summary.run.id] = *result;
    lists.origins = m_origins = originsOf(database(), lists.runs, m_origins);
    m_runs = lists.runs;
    m_listsDue = began + restPerEffort * (std::chrono::steady_clock::now() - began);
    return lists;
}

News RunReader::look(RecordId run, bool urgent) {
    News news;
    const RunSummary* known = summaryOf(m_runs, run);
    std::optional<RunSummary> summary;
    if (!urgent && known && std::chrono::steady_clock::now() < m_listsDue &&
        database().findRun(known->run.uid)) {
        summary = *known;
        summary->run = database().run(run);
    }
    // The result of a run that has just ended comes with the lists.
    if (!summary || summary->run.state != known->run.state) {
        news.lists = readLists();
        known = summaryOf(m_runs, run);
        if (m_runs.empty()) {
            m_trials = {};
            news.allTrials.emplace();
            news.experiments.emplace();
            return news;
        }
        const auto searchesFirst = [this](const RunSummary& listed) {
            return std::pair(!m_origins.contains(listed.run.id), listed.run.id);
        };
        summary = known ? *known : *std::ranges::max_element(m_runs, {}, searchesFirst);
        // A network opens at its first task.
        for (const NetworkSearch& search : news.lists->networks) {
            if (!known && search.holds(summary->run.id))
                summary = search.tasks.front().run;
        }
    }
    if (news.lists || m_trials.run != summary->run.id) {
        m_best = bestOf(database(), m_runs, summary->run.workload, summary->run.target);
        news.experiments =
            storedExperiments(database(), summary->run.workload, summary->run.target);
    }
    news.run = loadRunDetails(database(), *summary, m_best);
    readTrials(summary->run.id, news);
    return news;
}

void RunReader::readTrials(RecordId run, News& news) {
    // After a failure half way the list is gone, and the next look begins afresh.
    TrialList list = std::exchange(m_trials, {});
    const bool sameRun = list.run == run;
    if (!sameRun)
        list = {.run = run};
    const std::size_t known = list.rows.size();
    for (const std::size_t row : database().refresh(list))
        news.changedTrials.push_back(list.rows[row]);
    if (sameRun)
        news.newTrials = tailOf(list, known);
    else
        news.allTrials.emplace().append(list);
    m_trials = std::move(list);
}

std::shared_ptr<const LoadedTrial> RunReader::load(RecordId trial) {
    std::optional<TuningRecord> record = database().tuningRecord(trial);
    if (!record)
        return nullptr;
    auto loaded = std::make_shared<LoadedTrial>();
    loaded->workload = workloadRecordOfRun(database(), database().storedRun(record->run));
    loaded->target = database().target(record->target);
    loaded->record = *std::move(record);
    try {
        loaded->replayed = std::make_shared<const Trial>(loadTrial(database(), trial));
        loaded->limit = limitOf(*loaded->replayed, loaded->target);
    } catch (const Error& failure) {
        loaded->whyNotReplayed = qt(failure.cause());
    }
    return loaded;
}

std::shared_ptr<const OverlaidRun> RunReader::loadWhole(const RunSummary& run,
                                                        const OverlaidRun* before) {
    const auto list =
        before ? before->list : std::make_shared<TrialList>(TrialList{.run = run.run.id});
    const std::size_t known = list->rows.size();
    if (database().refresh(*list).empty() && known == list->rows.size() && before &&
        before->details.run == run.run)
        return nullptr;
    auto whole =
        std::make_shared<OverlaidRun>(OverlaidRun{loadRunDetails(database(), run), {}, list});
    whole->trials.append(*list);
    return whole;
}

} // namespace hone::gui
