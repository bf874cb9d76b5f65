#include "engine/backend/kernel_profile.h"

#include "engine/ir/program.h"

#include <algorithm>
#include <array>

namespace hone {

std::string nameOf(InstructionKind kind) {
    return std::array{"multiply-add", "arithmetic", "division", "load",    "gather",
                      "shuffle",      "store",      "spill",    "overhead"}
        .at(static_cast<std::size_t>(kind));
}

bool fitsProgram(const KernelProfile& profile, const Program& scheduled) {
    using std::ranges::all_of;
    const auto isStage = [&](int stage) { return stage >= 0 && stage < scheduled.size(); };
    const auto fits = [&](const auto& part) {
        const auto [stage, loop, tensor] = part.place;
        const int lastLoop = isStage(stage) ? countOf(scheduled[stage].loops) : -1;
        return (stage == -1 || isStage(stage)) && loop >= -1 && loop <= lastLoop &&
               (tensor == -1 || isStage(tensor));
    };
    return all_of(profile.places, fits) &&
           all_of(profile.threads,
                  [&](const auto& each) { return all_of(each.workingIn, fits); }) &&
           all_of(profile.hotLoops,
                  [&](const HotLoop& each) {
                      return fits(each) && all_of(each.instructions, fits);
                  }) &&
           all_of(profile.dispatches, [&](const auto& each) {
               return !each.stages.empty() && all_of(each.stages, isStage);
           });
}

} // namespace hone
