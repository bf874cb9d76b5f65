#pragma once
#include "engine/ir/linked_listing.h"
#include "engine/ir/program.h"

#include <map>
#include <variant>

// The loop IR, which the builders of both cpu/ and gpu/ produce: loops over flat arrays, with
// vectors and registers explicit. Its values are typed Exprs, in which
//  - a Read's `source` is an array, and its first index an offset in elements. Any further indices
//    are guards: where one is negative, memory is not touched and the value is `outside`;
//    A gather keeps its operands, which give the positions in those indices;
//  - an Accumulator's `source` is a register;
//  - an Intrinsic's `source` is one of those below;
//  - a Call's `source` is the Op that it computes, by one of the kernel's Routines.
namespace hone::loop {

/// In a vector, this variable is the lane. An offset therefore says by itself whether a load is a
/// broadcast, contiguous, strided or a gather.
inline constexpr int laneVariable = 0;

/// Operations that processors have and the workload language does not.
enum class Intrinsic : std::uint8_t {
    Fma,      ///< a * b + c, which the target may fuse and regroup.
    CopySign, ///< The magnitude of a with the sign of b.
    Round,    ///< To the nearest whole number.
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    HighWord,     ///< The leading bits of a float, as many as the resulting integer has.
    WithHighWord, ///< The float a, with those bits replaced by b.
    LowWord,      ///< An i64 that is known to fit, as an i32.
};

[[nodiscard]] Expr intrinsic(Intrinsic which, ScalarType type, std::vector<Expr> operands);
[[nodiscard]] Expr registerOf(int number, ScalarType type);
[[nodiscard]] std::span<const Index> guardsOn(const Expr& read);

/// A value has `width` lanes. Only the first `active` of them touch memory.
struct Lanes {
    int width = 1;
    int active = 1;
    bool operator==(const Lanes&) const = default;
};

struct Statement;
using Block = std::vector<Statement>;

/// Counts from `first` for as long as `variable` is below `end`, which on a CPU is a constant.
struct For {
    int variable = 0;
    Int first = 0;
    Index end;
    Block body;
    bool parallel = false;
    bool operator==(const For&) const = default;
};

/// Runs `body` with `variable` set to `index`, if that lies in `range`.
struct Case {
    int variable = 0;
    Index index;
    Interval range;
    Block body;
    bool operator==(const Case&) const = default;
};

struct If {
    Expr condition;
    Block body;
    bool operator==(const If&) const = default;
};

/// With `fold`, `value` is reduced over the lanes of a vector or the threads of a subgroup.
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

/// Waits until every thread of the workgroup has reached it.
struct Barrier {
    bool operator==(const Barrier&) const = default;
};

/// Runs one of a CPU kernel's tile functions.
struct Call {
    int function = 0;
    std::vector<Expr> pointers; ///< Reads, of which only the addresses are taken.
    std::vector<int> variables; ///< The values of the function's variables 1, 2, ...
    bool operator==(const Call&) const = default;
};

struct Statement {
    std::variant<For, Case, If, Assign, Store, Barrier, Call> node;
    CodePlace origin; ///< Without a tensor. It does not change the code, so equality ignores it.
    bool operator==(const Statement& other) const { return node == other.node; }
};

/// While it lives, the statements that are added to a block come from `origin`, unless they say
/// otherwise.
class OriginScope {
public:
    OriginScope(Block& block, CodePlace origin)
        : m_block(block), m_first(block.size()), m_origin(origin) {}
    OriginScope(const OriginScope&) = delete;
    OriginScope& operator=(const OriginScope&) = delete;
    ~OriginScope();

private:
    Block& m_block;
    std::size_t m_first;
    CodePlace m_origin;
};

/// The definitions of operations that a target lacks, by operation and type. Each is a list of
/// Assigns: the arguments are in the first registers, and the last Assign gives the result.
/// An If may follow, for arguments that are rare and costly. Its body is another such list, from
/// the same arguments, which gives the result where the condition holds.
using Routines = std::map<std::pair<Op, ScalarType>, Block>;

// The traversals take constant and mutable statements alike.

/// The statements nested in `statement`, if its kind has any.
[[nodiscard]] auto* bodyOf(auto& statement) {
    return std::visit(
        [](auto& node) -> decltype(&std::get<If>(statement.node).body) {
            if constexpr (requires { node.body; })
                return &node.body;
            else
                return nullptr;
        },
        statement.node);
}

/// Calls `visit` on every statement of `block`, outer ones first.
void forEachStatement(auto& block, const auto& visit) {
    for (auto& statement : block) {
        visit(statement);
        if (auto* body = bodyOf(statement))
            forEachStatement(*body, visit);
    }
}

/// Calls `visit` on every condition, value, place and pointer in `block`. A value may be empty.
void forEachExpr(auto& block, const auto& visit) {
    const auto visitMembers = [&](auto& node) {
        if constexpr (requires { node.condition; })
            visit(node.condition);
        if constexpr (requires { node.value; })
            visit(node.value);
        if constexpr (requires { node.place; })
            visit(node.place);
        if constexpr (requires { node.pointers; })
            std::ranges::for_each(node.pointers, visit);
    };
    forEachStatement(block, [&](auto& statement) { std::visit(visitMembers, statement.node); });
}

/// What an Assign or a Store computes; empty for any other statement.
[[nodiscard]] Expr valueOf(const Statement& statement);

/// What a listing calls each variable and array, by its number.
struct Names {
    std::function<std::string(int)> variable;
    std::function<std::string(int)> array;
};

/// For people to read: `heading`, and below it the statements of `block`.
[[nodiscard]] LinkedListing toListing(const std::string& heading, const Block& block,
                                      const Names& names);
[[nodiscard]] std::string toText(const Routines& routines);

/// "exp", "divide" and so on.
[[nodiscard]] std::string routineName(Op op);

} // namespace hone::loop
