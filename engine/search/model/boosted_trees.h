#pragma once
#include <memory>
#include <span>
#include <vector>

namespace hone {

/// Rows of equal width, one after another. NaN is a missing value.
struct Table {
    std::size_t width = 0;
    std::vector<float> cells;

    void add(std::span<const float> row);
    [[nodiscard]] std::size_t rows() const { return width == 0 ? 0 : cells.size() / width; }
};

/// A regression by XGBoost, on the calling thread alone. It predicts 0 where it has learnt nothing.
class BoostedTrees {
public:
    /// One label and one weight for each row. Expects some rows.
    BoostedTrees(const Table& table, std::span<const float> labels, std::span<const float> weights);

    [[nodiscard]] std::vector<float> predict(const Table& table) const;

private:
    std::shared_ptr<void> m_booster;
};

} // namespace hone
