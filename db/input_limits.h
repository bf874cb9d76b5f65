#pragma once
#include <cstdint>

// Bounds on what Hone reads, so that no input overflows an integer or the stack, or multiplies
// into more than memory holds. Each is far above real use, and docs/reliability.md lists them.
// Files that are stored already must keep opening, so none is ever lowered.
namespace hone::limits {

// Files.
inline constexpr std::int64_t maxSourceBytes = std::int64_t{4} << 20;
inline constexpr std::int64_t maxTextBytes = std::int64_t{16} << 20;
inline constexpr std::int64_t maxLineBytes = std::int64_t{64} << 20;
inline constexpr std::int64_t maxModelBytes = (std::int64_t{1} << 31) - 1; ///< Protobuf's own.
inline constexpr int maxRecordsInLine = 250'000;
inline constexpr int maxJsonDepth = 32;
inline constexpr int maxJsonValues = 5'000'000;
/// Of the names that Hone makes from other names.
inline constexpr int maxNameBytes = 4096;

// A workload.
inline constexpr int maxTensors = 4096;
inline constexpr int maxAxes = 20;
inline constexpr std::int64_t maxTensorBytes = std::int64_t{1} << 44;
inline constexpr std::int64_t maxStagePoints = std::int64_t{1} << 60;
inline constexpr std::int64_t maxIndexMagnitude = std::int64_t{1} << 48;
inline constexpr int maxIndexTerms = 100;
inline constexpr int maxBodyDepth = 500;
inline constexpr int maxBodyNodes = 5000;
/// Leaves room for printing any body within the limits above and parsing it again.
inline constexpr int maxSyntaxDepth = 1500;
/// The terms of indices that are looked at to prove that all reads stay inside their tensors.
inline constexpr std::int64_t maxProofTerms = 1'000'000;

// A schedule, Hone's or TVM's, and the program that its steps make.
inline constexpr int maxSteps = 400'000;
inline constexpr int maxScheduledTensors = 8 * maxTensors;
inline constexpr int maxPrefetches = 512;
inline constexpr int maxScheduledAxes = 64;
inline constexpr int maxScheduledIndexTerms = 10 * maxIndexTerms;
inline constexpr int maxScheduledNodes = 4 * maxBodyNodes;

// Generated code.
inline constexpr std::int64_t maxStageStatements = 100'000;
inline constexpr std::int64_t maxKernelOperations = 2'000'000;
inline constexpr std::int64_t maxShaderPoints = 16'384;
inline constexpr std::int64_t maxShaderOperations = 200'000;

// An ONNX model.
inline constexpr int maxModelAxes = 64;
inline constexpr int maxFunctionDepth = 100;
inline constexpr std::int64_t maxInlinedBytes = std::int64_t{512} << 20;
inline constexpr std::int64_t maxFoldedValues = 50'000'000;

} // namespace hone::limits
