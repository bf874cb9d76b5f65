#pragma once
#include "engine/schedule/trace.h"
#include "engine/target/target.h"

#include <map>
#include <random>
#include <set>

namespace hone {

/// Rises whenever the same trace may lower to other code, so that stored winners are checked again.
inline constexpr int generatorVersion = 5;

/// The decisions that some knobs are held to, by knob name. One decision freezes a knob.
using Pins = std::map<std::string, std::set<std::string>>;

/// Wishes for some knobs, by knob name. Wishes for knobs that a walk never meets are ignored.
struct Assignment {
    Pins pinned;
    std::map<std::string, Decision> preferred;
    bool evenDraws = false; ///< A random walk favours no decision.
};

/// Walks the space of `workload` on `target`. Among its pinned decisions, or all if it has none,
/// each knob takes the one named or nearest to its preferred decision, else the formula's best;
/// with `random`, that last case draws instead, favouring promising decisions. Which knobs come
/// later, and what they offer, depends on earlier decisions. Throws Error if a knob offers none of
/// its pinned decisions.
[[nodiscard]] Trace complete(const Program& workload, const Target& target,
                             const Assignment& assignment = {}, std::mt19937_64* random = nullptr);

/// Prefers every decision of `trace`.
[[nodiscard]] Assignment assignmentOf(const Trace& trace);

/// How unlike two decisions of one knob are; 0 for equal coordinates.
[[nodiscard]] double distance(const Decision& a, const Decision& b);

/// One fixed, simple schedule that suits any workload: each stage whole, vectorised and parallel,
/// with no algebraic rewrite. It computes the reference outputs. On a GPU: one thread an element.
[[nodiscard]] Trace plainTrace(const Program& workload, const Target& target);

} // namespace hone
