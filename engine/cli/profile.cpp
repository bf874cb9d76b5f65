#include "engine/library/profile/profile.h"

#include "engine/cli/common_options.h"
#include "engine/cli/condition_report.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/machines.h"
#include "engine/library/reports/profile_report.h"
#include "engine/library/reports/trial_reports.h"
#include "engine/search/session.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::cli {
namespace {

/// Of the first finding of that kind, or of that KIND:STAGE, or, for an empty `kind`, of the first
/// finding with a remedy.
const Remedy& remedyOfKind(const Profile& profile, const std::string& kind) {
    std::vector<std::string> kinds;
    for (const Finding& finding : profile.findings) {
        if (finding.remedy &&
            (kind.empty() || finding.kind == kind ||
             kind == finding.kind + ":" + profile.program[finding.place.stage].name))
            return *finding.remedy;
        if (finding.remedy)
            kinds.push_back(selectorOf(profile, finding));
    }
    throw Error(fmt::format("trial {} has no finding{} with a remedy", profile.trial,
                            kind.empty() ? "" : " '" + kind + "'"),
                kinds.empty() ? "" : fmt::format("it has {}", fmt::join(kinds, ", ")));
}

Report profileTrial(const Arguments& arguments) {
    const RecordId id = arguments.integer("ID", 1).value();
    const Target target = loadTrial(*requireDatabase(arguments), id).target;
    const InterruptWatch interrupt;
    Session session = sessionOf(arguments);
    const GivenInputs inputs = inputsForTrial(arguments, id);
    const std::optional<Profile> profile = session.profile(id, interrupt.token(), inputs);
    if (!profile)
        throw Error(stoppedByUser);
    const std::optional<std::string> kind = arguments.text("--try");
    if (!kind)
        return withTarget(profileReport(*profile), target);
    const std::optional<Sweep> tried =
        session.tryRemedy(id, remedyOfKind(*profile, *kind), {}, interrupt.token(), inputs);
    if (!tried)
        throw Error(stoppedByUser);
    return withTarget(withBest(sweepReport(*tried), arguments, id), target);
}

} // namespace

Command profileCommand() {
    return {"profile",
            "Show where a trial's time goes, and why",
            {{"ID", "", "A trial's number", Arity::Required},
             {"--try", "KIND", "Time the remedy of that finding (default: the first one)",
              Arity::ValueOptional},
             inputOption()},
            profileTrial};
}

} // namespace hone::cli
