#pragma once
#include "gui/figures/speed.h"

#include <memory>
#include <span>

namespace hone::gui {

struct OverlaidRun;

/// How the Progress tab plots a run.
struct ProgressView {
    std::optional<Quantity> quantity; ///< By default, what suits the workload.
    bool byWallTime = false;          ///< Else by the count of trials.
};

/// Every trial and the best so far, on an axis that fits them, with the untuned kernel and the
/// roof. `mask` has a 0 for each row to dim.
[[nodiscard]] Figure progressFigure(const RunDetails& run, const TrialSet& trials,
                                    std::span<const std::uint8_t> mask,
                                    std::span<const std::shared_ptr<const OverlaidRun>> overlays,
                                    const ProgressView& view);

/// The run's title and whatever tells it from `current`: "Run 3 (random, seed 2)".
[[nodiscard]] QString overlayName(const RunRecord& run, const WorkloadRecord& workload,
                                  const TargetRecord& target, const RunDetails& current);

/// Why a run has no trial to plot, or nothing if it has. `run` may be null.
[[nodiscard]] QString whyNoTrials(const RunDetails* run, const TrialSet& trials);

} // namespace hone::gui
