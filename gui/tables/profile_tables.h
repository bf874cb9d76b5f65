#pragma once
#include "engine/library/profile/profile.h"
#include "gui/figures/facts.h"
#include "gui/tables/row_model.h"

#include <QStyledItemDelegate>

namespace hone::gui {

/// A row about one place of a kernel. Its share is the first column, and `cells` are the others.
struct PlaceRow {
    struct Cell {
        QString text;
        QVariant raw{};
    };
    CodePlace place;
    double share = 0;
    Tint tint; ///< Of the share's bar.
    std::vector<Cell> cells;
    QString toolTip{};
};

struct PlaceTable {
    QList<Heading> headings; ///< With the share's.
    std::vector<PlaceRow> rows;
    bool isCode = false; ///< The second column is.
};

/// The costliest first, for a call that takes `seconds`, or 0 if that is not known.
[[nodiscard]] PlaceTable stageTable(const Profile& profile, double seconds);
/// In the order of the code, with shares of the loop's own time.
[[nodiscard]] PlaceTable instructionTable(const HotLoop& loop);
/// In the order of their launches.
[[nodiscard]] PlaceTable dispatchTable(const Profile& profile);

class PlaceTableModel final : public RowModel<PlaceRow> {
public:
    PlaceTableModel() : RowModel({}) {}
    void setTable(PlaceTable table);
    [[nodiscard]] double largestShare() const { return m_largest; }

private:
    [[nodiscard]] QVariant cell(const PlaceRow& row, int column, int role) const override;

    bool m_isCode = false;
    double m_largest = 0;
};

/// Draws the shares of a PlaceTableModel as bars, of which the largest fills its cell.
class ShareDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;
    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
};

} // namespace hone::gui
