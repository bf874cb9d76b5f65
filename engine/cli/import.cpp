#include "engine/search/import.h"

#include "engine/cli/common_options.h"
#include "engine/cli/report.h"
#include "engine/support/units.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

std::string importText(const ImportReport& report) {
    constexpr std::size_t mostShown = 10;
    Rows rows{{"records", fmt::format("{} ({} failed)", report.records, report.failed)},
              {"added", std::to_string(report.added)},
              {"workloads", std::to_string(report.workloads)},
              {"best time", report.bestSeconds ? formatSeconds(*report.bestSeconds) : "-"}};
    for (const SkippedLine& skipped :
         std::span(report.skipped).first(std::min(mostShown, report.skipped.size())))
        rows.push_back({fmt::format("skipped {}", skipped.line), skipped.reason});
    if (report.skipped.size() > mostShown)
        rows.push_back({"skipped", fmt::format("{} more, which --json lists",
                                               report.skipped.size() - mostShown)});
    return table(rows);
}

Report importPath(const Arguments& arguments) {
    const ImportReport report =
        importRecords(databasePath(arguments), arguments.text("PATH").value());
    Json json;
    json["format"] = "hone";
    json["records"] = report.records;
    json["added"] = report.added;
    json["failed"] = report.failed;
    json["workloads"] = report.workloads;
    json["best_seconds"] = orNull(report.bestSeconds);
    json["skipped"] = Json::array();
    for (const SkippedLine& skipped : report.skipped)
        json["skipped"].push_back({{"line", skipped.line}, {"reason", skipped.reason}});
    return reportOf(importText(report), std::move(json));
}

} // namespace

Command importCommand() {
    return {"import",
            "Add the trials of a log or of another database",
            {{"PATH", "", "A Hone log, database file or store folder", Arity::Required}},
            importPath};
}

} // namespace hone::cli
