#pragma once
#include "gui/plots/figure.h"

#include <QRectF>

#include <algorithm>
#include <cmath>

namespace hone::gui {

/// From one axis's values to pixels.
class Scale {
public:
    Scale(PlotRange range, bool logarithmic, double lowPixel, double highPixel)
        : m_logarithmic(logarithmic), m_low(warp(range.low)), m_lowPixel(lowPixel),
          m_slope((highPixel - lowPixel) / (warp(range.high) - m_low)) {}

    /// Bounded, because painting takes time even for what is far out of sight.
    double operator()(double value) const {
        return std::clamp(m_lowPixel + (warp(value) - m_low) * m_slope, -3e4, 3e4);
    }

private:
    [[nodiscard]] double warp(double value) const {
        return m_logarithmic ? std::log(std::max(value, 1e-300)) : value;
    }

    bool m_logarithmic;
    double m_low;
    double m_lowPixel;
    double m_slope;
};

/// Where a figure's marks fall on the screen. An infinite y lies just inside that edge of the area.
struct Projection {
    QRectF area;
    Scale x;
    Scale y;

    [[nodiscard]] QPointF start(const Mark& mark) const {
        constexpr double inset = 6;
        const double level = y(mark.y);
        return {x(mark.x), std::isinf(mark.y)
                               ? std::clamp(level, area.top() + inset, area.bottom() - inset)
                               : level};
    }
    [[nodiscard]] QPointF end(const Mark& mark) const { return {x(mark.toX), y(mark.toY)}; }
    [[nodiscard]] QRectF box(const Mark& mark) const {
        return QRectF(QPointF(x(mark.x), y(mark.y)), end(mark)).normalized();
    }
};

/// The mark at or near `pixel` that has an id or a tool tip, or null. Dots come before the rest.
[[nodiscard]] const Mark* markAt(const Figure& figure, const Projection& projection, QPointF pixel);

/// The middle of the topmost visible mark with `id`.
[[nodiscard]] std::optional<QPointF> pixelOfId(const Figure& figure, const Projection& projection,
                                               qint64 id);

} // namespace hone::gui
