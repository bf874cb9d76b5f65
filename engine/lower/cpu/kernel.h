#pragma once
#include "engine/lower/loop_ir.h"
#include "engine/target/target.h"

// A kernel for a CPU. Its outer loops only choose addresses, and call tile functions, which do the
// arithmetic. In the outer loops an array is a stage; in a function it is a pointer parameter.
namespace hone::loop {

/// The innermost loops of one stage. No element that it writes is reached through two of its
/// pointers.
struct Function {
    ScalarType type = ScalarType::F32; ///< The type whose vectors fill a register.
    int pointerCount = 0;
    int variableCount = 0; ///< The variables that are passed. Those of its loops follow them.
    std::vector<Interval> ranges;
    Block body;
    CodePlace origin;         ///< That of its first call.
    std::vector<int> tensors; ///< The stage that each pointer points into, in its first call.
};

struct Buffer {
    enum class Home : std::uint8_t { None, Caller, Table, Persistent, Scratch, ThreadScratch };
    Home home = Home::None;
    Int bytes = 0;
    Int position = 0; ///< Among the caller's tensors, or in bytes from the start of its home.
};

/// `prepare` and `compute` hold only For, Case, Call, and Ifs that test one element against zero.
struct Kernel {
    Program program; ///< The schedule, and after it those of guards and partial results.
    std::vector<Buffer> buffers; ///< By stage.
    std::vector<Interval> ranges;
    std::vector<Function> functions;
    std::vector<int> scheduledStages; ///< By stage: itself, or the one that it was added for.
    Routines routines;                ///< Empty until the back end has called `expandMath`.
    Block prepare;
    Block compute;
    Int persistentBytes = 0;
    Int sharedScratchBytes = 0;
    Int threadScratchBytes = 0; ///< Each thread's part; they follow the shared part.
};

/// For people to read.
[[nodiscard]] LinkedListing toListing(const Kernel& kernel);

/// Which equal tiles share a function.
enum class Sharing : std::uint8_t {
    All,
    SameOrigin, ///< Those from the same loops and tensors, so that origins hold for every call.
};

} // namespace hone::loop

namespace hone {

/// The loops, buffers and register tiles of a schedule that `checkSchedule` accepts. Shapes are
/// known, so every loop has constant bounds and each partial block gets code of its own.
/// Throws Error if the code would be too large.
[[nodiscard]] loop::Kernel lower(const Program& scheduled, const Target& target,
                                 loop::Sharing sharing = loop::Sharing::All);

} // namespace hone
