#pragma once
#include "db/records.h"
#include "engine/library/executed_work.h"
#include "engine/target/roof.h"

// How close a kernel comes to what its machine can do. Both clients show what is computed here.
namespace hone {

class Database;
struct Target;
struct Trial;

/// The least time in which a machine can execute some work, and what sets that time.
struct MachineLimit {
    Work work;
    double seconds = 0;
    /// "multiply-add peak", "arithmetic peak", "division peak" or, say, "L2 bandwidth".
    std::string name;
    double arithmeticSeconds = 0; ///< What the instructions alone take.
    std::string level;            ///< The nearest level of memory that may hold the work's bytes.
    double levelBytesPerSecond = 0;
    RoofQuality roofQuality = RoofQuality::Quiet;

    /// From 0 to 1. None for a kernel that beats the limit, which proves the roof too low.
    [[nodiscard]] std::optional<double> shareAt(double measuredSeconds) const;
    /// "87% of the multiply-add peak", and any doubt about the roof.
    [[nodiscard]] std::string textAt(double measuredSeconds) const;
    /// "85.2 GFLOP/s and 12.0 GB/s executed".
    [[nodiscard]] std::string ratesAt(double measuredSeconds) const;
    bool operator==(const MachineLimit&) const = default;
};

/// For a whole call or for one stage. None if the roof has no rate that bounds this work.
[[nodiscard]] std::optional<MachineLimit> limitOf(const Work& work, const Target& target,
                                                  const Roof& roof);
/// For a stored trial, under its target's stored roof.
[[nodiscard]] std::optional<MachineLimit> limitOf(const Trial& trial, const TargetRecord& target);
/// The same, and none if the trial cannot be replayed.
[[nodiscard]] std::optional<MachineLimit> limitOf(Database& database, const TuningRecord& trial);

/// Whether the best stored kernel of `workload` on that target proves the target's roof too low.
[[nodiscard]] bool beatsItsRoof(Database& database, const Program& workload, RecordId target);

/// Why a roof may be too low, for people; empty for one that was measured on a quiet machine.
[[nodiscard]] std::string doubtAbout(RoofQuality quality);

} // namespace hone
