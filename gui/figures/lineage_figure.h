#pragma once
#include "engine/library/lineage.h"
#include "gui/figures/speed.h"
#include "gui/tables/row_model.h"

namespace hone::gui {

/// The speed of each ancestor in turn. Ids are trials.
[[nodiscard]] Figure lineageFigure(std::span<const LineageStep> steps, const Speedometer& speed);

/// A row for each step of a lineage.
class LineageModel final : public RowModel<LineageStep> {
public:
    enum Column : std::uint8_t { Trial, Speed, Gain, Changes };

    LineageModel();
    /// Does nothing if the trials are as they were.
    void show(const std::vector<LineageStep>& steps, const Speedometer& speed);

private:
    [[nodiscard]] QVariant cell(const LineageStep& step, int column, int role) const override;

    Speedometer m_speed;
};

} // namespace hone::gui
