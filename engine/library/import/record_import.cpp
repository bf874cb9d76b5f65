#include "engine/library/import/record_import.h"

#include "db/tables.h"
#include "engine/library/conditions.h"
#include "engine/library/import/tvm_workloads.h"
#include "engine/library/run_workload.h"
#include "engine/target/target_json.h"

#include <algorithm>
#include <cmath>

namespace hone {
namespace {

/// Trials in one transaction: enough to be quick, and few enough that other writers get a turn.
constexpr std::size_t importBatch = 200;

void requireFinite(std::span<const double> numbers) {
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
        throw Error("one of its times or its tolerance is not a finite number");
}

void checkNumbers(const LogRecord& record) {
    constexpr std::int64_t latestRetiming = std::int64_t{1} << 62;
    const TuningRecord& trial = record.trial;
    const StatedRetiming stated = trial.statedRetiming.value_or(StatedRetiming{});
    const MeasuredTime result = record.run.result.value_or(RunResultRecord{}).time;
    requireFinite(std::array{record.run.wallSeconds, trial.elapsedSeconds, trial.tolerance,
                             stated.seconds, stated.low, stated.high, result.seconds, result.low,
                             result.high});
    requireFinite(trial.samples);
    if (trial.statedRetiming && (stated.at <= 0 || stated.at > latestRetiming))
        throw Error("the time of its re-timing is out of range");
    for (const SittingRecord& sitting : record.sittings)
        checkSitting(sitting.sitting);
}

/// Whether `theirs` is a later state of the same run.
bool isFurther(const RunRecord& theirs, const RunRecord& ours) {
    if (ours.state == RunState::Running)
        return false;
    if (theirs.wallSeconds != ours.wallSeconds)
        return theirs.wallSeconds > ours.wallSeconds;
    return ours.state == RunState::Interrupted && theirs.state != RunState::Interrupted;
}

RunAnnotation joinedAnnotation(const RunAnnotation& ours, const RunAnnotation& theirs) {
    return {ours.name.empty() ? theirs.name : ours.name,
            ours.note.empty() ? theirs.note : ours.note, ours.starred || theirs.starred};
}

/// Nothing if its uid belongs to a run of another workload or target.
std::optional<RecordId> mergeRun(Database& database, RunRecord run) {
    if (run.state == RunState::Running) {
        run.state = RunState::Interrupted;
        run.endReason = "it was copied while it ran";
    }
    const std::optional<RecordId> known = database.findRun(run.uid);
    if (!known)
        return database.commitRun(run);
    const RunRecord ours = database.run(*known);
    if (ours.workload != run.workload || ours.target != run.target)
        return std::nullopt;
    RunRecord merged = isFurther(run, ours) ? run : ours;
    merged.annotation = joinedAnnotation(ours.annotation, run.annotation);
    merged.network = ours.network ? ours.network : run.network;
    return merged == ours ? ours.id : database.commitRun(merged);
}

/// Stores one task's stated re-timings of older formats, which can be ranked only when all are
/// known. The winners of the two sides both stay leaders, unless one side has re-timed the other's.
void mergeRetimings(Database& database, RecordId workload, RecordId target,
                    const std::map<RecordId, StatedRetiming>& theirs) {
    using Leader = std::pair<RecordId, StatedRetiming>;
    std::vector<Leader> ours;
    for (const TuningRecord& trial : database.trialsOfTask(workload, target)) {
        if (trial.statedRetiming)
            ours.emplace_back(trial.id, *trial.statedRetiming);
    }
    const auto ahead = [](const Leader& a, const Leader& b) { return isAhead(a.second, b.second); };
    std::vector<Leader> winners{*std::ranges::min_element(theirs, ahead)};
    if (!ours.empty())
        winners.push_back(std::ranges::min(ours, ahead));
    for (const auto& [trial, retiming] : theirs)
        database.stateRetiming(trial, retiming);
    const std::int64_t latest = std::ranges::min(winners, ahead).second.at;
    for (auto [trial, retiming] : winners) {
        if (database.tuningRecord(trial).value().statedRetiming == retiming) {
            retiming.at = latest;
            database.stateRetiming(trial, retiming);
        }
    }
}

} // namespace

void RecordImporter::add(LogRecord record) {
    try {
        checkNumbers(record);
        checkTrial(record);
        record.target = checked(record.target);
    } catch (const Error& error) {
        m_state.skip({record.line, error.cause()});
        return;
    }
    m_batch.push_back(std::move(record));
    if (m_batch.size() == importBatch)
        storeBatch();
}

void RecordImporter::addSurroundings(Database& source) {
    std::map<RecordId, RecordId> workloads;
    std::map<RecordId, RecordId> targets;
    std::vector<RunSummary> runs = source.runs();
    // A workload comes in the spelling of its first run, so those of deleted runs stay behind.
    for (const RunSummary& summary : runs) {
        if (workloads.contains(summary.run.workload))
            continue;
        const WorkloadRecord workload = workloadRecordOfRun(source, summary.run);
        workloads[workload.id] = isSound(workload) ? idOf(workload) : 0;
    }
    for (const TargetRecord& target : source.targets()) {
        if (isSound(target))
            targets[target.id] = idOf(checked(target));
    }
    const auto relink = [&](auto& record) {
        record.workload = workloads[record.workload];
        record.target = targets[record.target];
        return record.workload != 0 && record.target != 0;
    };
    for (RunSummary& summary : runs) {
        // A run from TVM is added with its first new trial.
        const WorkloadRecord workload = source.workload(summary.run.workload);
        if (!isImported(source.target(summary.run.target)) && relink(summary.run))
            m_state.database().atomically([&] { addRun(summary.run, workload); });
    }
    std::vector<MeasurementRecord> measurements = source.measurements();
    m_state.database().atomically([&] {
        for (MeasurementRecord& measurement : measurements) {
            if (relink(measurement) &&
                !m_state.database().hasMeasurement(measurement.workload, measurement.target,
                                                   measurement.codeHash))
                m_state.database().commitMeasurement(measurement);
        }
    });
}

void RecordImporter::finish() {
    storeBatch();
    if (m_retimings.empty())
        return;
    m_state.database().atomically([&] {
        for (const auto& [task, theirs] : m_retimings)
            mergeRetimings(m_state.database(), task.first, task.second, theirs);
    });
}

RecordImporter::CheckedWorkload& RecordImporter::checked(const WorkloadRecord& record) {
    if (isImported(record)) {
        if (tvm::titleOfTuner(record.tuner).empty() ||
            !record.hash.starts_with(record.tuner + '-') ||
            !std::isfinite(record.flops + record.bytes))
            throw Error("its workload is of no tuner that this Hone knows");
        return m_workloads[{"", record.hash}];
    }
    const auto key = std::pair(describe(record) + ' ', record.source);
    auto known = m_workloads.find(key);
    try {
        if (known == m_workloads.end())
            known = m_workloads.emplace(key, CheckedWorkload{workloadOf(record)}).first;
    } catch (const Error& error) {
        throw Error("its workload is not valid: " + error.cause());
    }
    return known->second;
}

TargetRecord RecordImporter::checked(const TargetRecord& record) {
    if (isImported(record))
        return tvm::targetRecordOf(record.key.substr(record.key.find(':') + 1));
    const Target target = targetFromJson(record.json);
    (void)roofOf(record);
    return {.key = identityOf(target),
            .description = describe(target),
            .json = record.json,
            .roofJson = record.roofJson};
}

template <class Record>
bool RecordImporter::isSound(const Record& record) {
    try {
        (void)checked(record);
        return true;
    } catch (const Error&) {
        return false;
    }
}

void RecordImporter::checkTrial(const LogRecord& record) {
    const std::optional<Workload>& workload = checked(record.workload).workload;
    if (isImported(record.workload) != isImported(record.target))
        throw Error("only one of its workload and its target is TVM's");
    if (const std::string& line = record.trial.original; record.workload.tuner == tvm::ansor) {
        // The line may be written back for TVM, which rejects a log with one bad line.
        if (m_originals.tunerOf(line) != tvm::ansor ||
            m_originals.parse(line)->trial.original != line || line.find('\n') != std::string::npos)
            throw Error("its original is no record of Ansor's");
    }
    try {
        if (workload)
            (void)replayEntries(m_knobs.entriesOf(record.trial), workload->program);
    } catch (const Error& error) {
        throw Error("its trace cannot be replayed: " + error.cause());
    }
}

RecordId RecordImporter::idOf(const WorkloadRecord& record) {
    CheckedWorkload& known = checked(record);
    if (known.id == 0)
        known.id = known.workload ? commitWorkload(m_state.database(), *known.workload)
                                  : commitImportedWorkload(m_state.database(), record);
    return known.id;
}

/// A roof that was measured here stays.
RecordId RecordImporter::idOf(const TargetRecord& record) {
    const std::optional<TargetRecord> known = m_state.database().findTarget(record.key);
    return known && (known->roofJson || !record.roofJson) ? known->id
                                                          : m_state.database().commitTarget(record);
}

/// The run keeps its spelling, though this database may have stored its workload with another.
std::optional<RecordId> RecordImporter::addRun(RunRecord run, const WorkloadRecord& workload) {
    const CheckedWorkload& given = checked(workload);
    Database& database = m_state.database();
    if (!given.workload)
        return mergeRun(database, std::move(run));
    if (RunOptions options = runOptionsOf(run); !options.spelling) {
        options.spelling = spellingIfDifferent(database.workload(run.workload), *given.workload);
        if (options.spelling)
            run.optionsJson = toJson(options);
    }
    const std::optional<RecordId> known = database.findRun(run.uid);
    const std::optional<RunRecord> stored =
        known ? std::optional(database.storedRun(*known)) : std::nullopt;
    if (!stored || stored->optionsJson == run.optionsJson)
        return mergeRun(database, std::move(run));
    RunOptions conditions = runOptionsOf(*stored);
    // A log of another workload gives the run in that one's spelling, and without its pins.
    if (const RunOptions theirs = runOptionsOf(run); theirs.spelling == conditions.spelling)
        mergeConditions(conditions, theirs);
    else
        std::tie(run.optionsJson, run.network) = std::tie(stored->optionsJson, stored->network);
    const std::optional<RecordId> id = mergeRun(database, std::move(run));
    if (!id)
        return id;
    // Conditions can change after a run has ended, so they are merged apart from its state.
    const RunOptions merged = runOptionsOf(database.storedRun(*id));
    RunOptions options = merged;
    options.heldInputs = conditions.heldInputs;
    options.heldSince = conditions.heldSince;
    options.boundPins = conditions.boundPins;
    if (options != merged)
        database.setRunOptions(*id, toJson(options));
    return id;
}

/// Returns whether the trial was new. `record.trial.run` is what `addRun` gave.
bool RecordImporter::addTrial(const LogRecord& record) {
    Database& database = m_state.database();
    TuningRecord trial = record.trial;
    const std::optional<RecordId> known = database.findTrial(trial.uid);
    if (known) {
        const TuningRecord ours = database.tuningRecord(*known).value();
        if (ours.run != trial.run)
            return false;
        if (ours.userNote.empty() && !trial.userNote.empty())
            database.annotateTrial(ours.id, trial.userNote);
        trial.id = ours.id;
    } else {
        trial.parent = database.findTrial(record.parent);
        trial.id = database.commitTuningRecord(trial);
    }
    for (SittingRecord sitting : record.sittings) {
        sitting.trial = trial.id;
        if (database.commitSitting(sitting) && known)
            ++m_state.report.addedSittings;
    }
    if (trial.statedRetiming && trial.status == TrialStatus::Ok) {
        StatedRetiming& latest = m_retimings[{trial.workload, trial.target}][trial.id];
        if (trial.statedRetiming->at > latest.at)
            latest = *trial.statedRetiming;
    }
    return !known;
}

void RecordImporter::store(LogRecord& record) {
    Database& database = m_state.database();
    TuningRecord& trial = record.trial;
    trial.workload = record.run.workload = idOf(record.workload);
    trial.target = record.run.target = idOf(record.target);
    // Each side may have had the same record of TVM's from another file, and so in another run.
    if (!isImported(record.workload) || database.findRun(record.run.uid) ||
        !database.findTrial(trial.uid)) {
        const std::optional<RecordId> run = addRun(record.run, record.workload);
        if (!run) {
            m_state.skip({record.line, "its run is stored with another workload or target"});
            return;
        }
        m_state.report.lastRun = trial.run = *run;
        m_state.report.added += addTrial(record) ? 1 : 0;
    } else if (const RecordId known = database.findTrial(trial.uid).value();
               !trial.userNote.empty() && database.tuningRecord(known)->userNote.empty()) {
        database.annotateTrial(known, trial.userNote);
    }
    m_state.count(trial, "hone");
}

void RecordImporter::storeBatch() {
    if (m_batch.empty())
        return;
    m_state.database().atomically([&] {
        for (LogRecord& record : m_batch)
            store(record);
    });
    m_batch.clear();
}

} // namespace hone
