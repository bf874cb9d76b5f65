#include "gui/models/progress.h"

#include "engine/search/queries.h"
#include "gui/models/text.h"

#include <limits>

namespace hone::gui {

ProgressSeries progressOf(const std::vector<TuningRecord>& trials, double flops) {
    constexpr double microsecond = 1e-6;
    ProgressSeries series{.quantity = flops > 0 ? "GFLOP/s" : "Time (µs)"};
    double fastest = std::numeric_limits<double>::infinity();
    for (const TuningRecord& trial : trials) {
        const auto x = static_cast<double>(trial.id);
        if (!trial.seconds) {
            series.failed << QPointF(x, 0);
            continue;
        }
        const double seconds = *trial.seconds;
        series.timed << QPointF(x, flops > 0 ? gigaflops(flops, seconds) : seconds / microsecond);
        if (seconds < fastest) {
            fastest = seconds;
            series.bestSoFar << series.timed.back();
        }
    }
    if (!series.bestSoFar.empty())
        series.bestSoFar << QPointF(static_cast<double>(trials.back().id),
                                    series.bestSoFar.back().y());
    return series;
}

QString intervalText(const RetimedFigure& figure) {
    return QString("%1 (%2 to %3)")
        .arg(timeText(figure.seconds), timeText(figure.low), timeText(figure.high));
}

Verdict verdictOn(const RunDetails& details, const TuningRecord* best) {
    const bool running = details.run.state == RunState::Running;
    const double flops = details.workload.flops;
    Verdict verdict{.figure = running ? "Measuring…" : "No result"};
    QStringList remarks;
    if (const std::optional<double> seconds = best ? reportedSeconds(*best) : std::nullopt) {
        verdict.figure = speedText(flops, *seconds);
        verdict.certainty = best->retimed
                                ? intervalText(*best->retimed) + ", re-timed"
                                : timeText(*seconds) + (running ? " so far" : ", not re-timed");
        remarks << QString("Trial %1").arg(best->id);
        if (details.peakGigaflops)
            remarks << QString("%1% of the machine's peak")
                           .arg(qRound(100 * gigaflops(flops, *seconds) / *details.peakGigaflops));
    } else {
        verdict.certainty = qt(details.run.endReason).section('\n', 0, 0);
    }
    if (details.bestEver && details.bestEver->run != details.run.id) {
        remarks << QString("Run %1 has the best: %2")
                       .arg(details.bestEver->run)
                       .arg(speedText(flops, reportedSeconds(*details.bestEver).value_or(0)));
    }
    verdict.remark = remarks.join(" · ");
    return verdict;
}

} // namespace hone::gui
