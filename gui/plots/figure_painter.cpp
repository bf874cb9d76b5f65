#include "gui/plots/figure_painter.h"

#include "gui/theme.h"

#include <QPainter>

#include <array>
#include <ranges>

namespace hone::gui {
namespace {

constexpr int headingMargin = 10;
constexpr int keyWidth = 24;
constexpr int shadeLevels = 16;

/// A faster trial has more contrast, so that the order shows without hues too.
QColor speedColour(float shade, bool dark) {
    constexpr std::array<QRgb, 4> onLight{0xe3c565, 0x5fb88a, 0x2384b4, 0x25277f};
    constexpr std::array<QRgb, 4> onDark{0x5d5496, 0x2f8fb0, 0x4cc486, 0xf8ea5a};
    const auto& stops = dark ? onDark : onLight;
    const float place = std::clamp(shade, 0.0F, 1.0F) * 3;
    const int below = std::min(static_cast<int>(place), 2);
    return blend(stops.at(below), stops.at(below + 1), place - static_cast<float>(below));
}

double diameterOf(const Series& series, float shade) {
    const double size = series.size > 0 ? series.size : 7;
    return series.ink == Ink::Speed ? size * (0.5 + 0.6 * shade) : size;
}

void paintShape(QPainter& painter, Shape shape, QPointF at, double diameter, const QColor& ink) {
    const double r = diameter / 2;
    const bool outlined =
        shape == Shape::Cross || shape == Shape::Ring || shape == Shape::OpenDiamond;
    painter.setPen(outlined ? QPen(ink, 1.6) : QPen(Qt::NoPen));
    painter.setBrush(outlined ? QBrush() : QBrush(ink));
    switch (shape) {
    case Shape::Disc:
    case Shape::Ring:
        return painter.drawEllipse(at, r, r);
    case Shape::Cross:
        painter.drawLine(at + QPointF(-r, -r), at + QPointF(r, r));
        return painter.drawLine(at + QPointF(-r, r), at + QPointF(r, -r));
    case Shape::Diamond:
    case Shape::OpenDiamond:
        return painter.drawPolygon(QPolygonF({{-r, 0}, {0, -r}, {r, 0}, {0, r}}).translated(at));
    case Shape::Triangle:
        return painter.drawPolygon(QPolygonF({{-r, r}, {0, -r}, {r, r}}).translated(at));
    case Shape::Square:
        return painter.drawRect(QRectF(at - QPointF(r, r), at + QPointF(r, r)));
    }
}

QPixmap stampOf(Shape shape, double diameter, const QColor& ink, double pixelRatio) {
    const int side = static_cast<int>(std::ceil((diameter + 2) * pixelRatio));
    QPixmap stamp(side, side);
    stamp.setDevicePixelRatio(pixelRatio);
    stamp.fill(Qt::transparent);
    QPainter painter(&stamp);
    painter.setRenderHint(QPainter::Antialiasing);
    paintShape(painter, shape, QPointF(side, side) / (2 * pixelRatio), diameter, ink);
    return stamp;
}

struct PlacedDot {
    QPointF pixel;
    float shade;
};

/// The topmost dot in each cell of a grid, which is coarser where there are many. Topmost first.
std::vector<PlacedDot> distinctDots(const Series& series, const Projection& projection) {
    const QRectF area = projection.area.adjusted(-1, -1, 1, 1);
    const double cell = series.marks.size() > 5000 ? 4 : 1.5;
    const auto columns = static_cast<std::size_t>(area.width() / cell) + 1;
    std::vector<char> taken(columns * (static_cast<std::size_t>(area.height() / cell) + 1));
    std::vector<PlacedDot> dots;
    for (const Mark& mark : std::views::reverse(series.marks)) {
        const QPointF pixel = projection.start(mark);
        const double x = pixel.x() - area.left();
        const double y = pixel.y() - area.top();
        if (!(x >= 0 && x < area.width() && y >= 0 && y < area.height()))
            continue;
        char& slot = taken[static_cast<std::size_t>(y / cell) * columns +
                           static_cast<std::size_t>(x / cell)];
        if (!std::exchange(slot, 1))
            dots.push_back({pixel, mark.shade});
    }
    return dots;
}

QFont boldened(QFont font) {
    font.setBold(true);
    return font;
}

/// The title, the caption and then the legend's entries, flowing over as many lines as they need.
struct HeadingItem {
    QString text;
    bool bold = false;
    const Series* series = nullptr;
    QRectF place{};
};

std::vector<HeadingItem> layOutHeading(const Figure& figure, const QFont& font, int width) {
    std::vector<HeadingItem> items{{figure.title, true}, {figure.caption}};
    for (const Series& series : figure.series)
        if (!series.marks.empty())
            items.push_back({series.name, false, &series});
    std::erase_if(items, [](const HeadingItem& item) { return item.text.isEmpty(); });
    const double line = QFontMetricsF(font).height() + 3;
    QPointF cursor(headingMargin, 6);
    for (HeadingItem& item : items) {
        const QFontMetricsF metrics(item.bold ? boldened(font) : font);
        const double key = item.series ? keyWidth + 5 : 0;
        item.text = metrics.elidedText(item.text, Qt::ElideRight, width - 2 * headingMargin - key);
        const double length = key + metrics.horizontalAdvance(item.text) + 1;
        if (cursor.x() > headingMargin && cursor.x() + length > width - headingMargin)
            cursor = {headingMargin, cursor.y() + line};
        item.place = {cursor, QSizeF(length, line)};
        cursor.rx() += length + 14;
    }
    return items;
}

} // namespace

QColor colourOf(Ink ink, int variant, float shade) {
    const Colours& all = colours();
    if (ink == Ink::Speed)
        return speedColour(shade, theme().isDark());
    if (ink == Ink::OnSpeed)
        return qGray(speedColour(shade, theme().isDark()).rgb()) > 118 ? Qt::black : Qt::white;
    if (ink == Ink::Run)
        return all.series.at(variant % all.series.size());
    // In the order of Ink.
    const std::array fixed{all.accent,
                           all.best,
                           all.good,
                           all.bad,
                           all.text,
                           all.muted,
                           blend(all.base, all.text, 0.22F)};
    return fixed.at(static_cast<std::size_t>(ink));
}

FigurePainter::FigurePainter(QPainter& painter, bool vectors)
    : m_painter(painter), m_vectors(vectors) {
    painter.setRenderHint(QPainter::Antialiasing);
}

QColor FigurePainter::colour(const Series& series, float shade) const {
    return faded(colourOf(series.ink, series.variant, shade), series.opacity);
}

QPen FigurePainter::pen(const Series& series, float shade) const {
    constexpr std::array styles{Qt::SolidLine, Qt::DashLine, Qt::DotLine, Qt::DashDotLine};
    QPen line(colour(series, shade), series.size > 0 ? series.size : 1.5,
              styles.at(static_cast<std::size_t>(series.dash)), Qt::FlatCap, Qt::RoundJoin);
    // Qt draws a line of one device pixel many times faster than any other.
    if (line.widthF() < 1 && !m_vectors)
        line.setWidth(0);
    return line;
}

void FigurePainter::paintSeries(const Figure& figure, const Projection& projection) {
    using Kind = Series::Kind;
    for (const Series& series : figure.series) {
        // A dot on the edge shows whole, unless it is being scrolled out of view.
        const double spill = series.kind == Kind::Dots ? 5 : 1;
        const double rise = figure.y.leastPixelsPerUnit > 0 ? 0 : spill;
        m_painter.setClipRect(projection.area.adjusted(-spill, -rise, spill, rise));
        if (series.kind == Kind::Dots) {
            paintDots(series, projection);
            continue;
        }
        if (series.kind == Kind::Line || series.kind == Kind::Steps) {
            paintLines(series, projection);
            continue;
        }
        for (const Mark& mark : series.marks) {
            if (series.kind == Kind::Boxes) {
                m_painter.fillRect(projection.box(mark) & projection.area,
                                   colour(series, mark.shade));
            } else if (series.kind == Kind::Segments) {
                m_painter.setPen(pen(series, mark.shade));
                m_painter.drawLine(projection.start(mark), projection.end(mark));
            } else if (series.kind == Kind::Labels) {
                paintLabel(series, mark, projection);
            } else {
                paintRule(series, mark, projection);
            }
        }
    }
    for (const RuleText& rule : std::exchange(m_ruleTexts, {}))
        paintText(rule.text, rule.place, rule.ink, true);
}

void FigurePainter::paintDots(const Series& series, const Projection& projection) {
    const double pixelRatio = m_painter.deviceTransform().m11();
    std::array<QPixmap, shadeLevels + 1> stamps;
    const std::vector<PlacedDot> dots = distinctDots(series, projection);
    for (const auto& [pixel, shade] : std::views::reverse(dots)) {
        if (m_vectors || dots.size() < 50) {
            paintShape(m_painter, series.shape, pixel, diameterOf(series, shade),
                       colour(series, shade));
            continue;
        }
        QPixmap& stamp = stamps.at(std::lround(std::clamp(shade, 0.0F, 1.0F) * shadeLevels));
        if (stamp.isNull())
            stamp =
                stampOf(series.shape, diameterOf(series, shade), colour(series, shade), pixelRatio);
        const double half = stamp.width() / (2 * pixelRatio);
        m_painter.drawPixmap(pixel - QPointF(half, half), stamp);
    }
}

void FigurePainter::paintLines(const Series& series, const Projection& projection) {
    const bool steps = series.kind == Series::Kind::Steps;
    QPolygonF line;
    for (std::size_t index = 0; index < series.marks.size(); ++index) {
        const Mark& mark = series.marks[index];
        const QPointF pixel = projection.start(mark);
        if (steps && !line.empty())
            line << QPointF(pixel.x(), line.back().y());
        // What lies wholly left or right of the area needs only its last or first point.
        const auto bothBeyond = [&](double edge, int side) {
            return !line.empty() && side * (pixel.x() - edge) > 0 &&
                   side * (line.back().x() - edge) > 0;
        };
        if (line.size() <= 2 && bothBeyond(projection.area.left(), -1) &&
            line.front().x() < projection.area.left())
            line.clear();
        if (!bothBeyond(projection.area.right(), 1))
            line << pixel;
        if (index + 1 == series.marks.size() || (!steps && series.marks[index + 1].id != mark.id)) {
            m_painter.setPen(pen(series, mark.shade));
            m_painter.drawPolyline(std::exchange(line, {}));
        }
    }
}

void FigurePainter::paintRule(const Series& series, const Mark& mark,
                              const Projection& projection) {
    const QRectF& area = projection.area;
    const double y = projection.y(mark.y);
    const bool above = y < area.top() - 1;
    const bool below = y > area.bottom() + 1;
    m_painter.setPen(pen(series));
    if (!above && !below)
        m_painter.drawLine(QPointF(area.right(), y), QPointF(area.left(), y));
    if (mark.text.isEmpty())
        return;
    const QString text = (above ? "↑ " : below ? "↓ " : "") + mark.text;
    QRectF place({}, m_painter.fontMetrics().size(0, text) + QSize(8, 0));
    const bool under = series.alignment.testFlag(Qt::AlignBottom)
                           ? y + place.height() < area.bottom()
                           : y - place.height() < area.top();
    const double top = under ? y + 1 : y - 1 - place.height();
    place.moveTopRight(
        {area.right() - 2, std::max(area.top(), std::min(top, area.bottom() - place.height()))});
    const auto covers = [&](const RuleText& other) { return other.place.intersects(place); };
    while (std::ranges::any_of(m_ruleTexts, covers)) {
        place.translate(-12, 0);
        if (place.left() < area.left())
            place.moveTopRight({area.right() - 2,
                                place.top() + (y < area.center().y() ? 1 : -1) * place.height()});
    }
    m_ruleTexts.push_back({text, place, colourOf(series.ink, series.variant)});
}

void FigurePainter::paintLabel(const Series& series, const Mark& mark,
                               const Projection& projection) {
    const QRectF& area = projection.area;
    const QPointF at = projection.start(mark);
    if (!area.adjusted(-1, -1, 1, 1).contains(at))
        return;
    QRectF place({}, m_painter.fontMetrics().size(0, mark.text) + QSize(6, 0));
    const auto side = [&](Qt::Alignment more, Qt::Alignment less) {
        return (series.alignment & more ? 1 : 0) - (series.alignment & less ? 1 : 0);
    };
    place.moveCenter(at + QPointF(side(Qt::AlignRight, Qt::AlignLeft) * (place.width() / 2 + 3),
                                  side(Qt::AlignBottom, Qt::AlignTop) * (place.height() / 2 + 3)));
    place.moveLeft(std::max(area.left(), std::min(place.left(), area.right() - place.width())));
    place.moveTop(std::max(area.top(), std::min(place.top(), area.bottom() - place.height())));
    paintText(mark.text, place, colour(series, mark.shade), series.backed);
}

void FigurePainter::paintText(const QString& text, QRectF place, const QColor& ink, bool backed) {
    if (backed) {
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(faded(colours().base, 0.82F));
        m_painter.drawRoundedRect(place.adjusted(0, 1, 0, -1), 3, 3);
    }
    m_painter.setPen(ink);
    m_painter.drawText(place, Qt::AlignCenter | Qt::TextDontClip, text);
}

void FigurePainter::paintCurrent(const Figure& figure, const Projection& projection, qint64 id) {
    std::vector<std::pair<QPointF, double>> rings;
    for (const Series& series : figure.series) {
        m_painter.setBrush(Qt::NoBrush);
        m_painter.setPen(QPen(colours().current, series.kind == Series::Kind::Line ? 2.2 : 1.6));
        QPolygonF line;
        for (const Mark& mark : series.marks) {
            if (mark.id != id)
                continue;
            if (series.kind == Series::Kind::Dots) {
                const QPointF at = projection.start(mark);
                // Dots that cover each other share the ring of the topmost.
                std::erase_if(rings, [&](const auto& ring) {
                    return (ring.first - at).manhattanLength() < ring.second;
                });
                rings.emplace_back(at, diameterOf(series, mark.shade) / 2 + 3);
            } else if (series.kind == Series::Kind::Boxes) {
                m_painter.drawRect(projection.box(mark));
            } else if (series.kind == Series::Kind::Line) {
                line << projection.start(mark);
            }
        }
        m_painter.drawPolyline(line);
        // Repaints the labels, since the highlighted line runs through them.
        if (series.kind == Series::Kind::Labels && series.backed)
            for (const Mark& mark : series.marks)
                paintLabel(series, mark, projection);
    }
    m_painter.setBrush(Qt::NoBrush);
    m_painter.setPen(QPen(colours().current, 1.6));
    for (const auto& [place, radius] : rings)
        m_painter.drawEllipse(place, radius, radius);
}

int FigurePainter::headingHeight(const Figure& figure, const QFont& font, int width) {
    const std::vector<HeadingItem> items = layOutHeading(figure, font, width);
    return (items.empty() ? 0 : qRound(items.back().place.bottom())) + 8;
}

void FigurePainter::paintHeading(const Figure& figure, int width) {
    const QFont font = m_painter.font();
    for (const HeadingItem& item : layOutHeading(figure, font, width)) {
        if (item.series)
            paintKey(*item.series, {item.place.topLeft(), QSizeF(keyWidth, item.place.height())});
        m_painter.setFont(item.bold ? boldened(font) : font);
        m_painter.setPen(colourOf(item.bold ? Ink::Text : Ink::Muted));
        m_painter.drawText(item.place.adjusted(item.series ? keyWidth + 5 : 0, 0, 0, 0),
                           Qt::AlignVCenter | Qt::TextDontClip | Qt::TextSingleLine, item.text);
    }
    m_painter.setFont(font);
}

void FigurePainter::paintKey(const Series& series, QRectF place) {
    const QPointF middle = place.center();
    if (series.ink == Ink::Speed) {
        for (const float shade : {0.0F, 0.5F, 1.0F})
            paintShape(m_painter, Shape::Disc, {place.left() + 2 + 18 * shade, middle.y()},
                       4 + 4 * shade, colourOf(Ink::Speed, 0, shade));
    } else if (series.kind == Series::Kind::Dots) {
        paintShape(m_painter, series.shape, middle + QPointF(6, 0),
                   std::clamp(diameterOf(series, 0), 7.0, 11.0), colour(series));
    } else if (series.kind == Series::Kind::Boxes) {
        m_painter.fillRect(QRectF(middle - QPointF(4, 5), QSizeF(16, 10)), colour(series));
    } else {
        QPen line = pen(series);
        line.setWidthF(std::max(line.widthF(), 1.5));
        m_painter.setPen(line);
        m_painter.drawLine(QPointF(place.left(), middle.y()), QPointF(place.right(), middle.y()));
    }
}

} // namespace hone::gui
