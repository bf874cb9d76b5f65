#pragma once
#include "engine/ir/linked_listing.h"
#include "engine/ir/program.h"
#include "engine/support/error.h"
#include "engine/target/roof.h"
#include "engine/target/target.h"

#include <cmath>

namespace hone {

class Executor;
class Trace;
struct KernelProfile;
struct MeasureTask;

/// A kernel as it travels to and from workers. Only its own back end reads it.
struct CompiledKernel {
    std::string object; ///< Machine code or shaders. Equal code gives equal bytes.
    Int persistentBytes = 0;
    Int scratchBytes = 0; ///< For all of the target's threads.
    /// For each of `externalTensors`: whether `compute` touches it. A constant that it does not
    /// touch is needed during `prepare` only. `prepare` touches nothing but constants.
    std::vector<bool> usedByCompute;

    bool operator==(const CompiledKernel&) const = default;
};

/// One way to read a scheduled kernel.
struct ListingKind {
    std::string_view name;  ///< As `hone show --code` takes it.
    std::string_view title; ///< For people.
    bool compiles = false;  ///< Whether it takes enough of a core to disturb a timing.
    /// Throws Error if the schedule cannot be lowered.
    std::string (*print)(const Trace& trace, const Target& target) = nullptr;
    /// The same with the place of each line in the trace's result. Null for the schedule.
    LinkedListing (*link)(const Trace& trace, const Target& target) = nullptr;
};

/// The driver has given the device up. Nothing more can be done with it in this process.
class DeviceLost : public Error {
public:
    using Error::Error;
};

/// One way to build kernels and run them. Its functions throw Error with the cause.
struct Backend {
    std::string name;  ///< As `--target` takes it and `Target::backend` holds it.
    std::string title; ///< For people, within a sentence.

    /// This machine's targets, by index. The first call may load drivers.
    std::vector<Target> (*targets)() = nullptr;
    /// What to install if there are none.
    Error (*whyNoTarget)() = nullptr;
    /// Throws if a target read from a file is not one that it can compile for.
    void (*checkTarget)(const Target& target) = [](const Target&) {};
    /// Throws if no schedule of `workload` could run on `target`.
    void (*checkSupports)(const Program& workload, const Target& target) = [](const Program&,
                                                                              const Target&) {};
    /// A target of this machine on which a schedule for `target` can be checked, if there is one.
    std::optional<Target> (*standInFor)(const Target& target) = nullptr;

    /// Lowers and compiles a scheduled Program.
    CompiledKernel (*compile)(const Program& scheduled, const Target& target) = nullptr;
    /// From the schedule down to machine code. All back ends have the same levels in the same
    /// order.
    std::vector<ListingKind> listings;
    /// For `printPasses`, if it lowers to the loop IR: that IR, before or after `expandMath`.
    std::string (*printLoopIr)(const Program& scheduled, const Target& target,
                               bool mathExpanded) = nullptr;

    /// What can be told of a scheduled Program without running it. Its shares are all 0.
    KernelProfile (*inspect)(const Program& scheduled, const Target& target) = nullptr;

    /// Loads kernels into this process, and runs them; see engine/measure/bench.h.
    std::unique_ptr<Executor> (*makeExecutor)(const MeasureTask& task) = nullptr;
    /// Measures the target's limits in this process.
    Roof (*probeRoof)(const Target& target) = nullptr;

    bool compilesSlowly = false; ///< It pays to send builds to other machines.
    bool mayLoseDevice = false;  ///< A driver's reset can end a sound kernel, so it is tried again.
    double loadSeconds = 0;      ///< How long a driver may take to load one kernel.
    double mostBenchBytes = HUGE_VAL; ///< Limits the `checkingBytes` that a worker keeps at once.
};

/// The host's is the first.
[[nodiscard]] const std::vector<Backend>& backends();
[[nodiscard]] const Backend& backendNamed(std::string_view name);
[[nodiscard]] const Backend& backendOf(const Target& target);

/// For `Backend::listings`: the schedule and the loop nest, which need no back end, and then `own`.
[[nodiscard]] std::vector<ListingKind> listingsWith(std::initializer_list<ListingKind> own);

/// The host's name for a listing stands for that level on any target. Throws Error if there is
/// none.
[[nodiscard]] const ListingKind& listingKindNamed(std::string_view name, const Target& target);

} // namespace hone
