#include "engine/ir/exact_bounds.h"

#include "engine/ir/size.h"

#include <algorithm>
#include <numeric>

namespace hone {
namespace {

/// A step of `variable` that changes `index` by the same amount from any starting point, or 0 if
/// none is found up to `limit`.
Int periodOf(const Index& index, int variable, Int limit) {
    Int period = 1;
    for (const auto& [atom, coefficient] : index.terms()) {
        if (atom.kind == Atom::Kind::Variable || !atom.uses(variable))
            continue;
        if (atom.kind == Atom::Kind::Min || atom.kind == Atom::Kind::Max)
            return 0;
        const Int inner = periodOf(atom.operand(), variable, limit / atom.number) * atom.number;
        if (inner == 0 || inner / std::gcd(period, inner) > limit / period)
            return 0;
        period = std::lcm(period, inner);
    }
    return period <= limit ? period : 0;
}

/// Branch and bound: halves the variables' ranges until the index is linear in each part.
class Search {
public:
    Search(Ranges ranges, Interval seen, Int& budget)
        : m_box(ranges.begin(), ranges.end()), m_seen(seen), m_budget(budget) {}

    [[nodiscard]] Interval seen() const { return m_seen; }

    /// False once the budget is spent.
    bool explore(const Index& whole) {
        const Index index = simplify(whole, m_box);
        const Interval loose = bounds(index, m_box);
        if (loose.min >= m_seen.min && loose.max <= m_seen.max)
            return true;
        const int variable = widestNonlinear(index);
        if (variable < 0) {
            m_seen = {std::min(m_seen.min, loose.min), std::max(m_seen.max, loose.max)};
            return true;
        }
        // With a period, the extremes lie in the first one and the last.
        const Interval range = m_box[variable];
        const Int period = periodOf(index, variable, range.size() / 2);
        const Int low = period > 0 ? period : range.size() / 2;
        const Int high = period > 0 ? period : range.size() - low;
        m_budget -= termCount(index);
        return m_budget > 0 && explorePart(index, variable, {range.min, range.min + low - 1}) &&
               explorePart(index, variable, {range.max - high + 1, range.max});
    }

private:
    bool explorePart(const Index& index, int variable, Interval part) {
        std::swap(m_box[variable], part);
        const bool finished = explore(index);
        m_box[variable] = part;
        return finished;
    }

    [[nodiscard]] int widestNonlinear(const Index& index) const {
        int widest = -1;
        for (int variable = 0; variable < countOf(m_box); ++variable) {
            if (!index.isLinearIn(variable) &&
                (widest < 0 || m_box[variable].size() > m_box[widest].size()))
                widest = variable;
        }
        return widest;
    }

    std::vector<Interval> m_box;
    Interval m_seen;
    Int& m_budget;
};

} // namespace

std::optional<Interval> exactBounds(const Index& index, Ranges ranges, Int& budget,
                                    std::optional<Interval> known) {
    std::vector<Int> corner;
    for (const Interval& range : ranges)
        corner.push_back(range.min);
    const Int first = evaluate(index, corner);
    Search search(ranges, known.value_or(Interval{first, first}), budget);
    return search.explore(index) ? std::optional(search.seen()) : std::nullopt;
}

} // namespace hone
