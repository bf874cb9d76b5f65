#include "engine/backend/cpu/compile.h"
#include "engine/cli/common_options.h"
#include "engine/cli/report.h"
#include "engine/schedule/schedule_text.h"

namespace hone::cli {
namespace {

std::string codeOf(const Trial& trial, const std::string& kind) {
    if (kind == "schedule")
        return printSchedule(trial.trace);
    const std::map<std::string, Listing> listings{
        {"loops", Listing::Loops}, {"ir", Listing::LlvmIr}, {"asm", Listing::Assembly}};
    return listingOf(trial.trace.result(), trial.target, listings.at(kind));
}

Report show(const Arguments& arguments) {
    const RecordId id = arguments.integer("ID", 1).value();
    const auto database = readDatabase(arguments);
    const TuningRecord trial = requireTrial(*database, id);
    const WorkloadRecord workload = database->workload(trial.workload);
    Json json = trialJson(trial, workload.flops);
    json["workload"] = describe(workload);
    json["target"] = database->target(trial.target).description;
    json["samples"] = trial.samples;
    const std::optional<std::string> kind = arguments.text("--code");
    if (!kind)
        return reportOf(trialText(*database, trial), std::move(json));
    std::string code = codeOf(loadTrial(*database, id), *kind);
    json["code"] = code;
    return reportOf(std::move(code), std::move(json));
}

} // namespace

Command showCommand() {
    return {"show",
            "Show a trial's result and decisions, or its code",
            {{"ID", "", "A trial's number", Arity::Required},
             {"--code",
              "KIND",
              "Print only this listing",
              Arity::Optional,
              {"schedule", "loops", "ir", "asm"}}},
            show};
}

} // namespace hone::cli
