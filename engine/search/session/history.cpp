#include "engine/search/session/history.h"

#include "db/error.h"
#include "engine/search/session/rig.h"

#include <algorithm>

namespace hone {

History::History(Database& database, MeasureTask task, RecordId workload, RecordId target)
    : m_database(database), m_task(std::move(task)), m_workload(workload), m_target(target) {}

bool History::hasSameInputs(RecordId run) const {
    if (!m_hasSameInputs.contains(run))
        m_hasSameInputs[run] = runOptionsOf(m_database.run(run)).inputs == digestOf(m_task.inputs);
    return m_hasSameInputs[run];
}

bool History::stillCounts(const TuningRecord& record) const {
    const double tolerance = toleranceOf(m_task);
    if (record.generatorVersion != generatorVersion)
        return false;
    if (record.status == TrialStatus::WrongOutput)
        return record.tolerance >= tolerance && hasSameInputs(record.run);
    return record.status != TrialStatus::Ok ||
           (record.tolerance <= tolerance && hasSameInputs(record.run));
}

std::vector<TuningRecord> History::ranking(int depth) const {
    std::vector<TuningRecord> ranking = m_database.topK(m_workload, m_target, depth);
    if (ranking.empty())
        return ranking;
    const TuningRecord head = ranking.front();
    // Only two, so that the head stays among the leaders that a run starts from.
    std::set<RecordId> promoted;
    for (const TuningRecord& record : ranking) {
        if (promoted.size() == 2 || record.retimed ||
            reportedSeconds(record) >= reportedSeconds(head))
            continue;
        const RunState state = m_database.run(record.run).state;
        if (record.id > head.id && state != RunState::Finished && state != RunState::Stopped)
            promoted.insert(record.id);
    }
    std::ranges::stable_partition(
        ranking, [&](const TuningRecord& record) { return promoted.contains(record.id); });
    return ranking;
}

std::vector<Trace::Entry> History::entriesOf(const TuningRecord& record) {
    return m_knobs.entriesOf(record);
}

std::vector<Trace::Entry> History::entriesOf(const TuningRecord& record, const Trace& trace) {
    m_knobs.learn(record, trace);
    return entriesOf(record);
}

std::optional<Trace> History::replay(const std::vector<Trace::Entry>& entries) const {
    try {
        return replayEntries(entries, m_task.workload);
    } catch (const Error&) {
        return std::nullopt;
    }
}

bool keepsPins(const TuningRecord& record, const Pins& pins) {
    return std::ranges::all_of(pins, [&](const auto& pin) {
        return std::ranges::any_of(record.trace, [&](const DecisionRecord& decision) {
            return decision.knob == pin.first && pin.second.contains(decision.decision);
        });
    });
}

} // namespace hone
