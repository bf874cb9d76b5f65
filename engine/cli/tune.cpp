#include "engine/cli/common_options.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/machines.h"
#include "engine/cli/network_report.h"
#include "engine/cli/progress.h"
#include "engine/cli/report.h"
#include "engine/cli/tune_options.h"
#include "engine/ir/structure.h"
#include "engine/search/session.h"
#include "engine/support/system_limits.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::cli {
namespace {

JobOutcome tuneWithProgress(const Arguments& arguments, const TuneJob& job) {
    const InterruptWatch interrupt;
    Progress progress(arguments, job);
    const CoreLimit limit(job.target.gpu || arguments.has("--worker") ? 0 : job.target.threads);
    return sessionOf(arguments).tune(progress.watching(job), progress.events(), interrupt.token());
}

Json curveJson(const std::vector<CurvePoint>& curve) {
    Json json = Json::array();
    for (const CurvePoint& point : curve)
        json.push_back(Json::array({point.wallSeconds, point.kernelSeconds}));
    return json;
}

Json outcomeJson(const TaskOutcome& task, const Target& target) {
    const RunOutcome& outcome = task.run;
    const Workload& workload = task.task.workload;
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
    json["curve"] = curveJson(outcome.curve);
    return json;
}

Int totalOf(const JobOutcome& outcome, Int RunOutcome::* count) {
    Int total = 0;
    for (const TaskOutcome& task : outcome.tasks)
        total += task.run.*count;
    return total;
}

Json totalsJson(const JobOutcome& outcome, const TuneJob& job) {
    Json tasks = Json::array();
    Int preloaded = 0;
    double flops = 0;
    for (const TaskOutcome& task : outcome.tasks) {
        tasks.emplace_back(outcomeJson(task, job.target))["weight"] = task.task.weight;
        preloaded += task.run.start.preloaded;
        flops += task.task.weight * flopCount(task.task.workload.program);
    }
    Json json;
    json["target"] = describe(job.target);
    json["scheduler"] = job.options.scheduler;
    json["state"] = nameOf(outcome.state);
    json["reason"] = outcome.reason;
    json["trials"] = totalOf(outcome, &RunOutcome::trials);
    json["failed"] = totalOf(outcome, &RunOutcome::failed);
    json["wrong"] = totalOf(outcome, &RunOutcome::wrong);
    json["preloaded"] = preloaded;
    json["best_trial"] = Json();
    json["best_seconds"] = orNull(outcome.totalSeconds());
    json["best_gflops"] = orNull(gigaflopsOf(flops, outcome.totalSeconds()));
    json["wall_seconds"] = outcome.wallSeconds;
    json["curve"] = curveJson(outcome.totalCurve());
    json["tasks"] = std::move(tasks);
    return json;
}

std::string tasksText(const JobOutcome& outcome) {
    Rows rows{{"workload", "weight", "trials", "best trial", "time", "GFLOP/s"}};
    for (const auto& [task, run] : outcome.tasks) {
        const auto seconds = run.result ? reportedSeconds(*run.result) : std::nullopt;
        rows.push_back({describe(task.workload), fmt::format("{}", task.weight),
                        std::to_string(run.trials),
                        run.result ? std::to_string(run.result->id) : "-",
                        seconds ? formatSeconds(*seconds) : "-",
                        gigaflopsText(flopCount(task.workload.program), seconds)});
    }
    if (const std::optional<double> total = outcome.totalSeconds())
        rows.push_back({"weighted total", "", "", "", formatSeconds(*total)});
    return table(rows);
}

/// It needs no worker, since the database knows the target.
std::string exportCommandLine(const Arguments& arguments, RecordId target) {
    if (!arguments.has("--worker"))
        return commandForSameTask("export", arguments);
    Arguments stored;
    for (const char* name : {"WORKLOAD", "OVERRIDES", "--layout", "--db", "--tolerance"}) {
        if (arguments.has(name))
            stored.set(name, arguments.texts(name));
    }
    stored.set("--target", {storedTargetName(target)});
    return commandForSameTask("export", stored);
}

std::string bestText(const Arguments& arguments, const TaskOutcome& task, const Target& target) {
    const auto database = readDatabase(arguments);
    const TuningRecord& best = task.run.result.value();
    if (arguments.has("--resume"))
        return trialText(*database, best);
    std::string next = exportCommandLine(arguments, best.target);
    if (bestTrial(*database, task.task.workload, target) != best.id)
        next += fmt::format(" --trial {}", best.id);
    return fmt::format("{}\nTo ship it:\n  {} --out kernel --name kernel\n",
                       trialText(*database, best), next);
}

std::string resultText(const Arguments& arguments, const JobOutcome& outcome, const TuneJob& job) {
    const std::optional<StoredNetwork> network = networkOf(job.tasks);
    if (!network) {
        return job.tasks.size() > 1 ? tasksText(outcome) + driverLine(job.target)
                                    : bestText(arguments, outcome.tasks.front(), job.target);
    }
    std::string text = tunedNetworkText(*network, outcome) + driverLine(job.target);
    if (outcome.totalSeconds() && !arguments.has("--resume")) {
        text += fmt::format("\nTo ship it:\n  {} --out network --name network\n",
                            exportCommandLine(arguments, outcome.tasks.front().run.start.target));
    }
    return text;
}

Json tuningJson(const JobOutcome& outcome, const TuneJob& job) {
    const std::optional<StoredNetwork> stored = networkOf(job.tasks);
    if (!stored && job.tasks.size() == 1)
        return outcomeJson(outcome.tasks.front(), job.target);
    Json json = totalsJson(outcome, job);
    if (stored)
        addNetworkKeys(json, stored->network);
    return json;
}

std::string tuningText(const Arguments& arguments, const JobOutcome& outcome, const TuneJob& job) {
    const Int trials = totalOf(outcome, &RunOutcome::trials);
    std::string text = fmt::format(
        "{} {} in {}, {} failed: {}. The best:\n\n{}", trials, trials == 1 ? "trial" : "trials",
        formatSeconds(outcome.wallSeconds), totalOf(outcome, &RunOutcome::failed), outcome.reason,
        resultText(arguments, outcome, job));
    if (outcome.state == RunState::Stopped) {
        Arguments same;
        for (const char* name : {"--db", "--worker", "--input"}) {
            if (arguments.has(name))
                same.set(name, arguments.texts(name));
        }
        text += fmt::format("\nTo go on:\n  {} --resume {}\n", commandForSameTask("tune", same),
                            outcome.tasks.front().run.start.run);
    }
    return text;
}

Report tune(const Arguments& arguments) {
    const TuneJob job = chosenJob(arguments);
    const JobOutcome outcome = tuneWithProgress(arguments, job);
    Report report = reportOf({}, tuningJson(outcome, job));
    const bool anyResult = std::ranges::any_of(
        outcome.tasks, [](const TaskOutcome& task) { return task.run.result.has_value(); });
    if (anyResult)
        report.text = tuningText(arguments, outcome, job);
    if (!anyResult || outcome.state == RunState::Failed)
        report.failure = outcome.reason;
    return report;
}

} // namespace

Command tuneCommand() {
    return {"tune", "Search for the fastest schedule; running it again continues", tuneOptions(),
            tune};
}

} // namespace hone::cli
