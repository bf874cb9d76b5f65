#pragma once
/// What each of TVM's tuners decided, as knobs whose names mean the same in every record of a
/// workload. Each function throws Error if its argument is malformed.
#include "db/records.h"
#include "db/tvm/json_value.h"
#include "db/tvm/module_outline.h"

namespace hone::tvm {

using Decisions = std::vector<DecisionRecord>;

[[nodiscard]] Decisions knobsOfSteps(Value ansorSteps);
[[nodiscard]] Decisions knobsOfConfig(Value autoTvmEntities, std::optional<Value> templateName);
[[nodiscard]] Decisions knobsOfInstructions(Value metaScheduleTrace);
[[nodiscard]] Decisions knobsOfChoices(Value relaxTrace);

/// Without arguments, which a trace does not hold.
[[nodiscard]] ModuleOutline outlineOfInstructions(Value metaScheduleTrace);

/// Throws Error if it is too long. Steps make names from names, which would grow without end.
void checkName(std::string_view name);

/// A knob stands once in a trace, so one that is decided again gets a list of decisions.
void decide(Decisions& trace, std::string knob, std::string decision);

} // namespace hone::tvm
