#pragma once
#include "engine/space/search_space.h"

namespace hone {

/// A trace without its programs and options, small enough to keep by the thousand.
struct Point {
    struct Setting {
        std::string knob;
        Decision decision;
        /// One of its stage's first knobs with several options, which shape the later knobs.
        bool early = false;
        bool departs = false; ///< Whether it differs from the knob's default, its first option.
    };
    std::vector<Setting> settings;
    std::string key; ///< The `stepsKey` of the decisions.

    explicit Point(std::span<const Trace::Entry> decisions);

    /// An assignment that prefers every decision.
    [[nodiscard]] Assignment preferences() const;
    /// Prefers only the non-default decisions, so that the rules adapt the rest to any change.
    [[nodiscard]] Assignment departures() const;
    /// The decision for `knob`, or null.
    [[nodiscard]] const Decision* find(const std::string& knob) const;
    /// A key that is equal for points whose first two early decisions agree.
    [[nodiscard]] std::string family() const;
};

/// "C" for "C.block.k".
[[nodiscard]] std::string_view stageOfKnob(std::string_view knob);
/// "block" for "C.block.k".
[[nodiscard]] std::string_view kindOfKnob(std::string_view knob);

/// The trace with the steps of `point`, even if its knobs have other names. Failing that, the trace
/// nearest to its decisions.
[[nodiscard]] std::optional<Trace> walkTo(const SearchSpace& space, const Point& point);

/// A number below `count`, the same with every standard library.
[[nodiscard]] inline std::size_t draw(std::mt19937_64& random, std::size_t count) {
    return random() % count;
}

/// A number below `count`, biased towards 0.
[[nodiscard]] inline std::size_t drawLow(std::mt19937_64& random, std::size_t count) {
    return draw(random, draw(random, count) + 1);
}

/// Walks with `preferences`, after changing up to `changes` random decisions of `trace`.
[[nodiscard]] std::optional<Trace> mutate(const SearchSpace& space, const Trace& trace,
                                          Assignment preferences, int changes,
                                          std::mt19937_64& random);

/// The walk of `space` with the steps of `trace`, whose knobs then have all their decisions.
/// Nothing for a schedule that only a hand can write.
[[nodiscard]] std::optional<Trace> sameWalk(const SearchSpace& space, const Trace& trace);

} // namespace hone
