#pragma once
#include "engine/frontend/workload.h"
#include "engine/space/space.h"
#include "tests/support/dice.h"

#include <QString>

// Workloads, pins and targets for the tests of the spaces and the compilers.
namespace hone::test {

/// "conv2d H=9 W=9", or workload text.
[[nodiscard]] Workload workloadOf(const QString& text);

/// "C.unroll=4 C.order=rows".
[[nodiscard]] Assignment pinning(const QString& pins);

/// "not asked" if the trace lacks the knob.
[[nodiscard]] std::string decisionOf(const Trace& trace, const std::string& knob);

/// Small values for the params that are sizes; strides, padding and taps keep their defaults.
[[nodiscard]] std::vector<Parameter> smallSizes(const Workload& workload, Dice& dice);

/// Empty unless JSON or schedule text changes the trace. Throws Error if it does not verify.
[[nodiscard]] std::string roundTripFault(const Trace& trace);

[[nodiscard]] Target nvidiaGpu();
[[nodiscard]] Target amdGpu();
/// With the least limits that Vulkan allows, but for six buffers a shader; no f64.
[[nodiscard]] Target mobileGpu();

} // namespace hone::test
