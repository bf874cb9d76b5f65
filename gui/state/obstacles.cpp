#include "gui/state/obstacles.h"

#include "engine/library/abilities.h"
#include "gui/state/saved_workers.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

constexpr const char* noTrialSelected = "Select a trial first.";

QString importObstacle(const WorkloadRecord& workload) {
    return QString("This was imported from %1, whose schedules Hone can show but not build. "
                   "Retune here tunes its workload with Hone.")
        .arg(qt(originOf(workload).title));
}

QString machineObstacle(const TargetRecord& target) {
    return "This ran on another machine, " + targetText(target) +
           ". Add a worker on such a machine in the launch form.";
}

} // namespace

QString whyNoTime(const LoadedTrial* trial) {
    if (!trial)
        return noTrialSelected;
    return reportedSeconds(trial->record)
               ? QString()
               : QString("Trial %1 has no time: it ended as '%2'.")
                     .arg(trialName(trial->record.id), qt(nameOf(trial->record.status)));
}

QString whyNotBuilt(const LoadedTrial* trial) {
    if (!trial)
        return noTrialSelected;
    if (!can(Ability::Replay, trial->workload))
        return importObstacle(trial->workload);
    return trial->replayed ? QString() : "Its schedule cannot be built: " + trial->whyNotReplayed;
}

QString whyNotTimed(const LoadedTrial* trial) {
    for (const QString& obstacle : {whyNotBuilt(trial), whyNoTime(trial)})
        if (!obstacle.isEmpty())
            return obstacle;
    return mayRun(trial->replayed->target) ? QString() : machineObstacle(trial->target);
}

QString whyNotContinued(const RunDetails* run) {
    if (!run)
        return "There is no run yet.";
    if (!can(Ability::Replay, run->workload))
        return importObstacle(run->workload);
    if (run->policy.empty())
        return "This run is no search, so it has no budget.";
    if (run->run.state == RunState::Running)
        return "This run is under way in another program.";
    return run->machine && mayRun(*run->machine) ? QString() : machineObstacle(run->target);
}

} // namespace hone::gui
