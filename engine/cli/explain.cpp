#include "engine/cli/common_options.h"
#include "engine/cli/condition_report.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/machines.h"
#include "engine/cli/report.h"
#include "engine/search/session.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <cmath>

namespace hone::cli {
namespace {

Json stepJson(const ExplainStep& step) {
    Json json;
    json["changes"] = differencesJson(step.changes);
    json["trial"] = step.trial;
    json["seconds"] = step.seconds;
    json["delta_seconds"] = step.deltaSeconds;
    json["share"] = orNull(step.share);
    json.update(ratioJson(step.ratio));
    json["note"] = step.note;
    return json;
}

void addStepRows(Rows& rows, const ExplainStep& step) {
    const bool clear = step.ratio.verdict() != Verdict::CannotTell;
    rows.push_back({"", "", "", std::to_string(step.trial), formatSeconds(step.seconds),
                    step.deltaSeconds == 0 ? "none"
                                           : (step.deltaSeconds < 0 ? "-" : "+") +
                                                 formatSeconds(std::abs(step.deltaSeconds)),
                    step.share ? fmt::format("{}%", std::lround(100 * *step.share)) : "-",
                    !step.note.empty() || clear ? step.note : "within the noise"});
    for (const auto& [knob, first, second] : step.changes) {
        const bool leads = rows.back().front().empty();
        std::vector<std::string>& row = leads ? rows.back() : rows.emplace_back(3);
        row[0] = leads ? knob : "  with " + knob;
        row[1] = first.value_or("-");
        row[2] = second.value_or("-");
    }
}

Report explain(const Arguments& arguments) {
    const RecordId first = arguments.integer("FIRST", 1).value();
    const RecordId second = arguments.integer("SECOND", 1).value();
    const auto database = requireDatabase(arguments);
    const InterruptWatch interrupt;
    const std::optional<Explanation> explanation = sessionOf(arguments).explain(
        first, second, {}, interrupt.token(), inputsForTrial(arguments, first));
    if (!explanation)
        throw Error("stopped by the user");

    const Comparison& ends = explanation->ends;
    Json json = comparisonJson(ends);
    json["run"] = explanation->run == 0 ? Json() : Json(explanation->run);
    json["steps"] = Json::array();
    Rows rows{{"knob", "from", "to", "trial", "time", "change", "share"},
              {"", "", "", std::to_string(first), formatSeconds(ends.first.seconds)}};
    for (const ExplainStep& step : explanation->steps) {
        json["steps"].push_back(stepJson(step));
        addStepRows(rows, step);
    }
    const std::string text = fmt::format(
        "{}\n{}", explanation->steps.empty() ? "Their steps are the same.\n" : table(rows),
        comparisonText(ends));
    return withTarget(withBest(reportOf(text, std::move(json)), arguments, first),
                      loadTrial(*database, first).target);
}

} // namespace

Command explainCommand() {
    return {"explain",
            "Move from one trial to another a decision at a time, and time each step",
            {{"FIRST", "", "A trial's number", Arity::Required},
             {"SECOND", "", "Another trial of the same workload", Arity::Required},
             inputOption()},
            explain};
}

} // namespace hone::cli
