#pragma once
#include <QComboBox>

namespace hone::gui {

/// Lists `items`, and chooses `wanted` or else the first. While they stay, so does an open list.
inline void offerItems(QComboBox& box, const QStringList& items, const QString& wanted) {
    QStringList listed;
    for (int row = 0; row < box.count(); ++row)
        listed << box.itemText(row);
    if (listed != items) {
        box.clear();
        box.addItems(items);
    }
    if (const int row = std::max(0, box.findText(wanted)); row != box.currentIndex())
        box.setCurrentIndex(row);
    box.setEnabled(!items.isEmpty());
}

} // namespace hone::gui
