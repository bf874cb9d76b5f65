/// The table of commands, and those that only call a session or the library and report.
#include "engine/backend/backend.h"
#include "engine/backend/passes.h"
#include "engine/cli/common_options.h"
#include "engine/cli/condition_report.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/machines.h"
#include "engine/cli/progress.h"
#include "engine/ir/useful_work.h"
#include "engine/library/reports/import_reports.h"
#include "engine/library/reports/knob_report.h"
#include "engine/library/reports/list_reports.h"
#include "engine/library/reports/network_reports.h"
#include "engine/library/reports/trial_reports.h"
#include "engine/measure/npy.h"
#include "engine/schedule/schedule_text.h"
#include "engine/search/session.h"
#include "engine/space/labels.h"

#include <fmt/format.h>

#include <cstdlib>

namespace hone::cli {
namespace {

Report measure(const Arguments& arguments) {
    const std::optional<double> tolerance = arguments.number("--tolerance");
    const std::optional<RecordId> parent = arguments.integer("--parent", 1);
    const Target target = chosenTarget(arguments);
    const Workload workload = chosenWorkload(arguments);
    const GivenInputs inputs = loadInputs(workload.program, arguments.texts("--input"));
    settleOn(arguments, target);
    const Trace read = loadSchedule(arguments.text("--schedule").value(), workload.program);
    const Trace trace =
        withTrueLabels(read, walkOfLabels(workload.program, target, labelsOf(read)));
    const InterruptWatch interrupt;
    const RunOutcome outcome = sessionOf(arguments).measure(workload, target, trace, tolerance, {},
                                                            interrupt.token(), parent, inputs);
    if (!outcome.result)
        throw Error(outcome.reason);

    const TuningRecord& trial = *outcome.result;
    Json json = trialJson(trial, flopCount(workload.program));
    json.update(limitJson(*readDatabase(arguments), trial));
    const std::optional<Comparison>& comparison = outcome.againstParent;
    json["against_parent"] = comparison ? comparisonJson(*comparison) : Json();
    Report report{{}, std::move(json)};
    if (trial.status != TrialStatus::Ok) {
        report.failure =
            fmt::format("trial {}, {}: {}", trial.id, nameOf(trial.status), trial.message);
    } else {
        report.text = fmt::format("{}\n{}", trialText(*readDatabase(arguments), trial),
                                  comparison ? comparisonText(*comparison) : "");
    }
    return withBest(std::move(report), arguments, trial.id);
}

Report list(const Arguments& arguments) {
    const auto database = readDatabase(arguments);
    Report report;
    if (arguments.has("WORKLOAD")) {
        const Target target = chosenTarget(arguments);
        const Workload workload = chosenWorkload(arguments);
        const Best best = bestOf(*database, workload, target);
        report = listTrials(*database, workload, target, best, arguments.has("--json"));
        if (!report.json["trials"].empty())
            report.text +=
                conditionsText(subjectOf(arguments, targetIdOf(*database, target)), best);
        report = withTarget(std::move(report), target);
    } else {
        report = listTasks(*database);
    }
    // A missing database is no failure, since a script may ask before the first run.
    if (namesNoDatabase(arguments))
        report.text = fmt::format("There is no database at {}. 'hone tune' creates one.\n",
                                  databasePath(arguments).string());
    return report;
}

std::vector<std::string> listingNames() {
    std::vector<std::string> kinds;
    for (const Backend& backend : backends())
        for (const ListingKind& kind : backend.listings)
            if (std::ranges::count(kinds, kind.name) == 0)
                kinds.emplace_back(kind.name);
    kinds.emplace_back("passes");
    return kinds;
}

Report show(const Arguments& arguments) {
    const RecordId id = arguments.integer("ID", 1).value();
    const auto database = requireDatabase(arguments);
    Report report = trialReport(*database, id);
    const std::optional<std::string> kind = arguments.text("--code");
    if (arguments.has("--knobs")) {
        if (kind)
            throw UsageError("--knobs and --code each print something else", "give one of them");
        report.text = knobReport(*database, requireTrial(*database, id)).text;
    }
    if (!kind)
        return report;
    const Trial replayed = loadTrial(*database, id);
    const auto print =
        *kind == "passes" ? printPasses : listingKindNamed(*kind, replayed.target).print;
    report.text = print(replayed.trace, replayed.target);
    report.json["code"] = report.text;
    return report;
}

Report diff(const Arguments& arguments) {
    const RecordId first = arguments.integer("FIRST", 1).value();
    const RecordId second = arguments.integer("SECOND", 1).value();
    return diffReport(*requireDatabase(arguments), first, second);
}

Report explain(const Arguments& arguments) {
    const RecordId first = arguments.integer("FIRST", 1).value();
    const RecordId second = arguments.integer("SECOND", 1).value();
    const auto database = requireDatabase(arguments);
    const InterruptWatch interrupt;
    const std::optional<Explanation> explanation = sessionOf(arguments).explain(
        first, second, {}, interrupt.token(), inputsForTrial(arguments, first));
    if (!explanation)
        throw Error(stoppedByUser);
    return withTarget(withBest(explanationReport(*explanation), arguments, first),
                      loadTrial(*database, first).target);
}

Report sweep(const Arguments& arguments) {
    const RecordId trial = arguments.integer("TRIAL", 1).value();
    const auto database = requireDatabase(arguments);
    const InterruptWatch interrupt;
    const std::optional<Sweep> swept =
        sessionOf(arguments).sweep(trial, arguments.text("KNOB").value(), {}, interrupt.token(),
                                   inputsForTrial(arguments, trial));
    if (!swept)
        throw Error(stoppedByUser);
    return withTarget(withBest(sweepReport(*swept), arguments, trial),
                      loadTrial(*database, trial).target);
}

Report retune(const Arguments& arguments) {
    const std::optional<Int> run = arguments.integer("RUN", 1);
    const auto database = requireDatabase(arguments);
    return run ? retuningReport(*database, *run) : listRetunings(*database);
}

Report listModel(const Arguments& arguments) {
    const Network network = chosenNetwork(arguments);
    const std::optional<std::string> name = arguments.text("--task");
    return name ? networkTaskReport(network, *name)
                : networkReport(network, arguments.has("--verbose"));
}

/// Standard output carries the worker's messages, so no report may follow them.
Report work(const Arguments& /*arguments*/) {
    std::exit(runWorker());
}

} // namespace

const std::vector<Command>& allCommands() {
    const auto trial = [](const char* name) {
        return Option{name, "", "A trial's number", Arity::Required};
    };
    static const std::vector<Command> commands{
        tuneCommand(),
        {"measure", "Check and time a hand-written schedule, and store it as a trial",
         withWorkloadOptions({
             {"--schedule", "FILE", "The schedule text", Arity::Required},
             {"--parent", "ID", "The trial that it was edited from, to be timed against"},
             toleranceOption(),
             inputOption(),
         }),
         measure},
        exportCommand(),
        dropCommand(),
        {"list", "List the tuned workloads, or the trials of one",
         withWorkloadOptions({}, Arity::Optional), list},
        {"show",
         "Show a trial's result and decisions, or its code",
         {trial("ID"),
          {"--code", "KIND", "Print only this listing", Arity::Optional, listingNames()},
          {"--knobs", "", "Explain each of its knobs, and every decision that they offered"}},
         show},
        profileCommand(),
        reportCommand(),
        {"diff",
         "Compare two trials: their times, and the decisions that differ",
         {trial("FIRST"), {"SECOND", "", "Another trial's number", Arity::Required}},
         diff},
        {"explain",
         "Move from one trial to another a decision at a time, and time each step",
         {trial("FIRST"),
          {"SECOND", "", "Another trial of the same workload", Arity::Required},
          inputOption()},
         explain},
        {"sweep",
         "Time every decision of one knob, with the rest of a trial held",
         {trial("TRIAL"),
          {"KNOB", "", "One of its knobs, as 'hone show' prints them", Arity::Required},
          inputOption()},
         sweep},
        dumpCommand(),
        {"import",
         "Add the trials of a log, Hone's or TVM's, or of another database",
         {{"PATH", "", "A log or folder of TVM's, or a Hone log, database file or store folder",
           Arity::Required}},
         importWithProgress},
        {"retune",
         "Print the workload that Hone can tune in the place of one imported from TVM",
         {{"RUN", "", "An imported run's number (default: list them all)"}},
         retune},
        {"tasks",
         "List the tasks of an ONNX model, and the nodes that none covers",
         {{"MODEL", "", "An ONNX file", Arity::Required},
          {"DIMENSIONS", "", "DIM=VALUE, where DIM is a symbolic name or INPUT[AXIS]",
           Arity::Repeated},
          layoutOption(),
          {"--task", "NAME", "Print only this task's workload text"}},
         listModel},
        {"workloads",
         "List the built-in workloads and their parameters",
         {},
         [](const Arguments&) { return listWorkloads(); }},
        targetsCommand(),
        {"runtimes",
         "List the runtimes of 'export' and their options",
         {},
         [](const Arguments&) { return listRuntimes(); }},
        {"worker",
         "Build and time candidates for another Hone, over standard input and output",
         {},
         work}};
    return commands;
}

} // namespace hone::cli
