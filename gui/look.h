#pragma once
#include <QColor>
#include <QIcon>

class QAction;
class QHeaderView;
class QLabel;
class QPushButton;

namespace hone::gui {

// These read well on light and on dark backgrounds.
inline constexpr QColor accentColour(0x1f, 0x77, 0xc8);
inline constexpr QColor bestColour(0xe0, 0x7b, 0x10);
inline constexpr QColor failureColour(0xd2, 0x3b, 0x3b);

[[nodiscard]] QIcon applicationIcon();

/// `colour` with an opacity from 0 to 1.
[[nodiscard]] QColor faded(QColor colour, float opacity);

/// For secondary text.
[[nodiscard]] QColor mutedColour();

/// A wrapping label that never reads its text as markup, and never widens its pane.
[[nodiscard]] QLabel* plainLabel(const QString& text = {});
/// The same in a colour, or in bold at `scale` times the usual size.
[[nodiscard]] QLabel* colouredLabel(const QColor& colour, const QString& text = {});
[[nodiscard]] QLabel* headingLabel(double scale, const QString& text = {});

/// Shows `text`, or hides the label if there is none.
void setTextOrHide(QLabel* label, const QString& text);

/// Flat, padded headings.
void styleHeader(QHeaderView* header);

/// A button that triggers `action`, and is enabled with it.
[[nodiscard]] QPushButton* buttonFor(QAction* action);

} // namespace hone::gui
