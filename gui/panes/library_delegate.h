#pragma once
#include <QStyledItemDelegate>

namespace hone::gui {

/// Draws an item of a LibraryModel: its title, marks and result, above a line of details.
class LibraryDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& index) const override;
};

} // namespace hone::gui
