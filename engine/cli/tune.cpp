#include "engine/cli/common_options.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/progress.h"
#include "engine/cli/report.h"
#include "engine/ir/structure.h"
#include "engine/support/units.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

Pins chosenPins(const Arguments& arguments) {
    Pins pins;
    for (const std::string& text : arguments.texts("--fix")) {
        const std::size_t equals = text.find('=');
        if (equals == 0 || equals == std::string::npos || equals + 1 == text.size())
            throw UsageError(fmt::format("--fix takes KNOB=DECISION, not '{}'", text));
        const std::string decision = text.substr(equals + 1);
        const auto pin = pins.try_emplace(text.substr(0, equals), std::set{decision}).first;
        if (!pin->second.contains(decision))
            throw UsageError(fmt::format("--fix gives '{}' two decisions", pin->first));
    }
    return pins;
}

TuneOptions chosenOptions(const Arguments& arguments) {
    TuneOptions options{.seconds = arguments.number("--time"),
                        .trials = arguments.integer("--trials", 1),
                        .earlyStop = arguments.integer("--early-stop", 1),
                        .batch = arguments.integer("--batch", 1),
                        .policy = arguments.text("--policy").value_or(defaultPolicy),
                        .seed =
                            static_cast<std::uint64_t>(arguments.integer("--seed", 0).value_or(0)),
                        .pins = chosenPins(arguments),
                        .tolerance = arguments.number("--tolerance")};
    asUsage([&] { checkOptions(options); });
    return options;
}

RunOutcome tuneWithProgress(const Arguments& arguments, const Workload& workload,
                            const Target& target, const TuneOptions& options) {
    const InterruptWatch interrupt;
    Progress progress(arguments, workload, target, options.trials);
    return Session(databasePath(arguments))
        .tune(workload, target, options, progress.events(), interrupt.token());
}

Json outcomeJson(const RunOutcome& outcome, const Workload& workload, const Target& target) {
    const Json best =
        outcome.result ? trialJson(*outcome.result, flopCount(workload.program)) : Json::object();
    Json json;
    json["workload"] = describe(workload);
    json["target"] = describe(target);
    json["run"] = outcome.start.run;
    json["state"] = nameOf(outcome.state);
    json["reason"] = outcome.reason;
    json["trials"] = outcome.trials;
    json["failed"] = outcome.failed;
    json["wrong"] = outcome.wrong;
    json["preloaded"] = outcome.start.preloaded;
    for (const std::string key : {"trial", "seconds", "interval", "gflops", "decisions"})
        json["best_" + key] = best.value(key, Json());
    json["peak_gflops"] = peakGigaflops(outcome.start.roof, workload.program);
    json["wall_seconds"] = outcome.wallSeconds;
    json["first_trial_seconds"] = orNull(outcome.firstTrialSeconds);
    json["curve"] = Json::array();
    for (const CurvePoint& point : outcome.curve)
        json["curve"].push_back(Json::array({point.wallSeconds, point.kernelSeconds}));
    return json;
}

std::string summary(const Arguments& arguments, const RunOutcome& outcome, const Workload& workload,
                    const Target& target) {
    const auto database = readDatabase(arguments);
    const TuningRecord& best = outcome.result.value();
    std::string next = commandForSameTask("export", arguments);
    if (bestTrial(*database, workload, target) != best.id)
        next += fmt::format(" --trial {}", best.id);
    return fmt::format(
        "{} {} in {}, {} failed: {}. The best:\n\n{}\nTo ship it:\n  {} --out kernel "
        "--name kernel\n",
        outcome.trials, outcome.trials == 1 ? "trial" : "trials",
        formatSeconds(outcome.wallSeconds), outcome.failed, outcome.reason,
        trialText(*database, best), next);
}

Report tune(const Arguments& arguments) {
    const TuneOptions options = chosenOptions(arguments);
    const Target target = chosenTarget(arguments);
    const Workload workload = chosenWorkload(arguments);
    const RunOutcome outcome = tuneWithProgress(arguments, workload, target, options);
    Report report = reportOf({}, outcomeJson(outcome, workload, target));
    if (outcome.result)
        report.text = summary(arguments, outcome, workload, target);
    else
        report.failure = outcome.reason;
    return report;
}

} // namespace

Command tuneCommand() {
    return {"tune", "Search for the fastest schedule; running it again continues",
            withWorkloadOptions({
                {"--time", "SECONDS", "For the whole command (default: a plateau, or 60)"},
                {"--trials", "N", "Stop after N trials"},
                {"--early-stop", "N", "Stop after N trials in a row without a new best"},
                {"--batch", "N", "Trials a round (default: from the number of cores)"},
                {"--policy", "NAME", fmt::format("How to search (default: {})", defaultPolicy),
                 Arity::Optional, policyNames()},
                {"--seed", "N", "Of the search's random draws (default: 0)"},
                {"--fix", "KNOB=DECISION", "Try only schedules with this decision; may be repeated",
                 Arity::Repeated},
                toleranceOption(),
            }),
            tune};
}

} // namespace hone::cli
