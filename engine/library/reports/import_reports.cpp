#include "engine/library/reports/import_reports.h"

#include "engine/library/abilities.h"
#include "engine/library/import/tvm_workloads.h"
#include "engine/support/units.h"

#include <fmt/format.h>

namespace hone {
namespace {

std::string importText(const ImportReport& report) {
    constexpr std::int64_t mostShown = 10;
    const std::string sittings =
        report.addedSittings == 0
            ? ""
            : fmt::format(", and {} sitting{} of known trials", report.addedSittings,
                          report.addedSittings == 1 ? "" : "s");
    Rows rows{{"format", report.format},
              {"records", fmt::format("{} ({} failed)", report.records, report.failed)},
              {"added", std::to_string(report.added) + sittings},
              {"workloads", std::to_string(report.workloads)},
              {"best time", report.bestSeconds ? formatSeconds(*report.bestSeconds) : "-"}};
    for (const SkippedLine& skipped :
         std::span(report.skipped).first(std::min(mostShown, report.skippedCount)))
        rows.push_back({fmt::format("skipped {}", skipped.line),
                        skipped.reason + (skipped.file.empty() ? "" : " (" + skipped.file + ')')});
    if (report.skippedCount > mostShown)
        rows.push_back({"skipped", fmt::format("{} more, which --json lists",
                                               report.skippedCount - mostShown)});
    return table(rows);
}

Json retuningJson(const Retuning& retuning) {
    return {{"name", retuning.workload.name},
            {"guess", retuning.isGuess},
            {"parameters", valuesByName(retuning.workload.parameters)},
            {"source", retuning.workload.source},
            {"note", retuning.note}};
}

} // namespace

Report importReport(const ImportReport& report) {
    Json json{{"format", report.format},
              {"records", report.records},
              {"added", report.added},
              {"added_sittings", report.addedSittings},
              {"failed", report.failed},
              {"workloads", report.workloads},
              {"best_seconds", orNull(report.bestSeconds)},
              {"skipped_count", report.skippedCount},
              {"skipped", Json::array()}};
    for (const SkippedLine& skipped : report.skipped) {
        json["skipped"].push_back({{"line", skipped.line}, {"reason", skipped.reason}});
        if (!skipped.file.empty())
            json["skipped"].back()["file"] = skipped.file;
    }
    Report result{importText(report), std::move(json)};
    if (report.stopped)
        result.failure = "stopped by the user; what was read is stored, and importing again adds "
                         "the rest";
    return result;
}

Report listRetunings(Database& database) {
    Rows rows{{"run", "imported workload", "to tune here"}};
    Json json{{"runs", Json::array()}};
    for (const RunSummary& summary : database.runs()) {
        const WorkloadRecord workload = database.workload(summary.run.workload);
        if (!can(Ability::Retune, workload))
            continue;
        Json entry{{"run", summary.run.id}, {"imported", describe(workload)}};
        rows.push_back({std::to_string(summary.run.id), workload.name});
        try {
            const Retuning retuning = retuningOf(database, summary);
            entry.update(retuningJson(retuning));
            rows.back().push_back(retuning.isGuess ? "likely " + describe(retuning.workload)
                                                   : "its translation");
        } catch (const Error& error) {
            entry["reason"] = error.cause();
            rows.back().push_back("nothing: " + error.cause());
        }
        json["runs"].push_back(std::move(entry));
    }
    return {rows.size() > 1 ? table(rows)
                            : "Nothing is imported from TVM yet. Try 'hone import LOG'.\n",
            std::move(json)};
}

Report retuningReport(Database& database, RecordId run) {
    for (const RunSummary& summary : database.runs()) {
        if (summary.run.id != run)
            continue;
        const Retuning retuning = retuningOf(database, summary);
        return {retuning.isGuess ? fmt::format("# {}\nhone tune {}\n", retuning.note,
                                               describe(retuning.workload))
                                 : retuning.workload.source,
                retuningJson(retuning)};
    }
    throw Error(fmt::format("the database has no run {}", run),
                "'hone retune' lists the imported runs");
}

} // namespace hone
