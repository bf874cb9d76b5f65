#pragma once
#include "engine/space/footprints.h"
#include "engine/target/target.h"

namespace hone::space {

/// Bytes that one iteration of a loop reads, and that a later one reads again.
struct Reuse {
    LoopPlace loop;
    int tensor = 0;
    double bytes = 0;      ///< In a whole call.
    double workingSet = 0; ///< What a cache must hold meanwhile.

    // Rows at a stride with a large power of two fall on few of a cache's sets, and so need a
    // larger cache than their bytes say. These describe the tensor for which that is worst.
    double crowdedSet = 0; ///< At least `workingSet`.
    int crowdedTensor = 0;
    Int crowdedStride = 0; ///< In bytes.
};

/// The reuse of what `stage` reads and writes, by each loop around its statement.
[[nodiscard]] std::vector<Reuse> reusesOf(Footprints& footprints, const Dataflow& dataflow,
                                          int stage);

/// "C.k:256".
[[nodiscard]] std::string loopName(const Program& program, LoopPlace loop);

/// The nearest cache of a CPU that holds `bytes`: 0 for L1, and 3 for none.
[[nodiscard]] int levelHolding(const Target& target, double bytes);

} // namespace hone::space
