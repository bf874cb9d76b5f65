#pragma once
#include "gui/state/workbench.h"
#include "gui/tables/row_model.h"

namespace hone::gui {

/// The failed trials that have one cause.
struct Problem {
    TrialEntry first;
    int count = 0;
    std::vector<int> codes; ///< By knob, the decision that all its trials have, or absent.
};

/// The failed trials of the current run, a row for each cause, in order of appearance. Messages
/// that differ only in their numbers have one cause.
class ProblemsModel final : public RowModel<Problem> {
public:
    enum Column : std::uint8_t { Count, Status, Cause, Shared, ColumnCount };

    explicit ProblemsModel(Workbench& workbench);

    /// The first trial with this row's cause.
    [[nodiscard]] RecordId trialAt(int row) const { return m_rows.at(row).first.id; }

private:
    [[nodiscard]] QVariant cell(const Problem& problem, int column, int role) const override;

    void add(int first);
    [[nodiscard]] QString sharedText(const Problem& problem, bool explained = false) const;

    Workbench& m_workbench;
    std::unordered_map<std::string, int> m_rowByCause;
};

} // namespace hone::gui
