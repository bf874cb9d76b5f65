#pragma once
/// A kernel's shaders as text. Each throws Error as `generateShaders` does.
#include "engine/backend/backend.h"
#include "engine/schedule/trace.h"

namespace hone {

/// The loop IR of each dispatch, before or after `expandMath`.
[[nodiscard]] std::string loopIrListing(const Program& scheduled, const Target& target,
                                        bool mathExpanded);
[[nodiscard]] std::string spirvListing(const Trace& trace, const Target& target);
/// For `Backend::listings`: the buffers and dispatches, the GLSL and the SPIR-V.
[[nodiscard]] std::vector<ListingKind> shaderListings();

} // namespace hone
