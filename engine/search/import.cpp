#include "engine/search/import.h"

#include "db/error.h"
#include "db/merger.h"
#include "engine/schedule/trace_json.h"
#include "engine/search/queries.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <unordered_map>

namespace hone {
namespace {

using DatabaseOpener = std::function<Database&()>;

/// Trials in one transaction: enough to be quick, and few enough that other writers get a turn.
constexpr std::size_t importBatch = 200;

void requireFinite(std::span<const double> numbers) {
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
        throw Error("one of its times or its tolerance is not a finite number");
}

void checkNumbers(const LogRecord& record) {
    constexpr std::int64_t latestRetiming = std::int64_t{1} << 62;
    const TuningRecord& trial = record.trial;
    const RetimedFigure figure = trial.retimed.value_or(RetimedFigure{});
    requireFinite(std::array{record.run.wallSeconds, trial.elapsedSeconds, trial.tolerance,
                             figure.seconds, figure.low, figure.high});
    requireFinite(trial.samples);
    if (trial.retimed && (trial.retiming <= 0 || trial.retiming > latestRetiming))
        throw Error("the time of its re-timing is out of range");
}

/// Checks records, and stores the sound ones in batches. Hashes, keys and counts of operations are
/// worked out again here, since ranking relies on them.
class Importer {
public:
    explicit Importer(DatabaseOpener database) : m_database(std::move(database)) {}

    void add(LogRecord record) {
        try {
            checkNumbers(record);
            checkTrace(record.trial, checked(record.workload).workload);
            record.target = checked(record.target);
        } catch (const Error& error) {
            m_report.skipped.push_back({record.line, error.cause()});
            return;
        }
        m_batch.push_back(std::move(record));
        if (m_batch.size() == importBatch)
            storeBatch();
    }

