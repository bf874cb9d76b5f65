#pragma once
/// What transforms and constraints do, in plain words. The sentences stand in their registries.
#include "engine/schedule/step.h"

#include <map>

namespace hone {

/// What stands for words in capitals, such as STAGE or N.
using Blanks = std::map<std::string, std::string, std::less<>>;

/// `sentence` with its blanks filled in. A plural right after a 1 becomes singular.
[[nodiscard]] std::string filledIn(std::string_view sentence, const Blanks& blanks);

/// Every registered constraint.
[[nodiscard]] std::vector<TransformUsage> constraintUsages();

/// What the transform or constraint of that name does, in terms of its usage. Empty if unknown.
[[nodiscard]] std::string_view sentenceOfStep(std::string_view name);

/// The same for a line of schedule text, with its arguments filled in. Needs no workload.
[[nodiscard]] std::string sentenceOfLine(std::string_view line);

/// "split AXIS N".
[[nodiscard]] std::string usageText(const TransformUsage& usage);

} // namespace hone
