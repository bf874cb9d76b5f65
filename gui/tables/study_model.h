#pragma once
#include "engine/library/study.h"
#include "gui/tables/row_model.h"

namespace hone::gui {

/// A row for each point of a study: a column for each parameter, and then the rest.
class StudyModel final : public RowModel<StudyPoint> {
public:
    enum Column : std::uint8_t {
        Threads,
        Speed,
        Time,
        Low,
        High,
        Interval,
        OfLimit,
        Untuned,
        OpenBlas,
        Trials,
        Best,
        Machine,
        ColumnCount
    };

    StudyModel() : RowModel({}) {}

    /// The selection survives as long as the number of rows and the parameters stay.
    void show(const std::vector<StudyPoint>& points);
    /// False for a column that is only for CSV, or that is empty or the same in every row.
    [[nodiscard]] bool isWorthShowing(int column) const;

private:
    [[nodiscard]] QVariant cell(const StudyPoint& point, int column, int role) const override;
    [[nodiscard]] int sizeCount() const { return columnCount() - ColumnCount; }
};

} // namespace hone::gui
