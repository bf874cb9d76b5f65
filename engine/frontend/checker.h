#pragma once
#include "engine/frontend/workload.h"

namespace hone {

/// The values that the params of `workload` would have under `overrides`. Its tensors and
/// requirements are not looked at. Throws Error for a bad override.
[[nodiscard]] std::vector<Parameter> parametersUnder(const Workload& workload,
                                                     const std::vector<Parameter>& overrides);

} // namespace hone
