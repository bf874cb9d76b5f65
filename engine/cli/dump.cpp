#include "db/csv.h"
#include "db/log.h"
#include "db/tvm/record_parser.h"
#include "engine/cli/common_options.h"
#include "engine/cli/report.h"
#include "engine/support/draft_file.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <sstream>

namespace hone::cli {
namespace {

/// Stops at the first failure, so that `errno` still gives its cause.
using DumpWriter = std::function<void(std::ostream&)>;

std::vector<RunSummary> runsToDump(Database& database, const Arguments& arguments) {
    std::vector<RunSummary> runs = database.runs();
    const auto keep = [&](RecordId RunRecord::* field, RecordId id, const std::string& what) {
        std::erase_if(runs, [&](const RunSummary& summary) { return summary.run.*field != id; });
        if (runs.empty())
            throw Error(fmt::format("there is nothing to dump for {}", what),
                        "'hone list' shows what is stored");
    };
    if (arguments.has("WORKLOAD")) {
        const Workload workload = chosenWorkload(arguments);
        keep(&RunRecord::workload, findWorkload(database, workload).value_or(0),
             describe(workload));
    }
    if (arguments.has("--target") || arguments.has("--threads") || arguments.has("--cold")) {
        const Target target = chosenTarget(arguments);
        keep(&RunRecord::target,
             database.findTarget(identityOf(target)).value_or(TargetRecord{}).id, describe(target));
    }
    if (const std::optional<Int> run = arguments.integer("--run", 1))
        keep(&RunRecord::id, *run, fmt::format("run {}", *run));
    if (arguments.text("--format") == tvm::ansor) {
        std::erase_if(runs, [&](const RunSummary& summary) {
            return database.workload(summary.run.workload).tuner != tvm::ansor;
        });
        if (runs.empty())
            throw Error("there is nothing to dump: none of these trials came from an Ansor log",
                        "TVM can use only its own records; dump others as hone or csv");
    }
    return runs;
}

std::vector<RecordId> trialsToDump(Database& database, const Arguments& arguments) {
    const std::vector<RunSummary> runs = runsToDump(database, arguments);
    if (!arguments.has("--best"))
        return trialIdsOf(database, runs);
    std::vector<RecordId> ids;
    for (const RunSummary& summary : runs) {
        if (summary.bestTrial &&
            (arguments.has("--run") ||
             database.topK(summary.run.workload, summary.run.target, 1).at(0).run ==
                 summary.run.id))
            ids.push_back(*summary.bestTrial);
    }
    std::ranges::sort(ids);
    return ids;
}

template <class Number>
std::string numberCell(const std::optional<Number>& number) {
    return number ? fmt::format("{}", *number) : "";
}

/// Each column's heading and cell, but for the knobs.
std::vector<std::pair<std::string, std::string>> csvFieldsOf(const LogRecord& record) {
    const TuningRecord& trial = record.trial;
    const std::optional<double> seconds = reportedSeconds(trial);
    return {{"trial", std::to_string(trial.id)},
            {"run", std::to_string(trial.run)},
            {"run_name", record.run.annotation.name},
            {"workload", describe(record.workload)},
            {"target", record.target.description},
            {"status", nameOf(trial.status)},
            {"seconds", numberCell(seconds)},
            {"low", trial.retimed ? fmt::format("{}", trial.retimed->low) : ""},
            {"high", trial.retimed ? fmt::format("{}", trial.retimed->high) : ""},
            {"gflops", numberCell(gigaflopsOf(flopsOf(record.workload), seconds))},
            {"estimate", numberCell(trial.estimate)},
            {"prediction", numberCell(trial.prediction)},
            {"elapsed_seconds", fmt::format("{}", trial.elapsedSeconds)},
            {"parent", numberCell(trial.parent)},
            {"message", trial.message},
            {"note", trial.note},
            {"user_note", trial.userNote}};
}

void writeTrialsAsCsv(std::ostream& out, Database& database, const std::vector<RecordId>& trials) {
    std::vector<std::string> headings;
    for (const auto& field : csvFieldsOf({}))
        headings.push_back(field.first);
    std::map<std::string, std::size_t> knobColumns;
    for (const RecordId id : trials) {
        const TuningRecord trial = requireTrial(database, id);
        for (const DecisionRecord& entry : trial.trace) {
            if (knobColumns.try_emplace(entry.knob, headings.size()).second)
                headings.push_back(entry.knob);
        }
    }
    out << csvLine(headings);
    for (const RecordId id : trials) {
        const LogRecord record = logRecordOf(database, id);
        std::vector<std::string> cells;
        for (auto& field : csvFieldsOf(record))
            cells.push_back(std::move(field.second));
        cells.resize(headings.size());
        for (const DecisionRecord& entry : record.trial.trace)
            cells[knobColumns.at(entry.knob)] = entry.decision;
        if (!(out << csvLine(cells)))
            return;
    }
}

void writeDumpTo(std::ostream& out, const std::string& name, const DumpWriter& write) {
    if (out)
        write(out);
    if (!out.flush())
        throw Error(
            fmt::format("cannot write to {}: {}", name, std::generic_category().message(errno)));
}

/// An ordinary file is replaced whole or not at all.
void writeDumpFile(const std::filesystem::path& path, const std::filesystem::path& database,
                   const DumpWriter& write) {
    namespace fs = std::filesystem;
    std::error_code failure;
    const bool special = fs::exists(path, failure) && !fs::is_regular_file(path, failure);
    const fs::path file = special ? path : fs::weakly_canonical(path, failure);
    const auto isSideFile = [&](const char* suffix) {
        return file == fs::weakly_canonical(database, failure).concat(suffix);
    };
    if (fs::equivalent(file, database, failure) ||
        std::ranges::any_of(std::array{"-wal", "-shm", "-journal"}, isSideFile) ||
        (file.extension() == ".jsonl" && fs::exists(file, failure) &&
         fs::equivalent(file.parent_path(), database, failure)))
        throw Error(Place{.file = path.string()}, "this file belongs to the database",
                    "choose another file");
    const DraftFile draft(file);
    std::ofstream out(special ? file : draft.path(), std::ios::binary);
    writeDumpTo(out, path.string(), write);
    if (const std::error_code fault = special ? std::error_code() : draft.publish())
        throw Error(fmt::format("cannot write to {}: {}", path.string(), fault.message()));
}

Report dumpTrials(const Arguments& arguments) {
    const auto database = readDatabase(arguments);
    const std::vector<RecordId> trials = trialsToDump(*database, arguments);
    const std::string format = arguments.text("--format").value_or("hone");
    const DumpWriter write = [&](std::ostream& out) {
        if (format == "csv") {
            writeTrialsAsCsv(out, *database, trials);
            return;
        }
        for (const RecordId id : trials) {
            const std::string line = format == tvm::ansor ? requireTrial(*database, id).original
                                                          : toLogLine(logRecordOf(*database, id));
            if (!(out << line << '\n'))
                return;
        }
    };
    Json json;
    json["format"] = format;
    json["records"] = trials.size();
    std::string text;
    if (const std::optional<std::string> file = arguments.text("--out")) {
        if (file->empty())
            throw UsageError("--out takes a file name, and this one is empty");
        writeDumpFile(*file, databasePath(arguments), write);
        json["file"] = *file;
        text = fmt::format("Wrote {} trial{} to {}.\n", trials.size(),
                           trials.size() == 1 ? "" : "s", *file);
    } else if (arguments.has("--json")) {
        std::ostringstream out;
        write(out);
        json["text"] = std::move(out).str();
    } else {
        // Line by line, since a dump can be larger than memory.
        writeDumpTo(std::cout, "standard output", write);
    }
    return reportOf(text, std::move(json));
}

} // namespace

Command dumpCommand() {
    return {"dump", "Write stored trials as a log or as CSV",
            withWorkloadOptions(
                {{"--format",
                  "FORMAT",
                  "hone (default), csv, or ansor for imported Ansor records",
                  Arity::Optional,
                  {"hone", "csv", "ansor"}},
                 {"--out", "FILE", "Where to write (default: standard output)"},
                 {"--run", "ID", "Only the trials of this run"},
                 {"--best", "", "Only the best trial of each workload and target, or of the run"}},
                Arity::Optional),
            dumpTrials};
}

} // namespace hone::cli
