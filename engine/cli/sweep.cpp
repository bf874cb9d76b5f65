#include "engine/cli/common_options.h"
#include "engine/cli/condition_report.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/machines.h"
#include "engine/cli/report.h"
#include "engine/search/session.h"
#include "engine/support/units.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

Json pointJson(const SweepPoint& point) {
    Json json;
    json["decision"] = point.decision;
    json["trial"] = orNull(point.trial);
    json["seconds"] = orNull(point.seconds);
    json.update(ratioJson(point.ratio));
    json["message"] = point.message;
    json["also_changed"] = differencesJson(point.alsoChanged);
    return json;
}

std::vector<std::string> pointRow(const SweepPoint& point, RecordId origin) {
    const std::string trial = point.trial ? std::to_string(*point.trial) : "-";
    if (!point.seconds || !point.ratio)
        return {point.decision, trial, "-", "-", "-", point.message};
    std::vector<std::string> moved;
    for (const DecisionDifference& change : point.alsoChanged) {
        if (change.second)
            moved.push_back(fmt::format("{}={}", change.knob, *change.second));
    }
    return {point.decision,
            trial,
            formatSeconds(*point.seconds),
            fmt::format("{:.2f}x", point.ratio->value),
            point.trial == origin ? "the start" : nameOf(point.ratio->verdict()),
            moved.empty() ? "" : fmt::format("with {}", fmt::join(moved, " "))};
}

Report sweep(const Arguments& arguments) {
    const RecordId trial = arguments.integer("TRIAL", 1).value();
    const auto database = requireDatabase(arguments);
    const InterruptWatch interrupt;
    const std::optional<Sweep> swept =
        sessionOf(arguments).sweep(trial, arguments.text("KNOB").value(), {}, interrupt.token(),
                                   inputsForTrial(arguments, trial));
    if (!swept)
        throw Error("stopped by the user");

    Json json;
    json["trial"] = trial;
    json["knob"] = swept->knob;
    json["run"] = swept->run;
    Rows rows{{swept->knob, "trial", "time", "ratio", "verdict"}};
    for (const SweepPoint& point : swept->points) {
        json["points"].push_back(pointJson(point));
        rows.push_back(pointRow(point, trial));
    }
    return withTarget(withBest(reportOf(table(rows), std::move(json)), arguments, trial),
                      loadTrial(*database, trial).target);
}

} // namespace

Command sweepCommand() {
    return {"sweep",
            "Time every decision of one knob, with the rest of a trial held",
            {{"TRIAL", "", "A trial's number", Arity::Required},
             {"KNOB", "", "One of its knobs, as 'hone show' prints them", Arity::Required},
             inputOption()},
            sweep};
}

} // namespace hone::cli
