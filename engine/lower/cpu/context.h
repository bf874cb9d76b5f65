#pragma once
#include "engine/ir/layout.h"
#include "engine/lower/cpu/kernel.h"

#include <map>

// What the parts of the CPU's loop builder share. nest.cpp builds the loops that hold other stages
// or run in parallel, tile.cpp the loops inside them, and outline.cpp makes functions of those.
namespace hone::loop {

/// Code that is repeated more often than this gets no further copies for borders.
inline constexpr Int mostCopiesForBorders = 24;

/// Iterations of a loop that share their code. Each covers `extent` values of the loop's axis.
struct Piece {
    Interval iterations;
    Int extent = 1;
};

/// The state of one kernel's lowering.
struct Context {
    const Program& program;
    const Target& target;
    Sharing sharing;
    Kernel kernel;
    /// The layout of each stage's buffer in the loop that is being lowered.
    std::vector<std::optional<Layout>> layouts;
    /// How many times the code now being lowered is repeated for borders and tails.
    Int copies = 1;
    std::vector<Int> pointsEmitted = std::vector<Int>(program.size()); ///< By stage.
    Int operationsEmitted = 0;
    /// A cache, by stage, of the conditions whose borders may get code of their own.
    std::map<int, std::vector<Index>> borderConditions;
    /// For a stage that `roundsPartialResults`, the stage whose buffer holds those instead.
    std::map<int, int> partials;

    [[nodiscard]] int newVariable(Interval range);
    /// Counts one statement, and throws Error if the code has grown too large to compile.
    void countPoint(int stage);
    /// `expr` of a stage at the point `coordinates`, as `lowerValue` gives it.
    [[nodiscard]] Expr valueAt(const Expr& expr, std::span<const Index> coordinates) const;
    /// The element of `stage` at `coordinates`, under `guards`; empty if it is known to be padding.
    [[nodiscard]] Expr placeOf(int stage, std::span<const Index> coordinates,
                               std::vector<Index> guards = {}, double outside = 0) const;
};

/// Emits the body of a loop for one iteration, whose box is given.
using BodyEmitter = std::function<void(const Box&, Block&)>;

/// Cuts `loop`, run over `box`, so that a partial last block has its own code. While the code stays
/// small, so do the first and last few iterations if the stage's conditions go another way there.
[[nodiscard]] std::vector<Piece> affordablePieces(Context& context, int stage, const Loop& loop,
                                                  const Box& box);

/// The part of `box` that iteration `iteration` of a piece covers.
[[nodiscard]] Box narrow(Box box, const Loop& loop, const Piece& piece, const Index& iteration);

/// Emits a serial or unrolled loop over `box`.
void emitLoop(Context& context, int stage, const Loop& loop, const Box& box, Block& out,
              const BodyEmitter& emitBody);

/// Emits `stage`'s loops from `depth` on, none of which holds another stage or is parallel.
/// Its results go to the buffer of `destination`, which has the same spatial axes.
void emitInnerLoops(Context& context, int stage, int destination, int depth, const Box& box,
                    Block& out);

/// Moves `body`, whose Reads still name stages, into a function of the kernel, and returns its
/// call. Variables below `firstInner` are set outside `body`. What they add to an offset becomes
/// part of a pointer argument, so that equal tiles at different places share one function, and a
/// tile never divides in its loops.
[[nodiscard]] Call outline(Context& context, Block body, ScalarType type, int firstInner,
                           CodePlace origin);

} // namespace hone::loop
