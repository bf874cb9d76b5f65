#pragma once
#include "engine/schedule/trace.h"

namespace hone::space {

/// The trace whose result is `wanted`: `trace`, then `added`, with other loops, sites or storage
/// for some stages. No step undoes another, so the steps that arrange those stages are written
/// anew. Each decision that is still true keeps its label. Throws Error if `wanted` cannot be
/// lowered.
[[nodiscard]] Trace rearranged(const Trace& trace, const std::vector<Step>& added,
                               const Program& wanted);

/// Gives `stage` these loops, with outer steps rounded up to multiples of the inner ones. A stage
/// that was computed at a loop that is gone moves to the nearest loop of that axis.
void setLoops(Program& program, int stage, std::vector<Loop> loops);

} // namespace hone::space
