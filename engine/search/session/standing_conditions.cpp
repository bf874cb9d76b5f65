#include "engine/search/session/standing_conditions.h"

#include "db/error.h"
#include "engine/search/session/moves.h"
#include "engine/search/session/rig.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone {
namespace {

/// Knobs are named after stages and axes, which another text of the workload may call otherwise.
/// One schedule in both texts pairs the names up. Throws Error if no schedule has the pins.
Pins pinsInWordsOf(const Workload& workload, const Workload& pinned, const Target& target,
                   const Pins& pins) {
    const Trace theirs = searchSpaceOf(pinned.program, target, pins).firstWalk();
    if (pinned.source == workload.source)
        return pins;
    const std::optional<Trace> ours = sameWalk(searchSpaceOf(workload.program, target), theirs);
    if (!ours || ours->entries().size() != theirs.entries().size())
        throw Error("its knobs have other names in this text");
    Pins renamed;
    for (std::size_t at = 0; at < ours->entries().size(); ++at) {
        const Knob& own = *ours->entries()[at].knob;
        const Knob& other = *theirs.entries()[at].knob;
        const auto pin = pins.find(other.name);
        for (std::size_t option = 0; option < std::min(own.options.size(), other.options.size());
             ++option) {
            if (pin != pins.end() && pin->second.contains(other.options[option].decision.name))
                renamed[own.name].insert(own.options[option].decision.name);
        }
    }
    return renamed;
}

Pins inheritedPins(Database& database, const Workload& workload, const Target& target,
                   const Conditions& conditions) {
    try {
        return pinsInWordsOf(workload, workloadOfRun(database, database.run(conditions.pinnedIn)),
                             target, conditions.pins);
    } catch (const Error& error) {
        throw Error(fmt::format("{} cannot keep {}, as fixed in run {}: {}", describe(workload),
                                describe(conditions.pins), conditions.pinnedIn, error.cause()),
                    "give other pins with --fix, or drop these with 'hone drop --pins'");
    }
}

} // namespace

std::vector<std::string> applyStandingConditions(Database& database, TuneJob& job) {
    const std::vector<RunSummary> runs = database.runs();
    const RecordId target = database.findTarget(identityOf(job.target)).value_or(TargetRecord{}).id;
    std::vector<std::string> warnings;
    for (WeightedWorkload& task : job.tasks) {
        Conditions conditions =
            conditionsOf(runs, findWorkload(database, task.workload).value_or(0), target);
        const std::string name = describe(task.workload);
        Pins own = task.pins;
        own.insert(job.options.pins.begin(), job.options.pins.end());
        if (own.empty() && !conditions.pins.empty()) {
            task.pins = inheritedPins(database, task.workload, job.target, conditions);
            warnings.push_back(fmt::format("the search of {} keeps {}, as fixed in run {}", name,
                                           describe(task.pins), conditions.pinnedIn));
        } else if (!conditions.pins.empty() && own != conditions.pins) {
            warnings.push_back(fmt::format("for {}, {} takes the place of {}, as fixed in run {}",
                                           name, describe(own), describe(conditions.pins),
                                           conditions.pinnedIn));
        }
        std::erase_if(conditions.data,
                      [&](const auto& held) { return covers(task.data(), held.first); });
        if (!conditions.data.empty()) {
            warnings.push_back(
                fmt::format("this search of {} lacks {}, and no trial becomes the best until it "
                            "has passed on that",
                            name, describeData(conditions)));
        }
    }
    return warnings;
}

} // namespace hone
