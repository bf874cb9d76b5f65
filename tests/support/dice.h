#pragma once
#include "engine/ir/index.h"

#include <random>

namespace hone::test {

/// Seeded draws that do not depend on a standard library's distributions.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : m_engine(seed) {}

    /// Both ends are included.
    Int between(Int lowest, Int highest) {
        return lowest + static_cast<Int>(m_engine() % (highest - lowest + 1));
    }
    int below(int count) { return static_cast<int>(between(0, count - 1)); }
    bool percent(int chance) { return below(100) < chance; }

    template <typename Item>
    Item pick(const std::vector<Item>& items) {
        return items[below(countOf(items))];
    }
    template <typename Item>
    void shuffle(std::vector<Item>& items) {
        for (int last = countOf(items) - 1; last > 0; --last)
            std::swap(items[last], items[below(last + 1)]);
    }

    std::mt19937_64& engine() { return m_engine; }

private:
    std::mt19937_64 m_engine;
};

} // namespace hone::test
