#include "engine/library/reports/knob_report.h"

#include "engine/library/knob_guide.h"
#include "engine/schedule/trace_json.h"
#include "engine/support/error.h"

#include <fmt/format.h>

namespace hone {
namespace {

/// Only the decision that was taken, if the knob was imported or cannot be read.
std::vector<Knob::Option> offeredBeside(const DecisionRecord& taken) {
    try {
        return knobFromJsonText(taken.knobJson)->options;
    } catch (const Error&) {
        return {{{taken.decision}}};
    }
}

} // namespace

Report knobReport(Database& database, const TuningRecord& trial) {
    const KnobGuide guide(database.target(trial.target));
    Report report{{}, Json::array()};
    for (const DecisionRecord& taken : trial.trace) {
        Rows rows;
        Json offers = Json::array();
        std::string condition;
        for (const auto& [decision, choice] : offeredBeside(taken)) {
            const std::string does = guide.decision({taken.knob, taken.knobJson, decision.name});
            rows.push_back({decision.name == taken.decision ? "*" : "", decision.name, does});
            offers.push_back({{"decision", decision.name}, {"does", does}});
            if (choice.constraint != Choice().constraint)
                condition = fmt::format("  {}\n", sentenceOfStep(choice.constraint.name));
        }
        report.text += fmt::format("{}{}\n  {}\n{}{}", report.text.empty() ? "" : "\n", taken.knob,
                                   guide.knob(taken.knob), condition, table(rows, "  "));
        report.json.push_back({{"knob", taken.knob},
                               {"trades", guide.knob(taken.knob)},
                               {"decision", taken.decision},
                               {"does", guide.decision(taken)},
                               {"offers", std::move(offers)}});
    }
    return report;
}

} // namespace hone
