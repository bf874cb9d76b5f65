#include "db/database.h"
#include "db/process_identity.h"
#include "db/store_file.h"
#include "db/trial_table.h"

#include <fmt/format.h>

#include <ctime>

namespace hone {
namespace {

using sqlite::Statement;
using sqlite::Transaction;

class SqliteDatabase final : public Database {
public:
    explicit SqliteDatabase(sqlite::Connection connection) : m_sql(std::move(connection)) {}

    std::optional<RecordId> findWorkload(const std::string& hash,
                                         const SameWorkload& same) override {
        for (const RecordId id :
             idsOf(m_sql.query("SELECT id FROM workloads WHERE hash = ? ORDER BY id", hash))) {
            if (same(workload(id)))
                return id;
        }
        return std::nullopt;
    }

    RecordId commitWorkload(const WorkloadRecord& workload, const SameWorkload& same) override {
        Transaction transaction(m_sql);
        if (const auto known = findWorkload(workload.hash, same))
            return *known;
        const RecordId id =
            m_sql.insert("INSERT INTO workloads (hash, name, source, canonical_text, flops, bytes)"
                         " VALUES (?, ?, ?, ?, ?, ?)",
                         workload.hash, workload.name, workload.source, workload.canonicalText,
                         workload.flops, workload.bytes);
        int position = 0;
        for (const ParameterRecord& parameter : workload.parameters)
            m_sql.execute(
                "INSERT INTO parameters (workload, position, name, value) VALUES (?, ?, ?, ?)", id,
                position++, parameter.name, parameter.value);
        transaction.commit();
        return id;
    }

    WorkloadRecord workload(RecordId id) override {
        WorkloadRecord record{.id = id};
        rowOf("workload", id, "hash, name, source, canonical_text, flops, bytes")
            .read(record.hash, record.name, record.source, record.canonicalText, record.flops,
                  record.bytes);
        Statement rows = m_sql.query(
            "SELECT name, value FROM parameters WHERE workload = ? ORDER BY position", id);
        while (rows.next()) {
            ParameterRecord& parameter = record.parameters.emplace_back();
            rows.read(parameter.name, parameter.value);
        }
        return record;
    }

    std::optional<TargetRecord> findTarget(const std::string& key) override {
        if (const auto id = m_sql.integer("SELECT id FROM targets WHERE key = ?", key))
            return target(*id);
        return std::nullopt;
    }

    RecordId commitTarget(const TargetRecord& target) override {
        Transaction transaction(m_sql);
        const std::optional<TargetRecord> known = findTarget(target.key);
        const RecordId id =
            known ? known->id
                  : m_sql.insert("INSERT INTO targets (key, description, json) VALUES (?, ?, ?)",
                                 target.key, target.description, target.json);
        if (target.roofJson)
            m_sql.execute("UPDATE targets SET roof_json = ? WHERE id = ?", target.roofJson, id);
        transaction.commit();
        return id;
    }

    TargetRecord target(RecordId id) override {
        TargetRecord record{.id = id};
        rowOf("target", id, "key, description, json, roof_json")
            .read(record.key, record.description, record.json, record.roofJson);
        return record;
    }

    RecordId beginRun(RecordId workload, RecordId target, const std::string& optionsJson,
                      std::uint64_t seed) override {
        return m_sql.insert(
            "INSERT INTO runs (workload, target, options_json, seed, state, process, start_time)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            workload, target, optionsJson, seed, nameOf(RunState::Running),
            currentProcessIdentity(), std::int64_t{std::time(nullptr)});
    }

    void finishRun(RecordId run, RunState state, const std::string& reason,
                   double wallSeconds) override {
        rowOf("run", run, "id");
        m_sql.execute("UPDATE runs SET state = ?, end_reason = ?, wall_seconds = ? WHERE id = ?",
                      nameOf(state), reason, wallSeconds, run);
    }

    RunRecord run(RecordId id) override {
        std::string process;
        rowOf("run", id, "process").read(process);
        // Asked before the state is read, so a run that ends in between does not look interrupted.
        const bool alive = isProcessAlive(process);

        RunRecord record{.id = id};
        std::string state;
        rowOf("run", id,
              "workload, target, options_json, seed, state, end_reason, start_time, wall_seconds")
            .read(record.workload, record.target, record.optionsJson, record.seed, state,
                  record.endReason, record.startTime, record.wallSeconds);
        record.state = runStateNamed(state).value_or(RunState::Failed);
        if (record.state == RunState::Running && !alive) {
            record.state = RunState::Interrupted;
            record.endReason = "its process ended";
        }
        return record;
    }

    bool hasTuningRecord(RecordId workload, RecordId target,
                         const std::vector<DecisionRecord>& trace) override {
        return containsTrace(m_sql, TrialSet::ofTask(workload, target), trace);
    }

