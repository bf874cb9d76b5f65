#include "db/trial_table.h"

#include "db/stable_hash.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

using sqlite::Connection;
using sqlite::Statement;

std::uint64_t hashOf(const std::vector<DecisionRecord>& trace) {
    std::string text;
    for (const DecisionRecord& entry : trace)
        text += entry.knob + '=' + entry.decision + '\n';
    return stableHash(text);
}

RecordId findOrInsertKnob(const Connection& connection, const DecisionRecord& entry) {
    const std::uint64_t hash = stableHash(entry.knobJson);
    if (const auto id =
            connection.integer("SELECT id FROM knobs WHERE hash = ? AND name = ? AND json = ?",
                               hash, entry.knob, entry.knobJson))
        return *id;
    return connection.insert("INSERT INTO knobs (hash, name, json) VALUES (?, ?, ?)", hash,
                             entry.knob, entry.knobJson);
}

std::vector<TuningRecord> readOutcomes(const Connection& connection, const TrialSet& set) {
    Statement rows = connection.query(
        "SELECT id, run, workload, target, status, message, seconds, samples, retimed_seconds,"
        " retimed_low, retimed_high, estimate, tolerance, generator_version, code_hash, parent,"
        " note, elapsed_seconds FROM trials WHERE " +
        set.condition() + " ORDER BY id");
    std::vector<TuningRecord> trials;
    while (rows.next()) {
        TuningRecord& trial = trials.emplace_back();
        std::string status;
        RetimedFigure retimed;
        rows.read(trial.id, trial.run, trial.workload, trial.target, status, trial.message,
                  trial.seconds, trial.samples, retimed.seconds, retimed.low, retimed.high,
                  trial.estimate, trial.tolerance, trial.generatorVersion, trial.codeHash,
                  trial.parent, trial.note, trial.elapsedSeconds);
        trial.status = trialStatusNamed(status).value_or(TrialStatus::RunError);
        if (retimed.seconds > 0)
            trial.retimed = retimed;
    }
    return trials;
}

} // namespace

TrialSet TrialSet::one(RecordId trial) {
    return TrialSet(fmt::format("trials.id = {}", trial));
}

TrialSet TrialSet::ofRun(RecordId run, RecordId after) {
    // A window that follows a run asks for its newest trials, which the ids find sooner than the
    // run's index does; the plus sign keeps SQLite off that index.
    return TrialSet(after > 0 ? fmt::format("+run = {} AND trials.id > {}", run, after)
                              : fmt::format("run = {}", run));
}

TrialSet TrialSet::ofTask(RecordId workload, RecordId target) {
    return TrialSet(fmt::format("workload = {} AND target = {}", workload, target));
}

std::vector<TuningRecord> readTrials(const Connection& connection, const TrialSet& trials,
                                     KnobJson knobJson) {
    std::vector<TuningRecord> records = readOutcomes(connection, trials);
    Statement rows = connection.query(
        fmt::format("SELECT trial, name, {}, decision FROM decisions JOIN knobs ON knobs.id = knob"
                    " WHERE trial IN (SELECT id FROM trials WHERE {}) ORDER BY trial, position",
                    knobJson == KnobJson::Load ? "json" : "''", trials.condition()));
    while (rows.next()) {
        RecordId trial = 0;
        DecisionRecord entry;
        rows.read(trial, entry.knob, entry.knobJson, entry.decision);
        // Another connection may have added the trial since the first query.
        const auto record = std::ranges::lower_bound(records, trial, {}, &TuningRecord::id);
        if (record != records.end() && record->id == trial)
            record->trace.push_back(std::move(entry));
    }
    return records;
}

RecordId insertTrial(const Connection& connection, const TuningRecord& trial) {
    const RecordId id = connection.insert(
        "INSERT INTO trials (run, workload, target, trace_hash, status, message, seconds, samples,"
        " estimate, tolerance, generator_version, code_hash, parent, note, elapsed_seconds)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        trial.run, trial.workload, trial.target, hashOf(trial.trace), nameOf(trial.status),
        trial.message, trial.seconds, trial.samples, trial.estimate, trial.tolerance,
        trial.generatorVersion, trial.codeHash, trial.parent, trial.note, trial.elapsedSeconds);
    int position = 0;
    for (const DecisionRecord& entry : trial.trace)
        connection.execute(
            "INSERT INTO decisions (trial, position, knob, decision) VALUES (?, ?, ?, ?)", id,
            position++, findOrInsertKnob(connection, entry), entry.decision);
    return id;
}

void storeRetiming(const Connection& connection, const std::vector<RetimedTrial>& leaders) {
    std::optional<std::int64_t> number;
    std::string task;
    for (const auto& [id, figure] : leaders) {
        std::vector<TuningRecord> found = readOutcomes(connection, TrialSet::one(id));
        if (found.empty())
            throw connection.error(fmt::format("there is no trial {}", id));
        TuningRecord& trial = found.front();
        const TrialSet ownTask = TrialSet::ofTask(trial.workload, trial.target);
        if (!number) {
            task = ownTask.condition();
            number = connection.integer("SELECT coalesce(max(retiming), 0) + 1 FROM trials WHERE " +
                                        task + " AND retiming IS NOT NULL");
        }
        if (ownTask.condition() != task)
            throw connection.error("trials of different workloads or targets cannot be ranked");
        trial.retimed = figure;
        if (reportedSeconds(trial))
            connection.execute("UPDATE trials SET retiming = ?, retimed_seconds = ?,"
                               " retimed_low = ?, retimed_high = ? WHERE id = ?",
                               number, figure.seconds, figure.low, figure.high, id);
    }
}

bool containsTrace(const Connection& connection, const TrialSet& trials,
                   const std::vector<DecisionRecord>& trace) {
    const auto sameAnswer = [](const DecisionRecord& a, const DecisionRecord& b) {
        return a.knob == b.knob && a.decision == b.decision;
    };
    Statement rows = connection.query(
        "SELECT id FROM trials WHERE trace_hash = ? AND " + trials.condition(), hashOf(trace));
    while (rows.next()) {
        RecordId id = 0;
        rows.read(id);
        const auto stored = readTrials(connection, TrialSet::one(id), KnobJson::Skip);
        if (std::ranges::equal(stored.at(0).trace, trace, sameAnswer))
            return true;
    }
    return false;
}

std::vector<RankedTrial> rankTrials(const Connection& connection, const TrialSet& trials,
                                    int limit) {
    const auto latest = connection.integer(
        "SELECT max(retiming) FROM trials WHERE retiming IS NOT NULL AND " + trials.condition());
    std::vector<RankedTrial> ranked;
    // Leaders are few, so they are found by their number and sorted; the rest come in index order.
    for (const char* group : {"retiming = ? ORDER BY +reported_seconds",
                              "reported_seconds > 0 AND (retiming = ?) IS NOT TRUE"
                              " ORDER BY reported_seconds"}) {
        Statement rows = connection.query(
            fmt::format("SELECT id, reported_seconds FROM trials WHERE {} AND {}, id",
                        trials.condition(), group),
            latest);
        while (std::ssize(ranked) < limit && rows.next()) {
            RankedTrial& trial = ranked.emplace_back();
            rows.read(trial.id, trial.seconds);
        }
    }
    return ranked;
}

} // namespace hone
