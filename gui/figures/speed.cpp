#include "gui/figures/speed.h"

#include "engine/library/abilities.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "gui/text.h"

namespace hone::gui {

Speedometer Speedometer::of(const WorkloadRecord& workload, std::optional<Quantity> quantity) {
    const bool onlyTime = !can(Ability::RankBySpeed, workload);
    const Quantity wanted = onlyTime ? Quantity::Time : quantity.value_or(Quantity::Gigaflops);
    const bool impossible = wanted == Quantity::Gigaflops && !(workload.flops > 0);
    return {impossible ? Quantity::Gigabytes : wanted, workload.flops, workload.bytes};
}

double Speedometer::operator()(double seconds) const {
    if (quantity == Quantity::Time)
        return seconds;
    return (quantity == Quantity::Gigaflops ? flops : bytes) / seconds / 1e9;
}

QString Speedometer::text(double seconds) const {
    if (quantity == Quantity::Time)
        return timeText(seconds);
    return qt(formatNumber((*this)(seconds))) +
           (quantity == Quantity::Gigaflops ? " GFLOP/s" : " GB/s");
}

PlotAxis Speedometer::axis() const {
    if (quantity == Quantity::Time)
        return {
            .title = "Time of one call", .format = PlotAxis::Format::Seconds, .logarithmic = true};
    return {.title = quantity == Quantity::Gigaflops ? "Useful GFLOP/s" : "Useful GB/s",
            .fromZero = true};
}

PlotAxis trialAxis(const TrialSet& trials) {
    const double count = std::max(trials.size(), 10);
    return {.title = "Trial",
            .format = PlotAxis::Format::Trials,
            .trials =
                listOf(trials.rows(), [](const TrialEntry& trial) { return qint64{trial.id}; }),
            .range = PlotRange{1 - 0.02 * count, 1.02 * count}};
}

std::vector<MemoryLevel> bandwidthsOf(const RunDetails& run) {
    const Target machine = run.machine.value_or(Target{});
    std::vector<MemoryLevel> levels =
        hardwareOf(machine).memoryLevels(machine, run.roof.value_or(Roof{}));
    std::erase_if(levels, [](const MemoryLevel& level) { return !(level.bytesPerSecond > 0); });
    return levels;
}

QString describeTrial(const TrialEntry& trial, const Speedometer& speed) {
    QString text = QString("Trial #%1: ").arg(trial.id);
    if (!trial.isTimed())
        return text + qt(nameOf(trial.status)) + '\n' +
               qt(trial.message).section('\n', 0, 0).left(160);
    if (speed.quantity != Quantity::Time)
        text += speed.text(trial.seconds) + ", ";
    return text + timeText(trial.seconds) + (trial.disturbed ? QString("\n") + disturbedNote : "");
}

} // namespace hone::gui
