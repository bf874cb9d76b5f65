#pragma once
#include "engine/support/arithmetic.h"

// Bounds on a workload, so that no later pass overflows an integer or its stack.
// docs/language.md lists them.
namespace hone::language {

inline constexpr Int maxSourceBytes = Int{4} << 20;
inline constexpr int maxTensors = 512;
inline constexpr int maxAxes = 20;
inline constexpr Int maxTensorBytes = Int{1} << 44;
inline constexpr Int maxStagePoints = Int{1} << 60;
inline constexpr Int maxIndexMagnitude = Int{1} << 48;
inline constexpr int maxIndexAtoms = 100;
inline constexpr int maxBodyDepth = 500;
inline constexpr int maxBodyNodes = 5000;
/// Leaves room for printing any body within the limits above and parsing it again.
inline constexpr int maxSyntaxDepth = 1500;

} // namespace hone::language
