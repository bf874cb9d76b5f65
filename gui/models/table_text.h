#pragma once
#include <QAbstractItemModel>

namespace hone::gui {

/// A cell's figure without unit or rounding, and a heading that names the unit. Cells and headings
/// that lack it are copied as they are shown.
inline constexpr int rawRole = Qt::UserRole;

/// The headings and these rows of `model`.
[[nodiscard]] QString csvOf(const QAbstractItemModel& model, const std::vector<int>& rows);

} // namespace hone::gui