    RecordId commitTuningRecord(const TuningRecord& trial) override {
        Transaction transaction(m_sql);
        const RecordId id = insertTrial(m_sql, trial);
        m_sql.execute("UPDATE runs SET wall_seconds = max(wall_seconds, ?) WHERE id = ?",
                      trial.elapsedSeconds, trial.run);
        transaction.commit();
        return id;
    }

    std::optional<TuningRecord> tuningRecord(RecordId id) override {
        std::vector<TuningRecord> found = readTrials(m_sql, TrialSet::one(id), KnobJson::Load);
        if (found.empty())
            return std::nullopt;
        return std::move(found.front());
    }

    void commitRetiming(const std::vector<RetimedTrial>& leaders) override {
        Transaction transaction(m_sql);
        storeRetiming(m_sql, leaders);
        transaction.commit();
    }

    std::vector<TuningRecord> topK(RecordId workload, RecordId target, int k) override {
        std::vector<TuningRecord> best;
        for (const RankedTrial& ranked : rankTrials(m_sql, TrialSet::ofTask(workload, target), k))
            best.push_back(tuningRecord(ranked.id).value());
        return best;
    }

    void commitMeasurement(const MeasurementRecord& measurement) override {
        m_sql.execute("REPLACE INTO measurements (workload, target, code_hash, seconds, samples)"
                      " VALUES (?, ?, ?, ?, ?)",
                      measurement.workload, measurement.target, measurement.codeHash,
                      measurement.seconds, measurement.samples);
    }

    std::optional<MeasurementRecord> measurement(RecordId workload, RecordId target,
                                                 const std::string& codeHash) override {
        Statement row = m_sql.query("SELECT seconds, samples FROM measurements"
                                    " WHERE workload = ? AND target = ? AND code_hash = ?",
                                    workload, target, codeHash);
        if (!row.next())
            return std::nullopt;
        MeasurementRecord record{.workload = workload, .target = target, .codeHash = codeHash};
        row.read(record.seconds, record.samples);
        return record;
    }

    std::vector<TaskSummary> tasks() override {
        Statement rows = m_sql.query(
            "SELECT workload, target FROM runs GROUP BY workload, target ORDER BY min(id)");
        std::vector<TaskSummary> summaries;
        while (rows.next()) {
            RecordId workloadId = 0;
            RecordId targetId = 0;
            rows.read(workloadId, targetId);
            summaries.push_back(
                tallied(TaskSummary{.workload = workload(workloadId), .target = target(targetId)},
                        TrialSet::ofTask(workloadId, targetId)));
        }
        return summaries;
    }

    std::vector<RunSummary> runs() override {
        std::vector<RunSummary> summaries;
        for (const RecordId id : idsOf(m_sql.query("SELECT id FROM runs ORDER BY id")))
            summaries.push_back(tallied(RunSummary{.run = run(id)}, TrialSet::ofRun(id)));
        return summaries;
    }

    std::vector<TuningRecord> trialsOfRun(RecordId run, RecordId after) override {
        return readTrials(m_sql, TrialSet::ofRun(run, after), KnobJson::Skip);
    }

    std::vector<TuningRecord> trialsOfTask(RecordId workload, RecordId target) override {
        return readTrials(m_sql, TrialSet::ofTask(workload, target), KnobJson::Skip);
    }

private:
    static std::vector<RecordId> idsOf(Statement rows) {
        std::vector<RecordId> ids;
        while (rows.next())
            rows.read(ids.emplace_back());
        return ids;
    }

    /// One record of the table that is named by the plural of `kind`. Throws Error if it is absent.
    Statement rowOf(std::string_view kind, RecordId id, std::string_view columns) {
        Statement row =
            m_sql.query(fmt::format("SELECT {} FROM {}s WHERE id = ?", columns, kind), id);
        if (!row.next())
            throw m_sql.error(fmt::format("there is no {} {}", kind, id));
        return row;
    }

    template <class Summary>
    Summary tallied(Summary summary, const TrialSet& trials) {
        Statement counts = m_sql.query(
            "SELECT count(*), count(*) FILTER (WHERE status <> 'ok') FROM trials WHERE " +
            trials.condition());
        counts.next();
        counts.read(summary.trials, summary.failed);
        for (const RankedTrial& best : rankTrials(m_sql, trials, 1)) {
            summary.bestTrial = best.id;
            summary.bestSeconds = best.seconds;
        }
        return summary;
    }

    sqlite::Connection m_sql;
};

} // namespace

std::unique_ptr<Database> openDatabase(const std::filesystem::path& path, IfMissing ifMissing) {
    return std::make_unique<SqliteDatabase>(openStoreFile(path, ifMissing, schemaMigrations()));
}

} // namespace hone
