#include "engine/space/gpu/gpu_rules.h"
#include "engine/space/rules.h"

namespace hone::space {

void walkGpuSpace(Walk& walk) {
    const GpuMachine machine(*walk.target().gpu);
    normalize(walk);
    chooseInlining(walk);
    const std::vector<GpuJob> jobs = chooseDispatches(walk, machine);
    for (const GpuJob& job : jobs) {
        if (isTiledContraction(walk.program()[job.stage]) && job.rows.guests.empty())
            chooseContractionLoops(walk, machine, job);
        else
            chooseStreamLoops(walk, machine, job);
    }
    for (const GpuJob& job : jobs) {
        if (walk.program().isConstant(job.stage) &&
            walk.program()[job.stage].site.kind != Site::Kind::Creation)
            walk.fix(job.name + ".site", "once", {{"precompute", {StageRef{job.stage}}}});
    }
}

} // namespace hone::space
