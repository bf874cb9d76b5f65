#pragma once
#include "engine/schedule/trace.h"
#include "engine/target/target.h"

namespace hone {

/// One way to read a scheduled kernel.
struct ListingKind {
    std::string_view name;  ///< As `hone show --code` takes it.
    std::string_view title; ///< For people.
    bool compiles = false;  ///< Whether it takes enough of a core to disturb a timing.
    /// Throws Error if the schedule cannot be lowered.
    std::string (*print)(const Trace& trace, const Target& target) = nullptr;
};

/// From the schedule down to machine code or SPIR-V. Both lists have the same levels in the same
/// order, and the `print` of either gives that level for any target.
[[nodiscard]] std::span<const ListingKind> listingKinds(bool ofGpu = false);

/// On a GPU, a CPU's name stands for the same level. Throws Error if there is none.
[[nodiscard]] const ListingKind& listingKindNamed(std::string_view name, bool ofGpu = false);

} // namespace hone
