#include "db/merger.h"

#include <algorithm>

namespace hone {
namespace {

/// Whether `theirs` is a later state of the same run.
bool isFurther(const RunRecord& theirs, const RunRecord& ours) {
    if (ours.state == RunState::Running)
        return false;
    if (theirs.wallSeconds != ours.wallSeconds)
        return theirs.wallSeconds > ours.wallSeconds;
    return ours.state == RunState::Interrupted && theirs.state != RunState::Interrupted;
}

RunAnnotation joined(const RunAnnotation& ours, const RunAnnotation& theirs) {
    return {ours.name.empty() ? theirs.name : ours.name,
            ours.note.empty() ? theirs.note : ours.note, ours.starred || theirs.starred};
}

} // namespace

std::optional<RecordId> Merger::addRun(RunRecord run) {
    if (run.state == RunState::Running) {
        run.state = RunState::Interrupted;
        run.endReason = "it was copied while it ran";
    }
    const std::optional<RecordId> known = m_database.findRun(run.uid);
    if (!known)
        return m_database.commitRun(run);
    const RunRecord ours = m_database.run(*known);
    if (ours.workload != run.workload || ours.target != run.target)
        return std::nullopt;
    RunRecord merged = isFurther(run, ours) ? run : ours;
    merged.annotation = joined(ours.annotation, run.annotation);
    return merged == ours ? ours.id : m_database.commitRun(merged);
}

bool Merger::addTrial(TuningRecord trial, RecordUid parent) {
    const std::optional<RecordId> known = m_database.findTrial(trial.uid);
    if (known) {
        const TuningRecord ours = m_database.tuningRecord(*known).value();
        if (ours.run != trial.run)
            return false;
        if (ours.userNote.empty() && !trial.userNote.empty())
            m_database.annotateTrial(ours.id, trial.userNote);
        trial.id = ours.id;
    } else {
        trial.parent = m_database.findTrial(parent);
        trial.id = m_database.commitTuningRecord(trial);
        if (reportedSeconds(trial) && trial.seconds > 0 && !trial.codeHash.empty())
            addMeasurement(
                {trial.workload, trial.target, trial.codeHash, *trial.seconds, trial.samples});
    }
    if (trial.retimed && reportedSeconds(trial)) {
        Retimed& latest = m_figures[{trial.workload, trial.target}][trial.id];
        if (trial.retiming > latest.retiming)
            latest = {trial.retiming, *trial.retimed};
    }
    return !known;
}

void Merger::addMeasurement(const MeasurementRecord& measurement) {
    if (!m_database.hasMeasurement(measurement.workload, measurement.target, measurement.codeHash))
        m_database.commitMeasurement(measurement);
}

void Merger::finish() {
    m_database.atomically([&] {
        for (const auto& [task, figures] : m_figures)
            finishTask(task, figures);
    });
    m_figures.clear();
}

void Merger::finishTask(Task task, const std::map<RecordId, Retimed>& figures) {
    std::vector<std::pair<RecordId, Retimed>> winners{
        *std::ranges::min_element(figures, {}, [](const auto& entry) {
            return std::pair(-entry.second.retiming, entry.second.figure.seconds);
        })};
    std::int64_t latest = winners.front().second.retiming;
    for (const TuningRecord& ours : m_database.topK(task.first, task.second, 1)) {
        if (ours.retimed)
            winners.emplace_back(ours.id, Retimed{ours.retiming, *ours.retimed});
        latest = std::max(latest, ours.retiming);
    }
    for (const auto& [trial, retimed] : figures)
        m_database.restoreRetiming({{trial, retimed.figure}}, retimed.retiming);
    for (const auto& [trial, retimed] : winners) {
        const std::optional<TuningRecord> now = m_database.tuningRecord(trial);
        if (now && now->retiming == retimed.retiming)
            m_database.restoreRetiming({{trial, retimed.figure}}, latest);
    }
}

} // namespace hone
