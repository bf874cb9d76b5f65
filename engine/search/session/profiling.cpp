#include "engine/library/profile/profile.h"
#include "engine/search/session.h"
#include "engine/search/session/side_by_side.h"

namespace hone {

std::optional<Profile> Session::profile(RecordId id, const std::stop_token& stop,
                                        const GivenInputs& inputs) {
    const auto database = m_measurer.read();
    const Trial trial = loadTrial(*database, id);
    const std::optional<Roof> roof = roofOf(database->target(trial.record.target));
    std::string whyEstimated;
    if (!timeOf(trial.record))
        whyEstimated = "The trial failed, so it was not run again.";
    else if (!m_measurer.runner.isMachineOf(trial.target))
        whyEstimated = "The trial was timed on another machine.";

    std::optional<KernelProfile> kernel = KernelProfile{};
    const TrialStatus status = trial.record.status;
    if (whyEstimated.empty()) {
        const MeasureTask task = taskOfTrial(m_measurer, trial, inputs);
        kernel = m_measurer.runner.profile(task, trial.trace, {stop});
        if (kernel)
            kernel->onOtherData = dataOf(task) != trial.record.data;
    } else if (status != TrialStatus::BuildError && status != TrialStatus::Timeout) {
        // This compiles in the caller's process, so not what may have brought a builder down.
        kernel = backendOf(trial.target).inspect(trial.trace.result(), trial.target);
    }
    std::optional<Profile> profile;
    if (kernel)
        runUntil({stop},
                 [&] { profile = profileOf(trial, roof, *std::move(kernel), whyEstimated); });
    return stop.stop_requested() ? std::nullopt : std::move(profile);
}

} // namespace hone
