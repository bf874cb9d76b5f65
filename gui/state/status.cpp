#include "gui/state/status.h"

#include "engine/support/units.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/state/run_request.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

/// Above this, a few samples cannot tell the leaders of a search apart.
constexpr double highNoise = 0.03;

Status statusOfShownRun(const Workbench& workbench) {
    if (!workbench.run())
        return {.parts = {"Ready"}};
    const RunRecord& run = workbench.run()->run;
    const bool running = run.state == RunState::Running;
    Status status{.parts = {QString("Run %1 %2")
                                .arg(run.id)
                                .arg(running ? "running elsewhere" : qt(nameOf(run.state))),
                            trialCountText(workbench.trials().size()),
                            QString("%1 failed").arg(workbench.trials().failedCount())}};
    if (knowsWallTime(workbench.run()->workload, run))
        status.parts << QString("%1 s").arg(run.wallSeconds, 0, 'f', 1);
    if (const TrialEntry* best = workbench.trials().best(); best && best->disturbed)
        status.warning = QString("The best was timed on a busy machine. ") + noiseAdvice;
    if (run.state == RunState::Finished && !run.endReason.empty())
        status.parts << qt(run.endReason).section('\n', 0, 0);
    return status;
}

} // namespace

Status statusOf(RunQueue::Phase phase, const RunProgress& progress) {
    if (phase == RunQueue::Phase::Preparing)
        return {.parts = {"Preparing: measuring the machine and the reference output…"},
                .busy = true};
    if (phase == RunQueue::Phase::Retiming)
        return {.parts = {"Re-timing the leaders side by side…"}, .busy = true, .share = 1};
    if (phase == RunQueue::Phase::Stopping)
        return {.parts = {"Stopping; every trial is kept…"}, .busy = true};

    const QString count =
        progress.budgetTrials
            ? QString("%1 of %2").arg(progress.trials).arg(trialCountText(*progress.budgetTrials))
            : trialCountText(progress.trials);
    Status status{.parts = {phase == RunQueue::Phase::Paused ? "Paused" : "Running", count,
                            QString("%1 failed").arg(progress.failed)},
                  .busy = true};
    if (progress.noise > highNoise)
        status.warning = QString("High noise, %1. Close other programs, or pause until they end.")
                             .arg(qt(formatShare(progress.noise.value_or(0))));
    else if (progress.noise)
        status.parts << "noise " + qt(formatShare(*progress.noise));
    double share = progress.budgetSeconds ? progress.seconds / *progress.budgetSeconds : 0;
    if (progress.budgetTrials)
        share = std::max(share, static_cast<double>(progress.trials) /
                                    static_cast<double>(*progress.budgetTrials));
    status.share = std::min(share, 1.0);
    if (share > 0)
        status.parts << "about " + roughDuration(progress.seconds * (1 / *status.share - 1)) +
                            " left";
    return status;
}

Status statusOf(Workbench& workbench) {
    TimingJobs& timingJobs = workbench.timingJobs();
    const RunQueue& queue = timingJobs.queue();
    if (const QString title = timingJobs.experimentTitle(); !title.isEmpty())
        return {.parts = {title + "…"}, .busy = true};
    if (queue.phase() == RunQueue::Phase::Idle)
        return statusOfShownRun(workbench);
    Status status = statusOf(queue.phase(), queue.progress());
    if (queue.entries().size() > 1)
        status.parts << QString("%1 queued").arg(queue.entries().size() - 1);
    return status;
}

} // namespace hone::gui
