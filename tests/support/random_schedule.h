#pragma once
#include "engine/schedule/trace.h"
#include "tests/support/dice.h"

namespace hone::test {

/// Steps of any registered transform with random arguments, each one accepted by `applyStep` and
/// `checkSchedule`, as one-choice knobs. They reach schedules that the space never offers.
[[nodiscard]] Trace randomSchedule(const Program& workload, Dice& dice);

} // namespace hone::test