    /// All but the trials, which report what is passed over here.
    void addSurroundings(Database& source) {
        std::map<RecordId, RecordId> workloads;
        std::map<RecordId, RecordId> targets;
        for (const WorkloadRecord& workload : source.workloads()) {
            if (isSound(workload))
                workloads[workload.id] = idOf(workload);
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
        for (RunSummary& summary : source.runs()) {
            if (relink(summary.run))
                m_database().atomically([&] { merger().addRun(summary.run); });
        }
        std::vector<MeasurementRecord> measurements = source.measurements();
        m_database().atomically([&] {
            for (MeasurementRecord& measurement : measurements) {
                if (relink(measurement))
                    merger().addMeasurement(measurement);
            }
        });
    }

    ImportReport finish(const std::vector<SkippedLine>& unread = {}) {
        storeBatch();
        if (m_merger)
            m_merger->finish();
        m_report.workloads = std::ssize(m_workloadsWithTrials);
        m_report.skipped.insert(m_report.skipped.end(), unread.begin(), unread.end());
        std::ranges::stable_sort(m_report.skipped, {}, &SkippedLine::line);
        return m_report;
    }

private:
    struct CheckedWorkload {
        Workload workload;
        RecordId id = 0; ///< Once it is stored.
    };

    CheckedWorkload& checked(const WorkloadRecord& record) {
        const auto key = std::pair(describe(record), record.source);
        auto known = m_workloads.find(key);
        try {
            if (known == m_workloads.end())
                known = m_workloads.emplace(key, CheckedWorkload{workloadOf(record)}).first;
        } catch (const Error& error) {
            throw Error("its workload is not valid: " + error.cause());
        }
        return known->second;
    }

    static TargetRecord checked(const TargetRecord& record) {
        const Target target = targetFromJson(record.json);
        (void)roofOf(record);
        return {.key = identityOf(target),
                .description = describe(target),
                .json = record.json,
                .roofJson = record.roofJson};
    }

    template <class Record>
    bool isSound(const Record& record) {
        try {
            (void)checked(record);
            return true;
        } catch (const Error&) {
            return false;
        }
    }

    void checkTrace(const TuningRecord& trial, const Workload& workload) {
        Trace trace(workload.program);
        try {
            for (const DecisionRecord& entry : trial.trace) {
                std::shared_ptr<const Knob>& knob = m_knobs[entry.knobJson];
                if (!knob)
                    knob = knobFromJsonText(entry.knobJson);
                if (knob->name != entry.knob)
                    throw Error(
                        fmt::format("the knob '{}' is listed as '{}'", knob->name, entry.knob));
                trace.add(knob, entry.decision);
            }
        } catch (const Error& error) {
            throw Error("its trace cannot be replayed: " + error.cause());
        }
    }

    Merger& merger() { return m_merger ? *m_merger : m_merger.emplace(m_database()); }

    RecordId idOf(const WorkloadRecord& record) {
        CheckedWorkload& known = checked(record);
        if (known.id == 0)
            known.id = commitWorkload(m_database(), known.workload);
        return known.id;
    }

    /// A roof that was measured here stays.
    RecordId idOf(const TargetRecord& record) {
        const std::optional<TargetRecord> known = m_database().findTarget(record.key);
        return known && (known->roofJson || !record.roofJson) ? known->id
                                                              : m_database().commitTarget(record);
    }

    void store(LogRecord& record) {
        TuningRecord& trial = record.trial;
        trial.workload = record.run.workload = idOf(record.workload);
        trial.target = record.run.target = idOf(record.target);
        const std::optional<RecordId> run = merger().addRun(record.run);
        if (!run) {
            m_report.skipped.push_back(
                {record.line, "its run is stored with another workload or target"});
            return;
        }
        trial.run = *run;
        m_report.added += merger().addTrial(trial, record.parent) ? 1 : 0;
        ++m_report.records;
        m_report.failed += trial.status != TrialStatus::Ok ? 1 : 0;
        m_workloadsWithTrials.insert(trial.workload);
        if (const std::optional<double> seconds = reportedSeconds(trial))
            m_report.bestSeconds = std::min(*seconds, m_report.bestSeconds.value_or(*seconds));
    }

    void storeBatch() {
        if (m_batch.empty())
            return;
        m_database().atomically([&] {
            for (LogRecord& record : m_batch)
                store(record);
        });
        m_batch.clear();
    }

    DatabaseOpener m_database;
    std::optional<Merger> m_merger;
    std::map<std::pair<std::string, std::string>, CheckedWorkload> m_workloads;
    std::unordered_map<std::string, std::shared_ptr<const Knob>> m_knobs;
    std::vector<LogRecord> m_batch;
    std::set<RecordId> m_workloadsWithTrials;
    ImportReport m_report;
};

bool isSqliteFile(const std::filesystem::path& path) {
    std::error_code failure;
    if (!is_regular_file(path, failure))
        return false;
    // Closing a file drops this process's locks on it, so one that may be open is not looked into.
    if (exists(std::filesystem::path(canonical(path, failure).string() + "-wal"), failure))
        return true;
    std::string start(std::string_view("SQLite format").size(), '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    return start == "SQLite format";
}

Error otherTunersRecords(const std::filesystem::path& source, const std::string& tuner) {
    return {Place{.file = source.string()},
            fmt::format("records of TVM's {} tuner cannot be read by this version of Hone", tuner),
            "import a Hone log, database or store folder"};
}

ImportReport importLog(Importer& importer, const std::filesystem::path& source) {
    LogReader reader(source);
    while (std::optional<LogRecord> record = reader.readNext())
        importer.add(*std::move(record));
    ImportReport report = importer.finish(reader.skipped());
    if (report.records > 0 || report.skipped.empty())
        return report;
    for (const SkippedLine& skipped : report.skipped) {
        if (!skipped.tuner.empty())
            throw otherTunersRecords(source, skipped.tuner);
    }
    throw Error(Place{.file = source.string(), .line = report.skipped.front().line},
                report.skipped.front().reason,
                "no line of this file is a sound Hone record; a log is UTF-8, with one record on "
                "each line");
}

ImportReport importDatabase(Importer& importer, const std::filesystem::path& path) {
    if (std::error_code failure; exists(path / "database_workload.json", failure))
        throw otherTunersRecords(path, "metaschedule");
    const std::unique_ptr<Database> source = snapshotOf(path);
    importer.addSurroundings(*source);
    for (const RecordId trial : trialIdsOf(*source, source->runs())) {
        LogRecord record = logRecordOf(*source, trial);
        record.line = static_cast<int>(trial);
        importer.add(std::move(record));
    }
    return importer.finish();
}

ImportReport importInto(const DatabaseOpener& database, const std::filesystem::path& source) {
    Importer importer(database);
    return isFolderStore(source) || isSqliteFile(source) ? importDatabase(importer, source)
                                                         : importLog(importer, source);
}

} // namespace

ImportReport importRecords(Database& database, const std::filesystem::path& source) {
    return importInto([&]() -> Database& { return database; }, source);
}

ImportReport importRecords(const std::filesystem::path& database,
                           const std::filesystem::path& source) {
    std::unique_ptr<Database> opened;
    return importInto(
        [&]() -> Database& {
            if (!opened)
                opened = openDatabase(database);
            return *opened;
        },
        source);
}

ImportReport addLogRecords(Database& database, std::span<const LogRecord> records) {
    Importer importer([&]() -> Database& { return database; });
    for (const LogRecord& record : records)
        importer.add(record);
    return importer.finish();
}

} // namespace hone
