#pragma once
#include "engine/schedule/trace.h"
#include "engine/target/target.h"
#include "tests/support/dice.h"

namespace hone::test {

/// Steps of any registered transform with random arguments, each one accepted by `applyStep` and
/// `checkSchedule`, as one-choice knobs. They reach schedules that the space never offers.
[[nodiscard]] Trace randomSchedule(const Program& workload, Dice& dice);

/// `trace` with more such steps for a CPU, most of which arrange loops.
[[nodiscard]] Trace withRandomLoopSteps(Trace trace, Dice& dice);

/// Whether each shader has so few loads and stores that a software driver compiles it in a moment.
/// Throws as `generateShaders`.
[[nodiscard]] bool compilesQuickly(const Program& scheduled, const Target& target);

/// `trace` with more such steps, each of which leaves a schedule that the GPU `target` can run.
[[nodiscard]] Trace withRandomGpuSteps(Trace trace, const Target& target, Dice& dice);

} // namespace hone::test
