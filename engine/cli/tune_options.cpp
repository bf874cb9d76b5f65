#include "engine/cli/tune_options.h"

#include "engine/cli/common_options.h"
#include "engine/cli/machines.h"
#include "engine/frontend/size_lists.h"
#include "engine/library/network_inputs.h"
#include "engine/search/task_scheduler.h"
#include "engine/support/comma_numbers.h"
#include "engine/support/strings.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hone::cli {
namespace {

constexpr std::size_t mostTasks = 1000;

/// A WORKLOAD, and the overrides that follow it.
struct WorkloadFamily {
    std::string name;
    std::vector<Parameter> lists;
};

/// Any other word counts as an override, even a malformed one.
bool namesWorkload(const std::string& word) {
    return word.ends_with(".hone") || isBuiltinWorkload(word);
}

std::vector<WorkloadFamily> chosenFamilies(const Arguments& arguments) {
    if (!arguments.has("WORKLOAD"))
        throw UsageError("WORKLOAD is required", "see 'hone tune --help'");
    std::vector<WorkloadFamily> families{{arguments.text("WORKLOAD").value()}};
    for (const std::string& word : arguments.texts("OVERRIDES")) {
        if (namesWorkload(word))
            families.push_back({word});
        else
            asUsage([&] { families.back().lists.push_back(parseOverride(word)); });
    }
    return families;
}

std::vector<double> chosenWeights(const Arguments& arguments) {
    const std::string list = arguments.text("--weights").value();
    if (hasPaddedItem(list) || (list.starts_with("0,") && asDecimalNumber(list))) {
        throw UsageError(fmt::format("'--weights {}' is ambiguous: a comma may lie within a "
                                     "number, or between two weights",
                                     list),
                         "write numbers as in 1000 or 0.5, and a list as in 1000,0.5");
    }
    std::vector<double> weights;
    for (const std::string& item : splitAtCommas(list)) {
        Arguments one;
        one.set("--weights", {item});
        if (weights.emplace_back(one.number("--weights").value()) == 0)
            throw UsageError("--weights takes numbers above 0");
    }
    return weights;
}

std::vector<WeightedWorkload> chosenTasks(const Arguments& arguments) {
    const std::vector<WorkloadFamily> families = chosenFamilies(arguments);
    std::vector<WeightedWorkload> tasks;
    std::vector<std::size_t> familyOfTask;
    for (std::size_t family = 0; family < families.size(); ++family) {
        const auto load = [&](const std::vector<Parameter>& overrides) {
            return loadWorkload(families[family].name, overrides);
        };
        for (const std::vector<Parameter>& overrides :
             asUsage([&] { return sizeCombinations(families[family].lists, mostTasks, load); })) {
            tasks.push_back({load(overrides)});
            familyOfTask.push_back(family);
        }
    }
    if (!arguments.has("--weights"))
        return tasks;
    const std::vector<double> weights = chosenWeights(arguments);
    if (weights.size() != tasks.size() && weights.size() != families.size()) {
        throw UsageError(fmt::format("--weights takes a number for each task ({}) or for each "
                                     "WORKLOAD ({}), and has {}",
                                     tasks.size(), families.size(), weights.size()),
                         commaHint(arguments.text("--weights").value()));
    }
    for (std::size_t task = 0; task < tasks.size(); ++task)
        tasks[task].weight = weights[weights.size() == tasks.size() ? task : familyOfTask[task]];
    return tasks;
}

TuneOptions chosenOptions(const Arguments& arguments) {
    TuneOptions options{
        .seconds = arguments.seconds(),
        .trials = arguments.integer("--trials", 1),
        .earlyStop = arguments.integer("--early-stop", 1),
        .batch = arguments.integer("--batch", 1),
        .policy = arguments.text("--policy").value_or(defaultPolicy),
        .seed = static_cast<std::uint64_t>(arguments.integer("--seed", 0).value_or(0)),
        .pins = asUsage([&] { return pinsOfFixArguments(arguments.texts("--fix")); }),
        .tolerance = arguments.number("--tolerance"),
        .scheduler = arguments.text("--scheduler").value_or(defaultScheduler)};
    asUsage([&] { checkOptions(options); });
    return options;
}

/// Whether `target` is what --target, --threads and --cold ask for, as far as they are given.
bool isAskedFor(const Arguments& arguments, const Target& target) {
    const std::optional<std::string> name = arguments.text("--target");
    if (name && name->find(':') != std::string::npos)
        return identityOf(chosenTarget(arguments)) == identityOf(target);
    const TargetSpec spec = chosenSpec(arguments);
    return (!name || spec.backend == target.backend) &&
           (spec.threads == 0 || spec.threads == hostThreadsOf(target)) &&
           (!spec.cold || target.cold);
}

RecordId runToResume(const Arguments& arguments, Database& database) {
    if (arguments.text("--resume") != "")
        return arguments.integer("--resume", 1).value();
    // An imported run has a high id, however old it is, and may be of another machine.
    std::optional<RunRecord> latest;
    for (const RunSummary& summary : database.runs()) {
        const RunRecord& run = summary.run;
        if (!isResumable(run) || (latest && run.startTime < latest->startTime))
            continue;
        const Target target = targetFromJson(database.target(run.target).json);
        if (isAskedFor(arguments, target) &&
            makeWorkerRunner(chosenWorkers(arguments))->isMachineOf(target))
            latest = run;
    }
    if (!latest) {
        throw Error(fmt::format(
            "the database has no search that was stopped or killed on {}{}",
            arguments.anyOf({"--target", "--threads", "--cold"}) ? "such a target of " : "",
            arguments.has("--worker") ? "the workers' machines" : "this machine"));
    }
    return latest->id;
}

TuneJob jobToResume(const Arguments& arguments, const TuneOptions& given) {
    if (const char* name =
            arguments.anyOf({"WORKLOAD", "--early-stop", "--batch", "--policy", "--seed", "--fix",
                             "--tolerance", "--scheduler", "--weights", "--layout"}))
        throw UsageError(fmt::format("--resume takes no {}: the run keeps its own", name));
    const auto database = requireDatabase(arguments);
    const RecordId run = runToResume(arguments, *database);
    TuneJob job = resumedJob(*database, run);
    if (!isAskedFor(arguments, job.target)) {
        throw UsageError(fmt::format("run {} is on another target than the options ask for: {}",
                                     run, describe(job.target)),
                         "leave out --target, --threads and --cold, or tune anew");
    }
    const TuneJob::Resumption& spent = job.resumes.value();
    if (given.seconds || given.trials) {
        const Int room = std::numeric_limits<Int>::max() - spent.trials;
        job.options.seconds =
            given.seconds ? std::optional(spent.seconds + *given.seconds) : std::nullopt;
        job.options.trials = given.trials
                                 ? std::optional(spent.trials + std::min(*given.trials, room))
                                 : std::nullopt;
    } else if (database->run(run).state == RunState::Finished) {
        throw Error(fmt::format("run {} has finished: {}", run, database->run(run).endReason),
                    "give it more with --time or --trials");
    }
    return job;
}

void addCallbacks(const Arguments& arguments, TuneJob& job) {
    std::optional<MeasureCallback> onBatch;
    if (const std::optional<std::string> command = arguments.text("--on-batch"))
        onBatch = asUsage([&] { return runOnBatch(*command); });
    // A run may preload the log that it is about to begin.
    const std::optional<std::string> log = arguments.text("--log");
    for (const std::string& file : arguments.texts("--preload")) {
        if (std::error_code unknown; file != log || std::filesystem::exists(file, unknown))
            job.searchCallbacks.insert(job.searchCallbacks.begin(), preloadFromLog(file));
    }
    if (log) {
        checkIsOutsideStore(*log, databasePath(arguments));
        job.measureCallbacks.push_back(recordToFile(*log));
    }
    if (onBatch)
        job.measureCallbacks.push_back(*std::move(onBatch));
}

} // namespace

