#pragma once
/// Why an action cannot work on a record, as a sentence for its tool tip. Empty if it can.
#include "gui/state/run_reader.h"

namespace hone::gui {

/// `trial` may be null in all of these.
[[nodiscard]] QString whyNoTime(const LoadedTrial* trial);
/// Its schedule cannot be edited, built or exported.
[[nodiscard]] QString whyNotBuilt(const LoadedTrial* trial);
/// It cannot be timed again here: by itself, beside another, or in a sweep.
[[nodiscard]] QString whyNotTimed(const LoadedTrial* trial);

/// The run cannot be resumed or extended here. `run` may be null.
[[nodiscard]] QString whyNotContinued(const RunDetails* run);

} // namespace hone::gui
