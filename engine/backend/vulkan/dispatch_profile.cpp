#include "engine/backend/vulkan/dispatch_profile.h"

#include "engine/backend/vulkan/shader_statistics.h"
#include "engine/lower/guards.h"
#include "engine/measure/timing.h"
#include "engine/schedule/step.h"
#include "engine/space/gpu/gpu_estimate.h"
#include "engine/space/gpu/machine.h"
#include "engine/support/lists.h"

namespace hone {
namespace {

using space::real;

void setOccupancy(DispatchProfile& dispatch, double registers, const Target& target) {
    const auto residency = space::GpuMachine(target.gpu.value())
                               .residency(real(dispatch.workgroups), real(dispatch.threads),
                                          registers, real(dispatch.sharedBytes));
    dispatch.occupancy = std::min(residency.occupancy, 1.0);
    dispatch.occupancyLimit = residency.limit;
}

} // namespace

KernelProfile inspectDispatches(const Program& scheduled, const Target& target) {
    checkSchedule(scheduled);
    const GuardedProgram guarded = expandGuards(scheduled, target);
    const std::vector<DispatchCost> costs = dispatchCostsOf(guarded.program, target.gpu.value());
    KernelProfile profile;
    for (const GpuNest& nest : gpuNestsOf(guarded.program)) {
        const auto cost = std::ranges::find(costs, nest.host.stage, &DispatchCost::stage);
        if (cost == costs.end())
            continue; // It runs at creation.
        const auto inSchedule = [&](const GpuStage& part) {
            return guarded.inSchedule({part.stage}).stage;
        };
        DispatchProfile& dispatch = profile.dispatches.emplace_back(
            DispatchProfile{.stages = listOf(nest.attached, inSchedule),
                            .workgroups = nest.workgroups,
                            .threads = nest.host.threads,
                            .sharedBytes = nest.sharedBytes});
        dispatch.stages.push_back(inSchedule(nest.host));
        setOccupancy(dispatch, cost->registers, target);
    }
    return profile;
}

KernelProfile profileDispatches(const Program& scheduled, VulkanDevice& device,
                                DeviceKernel& code) {
    KernelProfile profile = inspectDispatches(scheduled, device.target());
    // The first call may hold the driver's compilation, and the next ones raise a GPU's clock.
    std::vector<std::vector<double>> seconds(profile.dispatches.size());
    const double first = code.run();
    for (double spent = 0, latest = first; spent < profileSeconds;) {
        constexpr Int mostCalls = 256;
        const Int calls = std::min(callsInSample(latest / 10), mostCalls);
        const double round = secondsOf([&] {
            const auto times = code.timeDispatches(calls);
            for (std::size_t at = 0; at < times.size(); ++at)
                seconds[at].push_back(median(times[at]));
        });
        latest = round / real(calls);
        spent += round;
        profile.samples += calls;
    }
    profile.seconds = sumOver(seconds, [](const auto& times) { return median(times); });

    std::vector<ShaderStatistics> statistics = statisticsOf(*device.gpu(), code.dispatches());
    std::map<int, double> byStage;
    for (std::size_t at = 0; at < seconds.size(); ++at) {
        DispatchProfile& dispatch = profile.dispatches[at];
        dispatch.share = median(seconds[at]) / profile.seconds;
        byStage[dispatch.stages.back()] += dispatch.share;
        dispatch.statistics = std::move(statistics[at].all);
        dispatch.registers = statistics[at].registers;
        if (dispatch.registers)
            setOccupancy(dispatch, real(*dispatch.registers), device.target());
    }
    for (const auto& [stage, share] : byStage)
        profile.places.push_back({{stage}, share});
    return profile;
}

} // namespace hone