std::vector<Option> tuneOptions() {
    std::vector<Option> options = withWorkloadOptions(
        {
            {"--time", "SECONDS", "For the whole command (default: a plateau, or 60 a task)"},
            {"--trials", "N", "Stop after N trials"},
            {"--early-stop", "N", "End a task after N trials in a row without a new best"},
            {"--batch", "N", "Trials a round (default: from the number of cores and workers)"},
            {"--policy", "NAME", fmt::format("How to search (default: {})", defaultPolicy),
             Arity::Optional, policyNames()},
            {"--seed", "N", "Of the search's random draws (default: 0)"},
            {"--fix", "KNOB=DECISION",
             "Hold the search and the best to this decision, or one of 'A|B'; may be repeated",
             Arity::Repeated},
            toleranceOption(),
            inputOption(),
            {"--scheduler", "NAME",
             fmt::format("How tasks share the budget (default: {})", defaultScheduler),
             Arity::Optional, schedulerNames()},
            {"--weights", "W,W,...", "How often each task, or each WORKLOAD, runs (default: 1)"},
            layoutOption(),
            {"--preload", "FILE", "Start from the trials of a Hone log; may be repeated",
             Arity::Repeated},
            {"--log", "FILE", "Append each trial to a Hone log"},
            {"--on-batch", "COMMAND", "Run after each round, with its trials as JSON on its input"},
            {"--resume", "[RUN]", "Go on with a stopped or killed run (default: the latest)",
             Arity::ValueOptional},
        },
        Arity::Optional);
    std::ranges::find(options, "WORKLOAD", &Option::name)->help =
        "A built-in workload's name, a .hone file, or an ONNX model";
    std::ranges::find(options, "OVERRIDES", &Option::name)->help =
        "NAME=VALUE, NAME=V1,V2,... or NAME=FIRST:LAST:x2 for the workload before it, and further "
        "workloads; or a model's DIM=VALUE";
    return options;
}

TuneJob chosenJob(const Arguments& arguments) {
    TuneJob job{.options = chosenOptions(arguments)};
    const auto start = std::chrono::steady_clock::now();
    job.target = chosenTarget(arguments);
    if (arguments.has("--resume"))
        job = jobToResume(arguments, job.options);
    else if (!namesModel(arguments))
        job.tasks = chosenTasks(arguments);
    else if (arguments.has("--weights"))
        throw UsageError("a model takes no --weights: each task weighs as often as it occurs");
    else
        job = networkJob(chosenNetwork(arguments), job.target, job.options);
    giveInputs(job.tasks, arguments.texts("--input"));
    if (arguments.has("--time"))
        job.setUpSeconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    settleOn(arguments, job.target);
    addCallbacks(arguments, job);
    return job;
}

} // namespace hone::cli
