#pragma once
#include "engine/ir/program.h"

#include <variant>

// The loop IR: loops with constant bounds over flat buffers, with vectors and registers explicit.
// Values are Exprs, in which
//  - a Read's `source` is a pointer parameter of its function, its one index an offset in elements,
//    and its operand, if any, the condition under which memory is touched (else `outside`);
//  - an Accumulator's `source` is a register of its function;
//  - variable `laneVariable` is the lane, so that an offset says by itself whether a load is a
//    broadcast, contiguous, strided or a gather.
namespace hone::loop {

inline constexpr int laneVariable = 0;

/// A value has `width` lanes. Only the first `active` of them touch memory.
struct Lanes {
    int width = 1;
    int active = 1;
    bool operator==(const Lanes&) const = default;
};

struct Statement;
using Block = std::vector<Statement>;

struct For {
    int variable = 0;
    Interval range;
    bool parallel = false;
    Block body;
    bool operator==(const For&) const = default;
};

/// Runs `body` with `variable` set to `value`, if that lies in `range`.
struct Case {
    int variable = 0;
    Index value;
    Interval range;
    Block body;
    bool operator==(const Case&) const = default;
};

struct If {
    Expr condition;
    Block body;
    bool operator==(const If&) const = default;
};

/// With `fold`, all lanes of `value` are reduced to a scalar.
struct Assign {
    int target = 0;
    Expr value;
    Lanes lanes;
    Reduction fold = Reduction::None;
    bool operator==(const Assign&) const = default;
};

/// `place` is a Read. Without a `value`, it is only fetched into the cache.
struct Store {
    Expr place;
    Expr value;
    Lanes lanes;
    bool operator==(const Store&) const = default;
};

struct Pointer {
    int stage = 0;
    Index offset;
    bool operator==(const Pointer&) const = default;
};

/// Runs `body` unless the element at `flag` is zero.
struct Flagged {
    Pointer flag;
    Block body;
    bool operator==(const Flagged&) const = default;
};

struct Call {
    int function = 0;
    std::vector<Pointer> pointers;
    std::vector<int> variables; ///< The values of the function's variables 1, 2, ...
    bool operator==(const Call&) const = default;
};

struct Statement {
    std::variant<For, Case, Flagged, If, Assign, Store, Call> node;
    bool operator==(const Statement&) const = default;
};

/// The innermost loops of one stage. It calls nothing, and no element that it writes is reached
/// through two of its pointers.
struct Function {
    ScalarType type = ScalarType::F32;
    int pointerCount = 0;
    int variableCount = 0; ///< Those that are passed; its loops' variables follow them.
    std::vector<Interval> ranges;
    Block body;
    bool operator==(const Function&) const = default;
};

struct Buffer {
    enum class Home : std::uint8_t { None, Caller, Table, Persistent, Scratch, ThreadScratch };
    Home home = Home::None;
    Int bytes = 0;
    Int position = 0; ///< Among the caller's tensors, or in bytes from the start of its home.
};

/// `prepare` and `compute` hold only For, Case, Flagged and Call.
struct Kernel {
    Program program;             ///< The schedule, and after it the stages of its guards.
    std::vector<Buffer> buffers; ///< By stage.
    std::vector<Interval> ranges;
    std::vector<Function> functions;
    Block prepare;
    Block compute;
    Int persistentBytes = 0;
    Int sharedScratchBytes = 0;
    Int threadScratchBytes = 0; ///< Each thread's part; they follow the shared part.
};

/// The statements nested in `statement`, if its kind has any.
[[nodiscard]] const Block* bodyOf(const Statement& statement);

/// Calls `visit` on every statement, outer ones first.
void forEachStatement(const Block& block, const std::function<void(const Statement&)>& visit);

/// For people to read.
[[nodiscard]] std::string toText(const Kernel& kernel);

} // namespace hone::loop
