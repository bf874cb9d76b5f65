#include "gui/plots/drawing_painter.h"

#include "gui/text.h"
#include "gui/theme.h"

#include <QPainter>

#include <cmath>

namespace hone::gui {
namespace {

QFont drawingFont(QFont font) {
    font.setPointSizeF(0.9 * QFontInfo(font).pointSizeF());
    return font;
}

QColor colourOfInk(picture::Ink ink, double opacity) {
    const Colours& all = colours();
    const std::array inks{all.text,      all.muted,     all.border,    all.base,
                          all.accent,    all.series[0], all.series[1], all.series[2],
                          all.series[3], all.series[4], all.best,      all.bad};
    return faded(inks.at(static_cast<std::size_t>(ink)), static_cast<float>(opacity));
}

/// The middle of the pixel, where a thin line is sharp.
QPointF sharp(double x, double y) {
    return {std::floor(x) + 0.5, std::floor(y) + 0.5};
}

} // namespace

picture::Lettering letteringOf(const QFont& font) {
    const QFontMetricsF metrics(drawingFont(font));
    const QString sample = "B_packed 256×128, fits L2";
    return {metrics.height() + 1,
            1.04 * metrics.horizontalAdvance(sample) / static_cast<double>(sample.size())};
}

void paintDrawing(QPainter& painter, const picture::Drawing& drawing) {
    painter.setRenderHint(QPainter::Antialiasing);
    QFont font = drawingFont(painter.font());
    for (const picture::Shape& shape : drawing.shapes) {
        const auto& [x, y, width, height] = shape.rect;
        QPen pen(colourOfInk(shape.ink, shape.opacity), shape.stroke,
                 shape.dashed ? Qt::DotLine : Qt::SolidLine, Qt::FlatCap);
        painter.setPen(shape.stroke > 0 ? pen : QPen(Qt::NoPen));
        if (!shape.points.empty()) {
            QPolygonF line;
            for (const picture::Point& point : shape.points)
                line << sharp(point.x, point.y);
            painter.drawPolyline(line);
        } else if (!shape.text.empty()) {
            constexpr std::array aligns{Qt::AlignLeft, Qt::AlignHCenter, Qt::AlignRight};
            font.setBold(shape.bold);
            painter.setFont(font);
            painter.setPen(pen.color());
            // The layout only estimates widths, so text may reach a little into the gap after it.
            const int reach =
                static_cast<int>(width) + painter.fontMetrics().averageCharWidth() * 2;
            painter.drawText(
                QRectF(x, y, width, height),
                aligns.at(static_cast<std::size_t>(shape.align)) | Qt::AlignVCenter |
                    Qt::TextDontClip,
                painter.fontMetrics().elidedText(qt(shape.text), Qt::ElideRight, reach));
        } else {
            painter.setBrush(colourOfInk(shape.ink, shape.fill));
            painter.drawRoundedRect(QRectF(sharp(x, y), sharp(x + width, y + height)), shape.radius,
                                    shape.radius);
        }
    }
}

} // namespace hone::gui
