#pragma once
#include "engine/ir/layout.h"
#include "engine/lower/loop_ir.h"
#include "engine/lower/pieces.h"
#include "engine/target/target.h"

#include <map>

// What the two halves of lowering share: nest.cpp for the loops that hold other stages or run in
// parallel, and tile.cpp for the loops inside them.
namespace hone::loop {

/// Code that is repeated more often than this gets no further copies for borders.
inline constexpr Int mostCopiesForBorders = 24;

/// The state of one kernel's lowering.
struct Context {
    const Program& program;
    const Target& target;
    Kernel kernel;
    /// The layout of each stage's buffer where lowering now stands.
    std::vector<std::optional<Layout>> layouts;
    /// How many times the code now being lowered is repeated for borders and tails.
    Int copies = 1;
    std::vector<Int> pointsEmitted = std::vector<Int>(program.size()); ///< By stage.
    Int operationsEmitted = 0;
    /// By stage, once a loop has asked: the conditions whose borders may get code of their own.
    std::map<int, std::vector<Index>> borderConditions;

    [[nodiscard]] int newVariable(Interval range);
    /// Counts one statement, and throws Error if the code has grown too large to compile.
    void countPoint(int stage);
};

/// Emits the body of a loop for one iteration, whose box is given.
using BodyEmitter = std::function<void(const Box&, Block&)>;

/// The pieces of `loop`. Borders are only set apart while that keeps the code small.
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

} // namespace hone::loop
