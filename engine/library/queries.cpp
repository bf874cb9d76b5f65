#include "engine/library/queries.h"

#include "engine/ir/printer.h"
#include "engine/ir/structure.h"
#include "engine/ir/useful_work.h"
#include "engine/library/run_workload.h"
#include "engine/schedule/trace_json.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

namespace hone {
namespace {

SameWorkload sameAs(const Workload& workload) {
    return [&workload](const WorkloadRecord& stored) {
        return structurallyEqual(workloadOf(stored).program, workload.program);
    };
}

Trial replay(Database& database, TuningRecord record, const Workload& workload) {
    Target target = targetFromJson(database.target(record.target).json);
    Trace trace(workload.program);
    try {
        trace = replayEntries(KnobCache().entriesOf(record), workload.program);
    } catch (const Error& error) {
        throw Error(fmt::format("cannot replay trial {}: {}", record.id, error.cause()),
                    error.hint());
    }
    trace = withOwnLabels(database, record, std::move(trace), target);
    record.trace = decisionRecordsOf(trace);
    if (const std::optional<double> seconds = reportedSeconds(record))
        trace.setSeconds(*seconds);
    return {std::move(record), workload, std::move(target), std::move(trace)};
}

std::optional<std::string> decisionOn(const TuningRecord& trial, const std::string& knob) {
    const auto found = std::ranges::find(trial.trace, knob, &DecisionRecord::knob);
    return found == trial.trace.end() ? std::nullopt : std::optional(found->decision);
}

} // namespace

std::vector<Trace::Entry> KnobCache::entriesOf(const TuningRecord& record) {
    std::vector<Trace::Entry> entries;
    for (const DecisionRecord& decision : record.trace) {
        std::shared_ptr<const Knob>& knob = m_knobs[decision.knobJson];
        if (!knob)
            knob = knobFromJsonText(decision.knobJson);
        if (knob->name != decision.knob)
            throw Error(fmt::format("the knob '{}' is listed as '{}'", knob->name, decision.knob));
        entries.push_back({knob, decision.decision});
    }
    return entries;
}

std::vector<Trace::Entry> KnobCache::entriesOf(const TuningRecord& record, const Trace& trace) {
    for (std::size_t index = 0; index < record.trace.size(); ++index)
        m_knobs.try_emplace(record.trace[index].knobJson, trace.entries().at(index).knob);
    return entriesOf(record);
}

Trace replayEntries(const std::vector<Trace::Entry>& entries, Program workload) {
    Trace trace(std::move(workload));
    for (const Trace::Entry& entry : entries)
        trace.add(entry.knob, entry.decision);
    return trace;
}

TuningRecord requireTrial(Database& database, RecordId id) {
    if (std::optional<TuningRecord> record = database.tuningRecord(id))
        return *std::move(record);
    throw Error(fmt::format("the database has no trial {}", id),
                "'hone list' shows each workload's best trial");
}

Trial loadTrial(Database& database, RecordId id) {
    TuningRecord record = requireTrial(database, id);
    const Workload workload = workloadOfRun(database, database.storedRun(record.run));
    return replay(database, std::move(record), workload);
}

Trial loadTrial(Database& database, RecordId id, const Workload& workload) {
    TuningRecord record = requireTrial(database, id);
    requireAbility(Ability::Replay, database.workload(record.workload));
    if (findWorkload(database, workload) != record.workload) {
        throw Error(fmt::format("trial {} belongs to {}, not to {}", id,
                                describe(database.workload(record.workload)), describe(workload)));
    }
    return replay(database, std::move(record), workload);
}

Workload workloadOf(const WorkloadRecord& record) {
    requireAbility(Ability::Replay, record);
    const auto parameters =
        listOf(record.parameters, [](const auto& one) { return Parameter{one.name, one.value}; });
    Workload workload = parseStoredWorkload(record.source, record.name, parameters);
    workload.name = record.name;
    return workload;
}

std::optional<RecordId> findWorkload(Database& database, const Workload& workload) {
    return database.findWorkload(structuralHash(workload.program), sameAs(workload));
}

RecordId targetIdOf(Database& database, const Target& target) {
    return database.findTarget(identityOf(target)).value_or(TargetRecord{}).id;
}

WorkloadRecord workloadRecordOf(const Workload& workload) {
    WorkloadRecord record{.hash = structuralHash(workload.program),
                          .name = workload.name,
                          .source = workload.source,
                          .canonicalText = printWorkload(workload.program),
                          .flops = flopCount(workload.program),
                          .bytes = usefulBytes(workload.program)};
    for (const auto& [name, value] : workload.parameters)
        record.parameters.push_back({name, value});
    return record;
}

WorkloadRecord recounted(WorkloadRecord record) {
    // Lists are read again and again, and parsing all their workloads each time would be slow.
    static std::mutex mutex;
    static std::unordered_map<std::string, double> counts;
    const std::scoped_lock lock(mutex);
    try {
        if (!counts.contains(record.canonicalText))
            counts[record.canonicalText] = flopCount(workloadOf(record).program);
        record.flops = counts.at(record.canonicalText);
    } catch (const Error&) {
        // Another tuner's workload keeps that tuner's count.
    }
    return record;
}

RecordId commitWorkload(Database& database, const Workload& workload) {
    return database.commitWorkload(workloadRecordOf(workload), sameAs(workload));
}

RecordId commitTarget(Database& database, const Target& target, const Roof& roof) {
    return database.commitTarget({.key = identityOf(target),
                                  .description = describe(target),
                                  .json = toJson(target),
                                  .roofJson = toJson(roof)});
}

std::optional<Roof> roofOf(const TargetRecord& record) {
    return record.roofJson ? std::optional(roofFromJson(*record.roofJson)) : std::nullopt;
}

std::vector<DecisionRecord> decisionRecordsOf(const Trace& trace) {
    return listOf(trace.entries(), [](const Trace::Entry& entry) {
        return DecisionRecord{entry.knob->name, knobToJsonText(*entry.knob), entry.decision};
    });
}

std::vector<DecisionDifference> differingDecisions(const TuningRecord& first,
                                                   const TuningRecord& second) {
    std::vector<DecisionDifference> differences;
    for (const DecisionRecord& decision : first.trace) {
        std::optional<std::string> other = decisionOn(second, decision.knob);
        if (other != decision.decision)
            differences.push_back({decision.knob, decision.decision, std::move(other)});
    }
    for (const DecisionRecord& decision : second.trace) {
        if (!decisionOn(first, decision.knob))
            differences.push_back({decision.knob, std::nullopt, decision.decision});
    }
    return differences;
}

double peakGigaflops(const Roof& roof, const Program& workload) {
    const Stage& output = workload[workload.withRole(Role::Output).front()];
    return gigaflops(roof.peakOf(nameOf(output.accumulatorType())), 1);
}

} // namespace hone
