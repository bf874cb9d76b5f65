#pragma once
/// A kernel's time as the quantities that plots show. Rates count the workload's useful work.
#include "engine/target/hardware.h"
#include "gui/plots/figure.h"
#include "gui/state/run_details.h"
#include "gui/state/trial_set.h"

namespace hone::gui {

enum class Quantity : std::uint8_t { Gigaflops, Gigabytes, Time };

/// Turns a workload's times into one quantity.
struct Speedometer {
    Quantity quantity = Quantity::Time;
    double flops = 0;
    double bytes = 0;

    /// In `quantity`, or by default in GFLOP/s, or GB/s where there is no arithmetic to count.
    [[nodiscard]] static Speedometer of(const WorkloadRecord& workload,
                                        std::optional<Quantity> quantity = {});

    [[nodiscard]] double operator()(double seconds) const;
    /// "87.3 GFLOP/s".
    [[nodiscard]] QString text(double seconds) const;
    [[nodiscard]] PlotAxis axis() const;
};

/// The run's trials at 1, 2, 3 and so on, each labelled with its number.
[[nodiscard]] PlotAxis trialAxis(const TrialSet& trials);

/// From L1 to memory, of which a GPU has only the last; none without a measured roof.
[[nodiscard]] std::vector<MemoryLevel> bandwidthsOf(const RunDetails& run);

/// A tool tip: the trial's number, and its speed and time or why it failed.
[[nodiscard]] QString describeTrial(const TrialEntry& trial, const Speedometer& speed);

} // namespace hone::gui
