#pragma once
#include "engine/library/picture/drawing.h"

class QFont;
class QPainter;

namespace hone::gui {

/// The size of a drawing's text where the window's is `font`.
[[nodiscard]] picture::Lettering letteringOf(const QFont& font);

/// In the theme's colours, with text a little smaller than the painter's.
void paintDrawing(QPainter& painter, const picture::Drawing& drawing);

} // namespace hone::gui
