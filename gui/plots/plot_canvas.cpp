#include "gui/plots/plot_canvas.h"

#include "engine/support/units.h"
#include "gui/plots/figure_painter.h"
#include "gui/text.h"
#include "gui/theme.h"

namespace hone::gui {
namespace {

using AxisFormat = PlotAxis::Format;

/// Round numbers, or 1, 2 and 5 times the powers of ten on a long logarithmic axis.
class NumberTicker final : public QCPAxisTicker {
public:
    NumberTicker(const PlotAxis& axis, int count)
        : m_format(axis.format), m_logarithmic(axis.logarithmic), m_trials(axis.trials) {
        setTickCount(std::max(count, 2));
        if (!m_trials.empty()) // Puts the ticks at round numbers, where those have no gaps.
            setTickOrigin(static_cast<double>(1 - m_trials.front()));
    }

private:
    double getTickStep(const QCPRange& range) override {
        const double step = QCPAxisTicker::getTickStep(range);
        const bool whole = m_format == AxisFormat::Whole || m_format == AxisFormat::Trials;
        return whole ? std::max(1.0, std::floor(step)) : step;
    }

    QVector<double> createTickVector(double step, const QCPRange& range) override {
        const double decades = m_logarithmic ? std::log10(range.upper / range.lower) : 0;
        if (!(decades > 0.8))
            return QCPAxisTicker::createTickVector(step, range);
        const int stride = static_cast<int>(std::ceil(decades / (tickCount() + 1)));
        QVector<double> ticks;
        for (auto power = static_cast<int>(std::floor(std::log10(range.lower)));
             std::pow(10, power) <= range.upper; power += stride)
            for (const int digit : {1, 2, 5})
                if (digit == 1 || 2 * decades <= tickCount())
                    ticks << digit * std::pow(10, power);
        return ticks;
    }

    QString getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/,
                         int /*precision*/) override {
        if (const qint64 place = std::llround(tick) - 1; m_format == AxisFormat::Trials)
            return place >= 0 && place < std::ssize(m_trials) ? trialName(m_trials[place]) : "";
        if (m_format != AxisFormat::Seconds || tick == 0)
            return QString::number(tick, 'g', 7);
        // Uses the usual unit, with as many digits as a zoomed axis needs.
        const QStringList usual = qt(formatSeconds(std::abs(tick))).split(' ');
        const double factor =
            std::pow(10, std::round(std::log10(usual[0].toDouble() / std::abs(tick))));
        return QString::number(tick * factor, 'g', 6) + ' ' + usual[1];
    }

    AxisFormat m_format;
    bool m_logarithmic;
    std::vector<qint64> m_trials;
};

class PaintedLayer final : public QCPLayerable {
public:
    PaintedLayer(QCustomPlot* plot, const QString& layer, std::function<void(QCPPainter&)> paint)
        : QCPLayerable(plot, layer), m_paint(std::move(paint)) {}

private:
    void applyDefaultAntialiasingHint(QCPPainter* /*painter*/) const override {}
    void draw(QCPPainter* painter) override { m_paint(*painter); }

    std::function<void(QCPPainter&)> m_paint;
};

Scale scaleOf(const QCPAxis& axis) {
    const QCPRange range = axis.range();
    return {{range.lower, range.upper},
            axis.scaleType() == QCPAxis::stLogarithmic,
            axis.coordToPixel(range.lower),
            axis.coordToPixel(range.upper)};
}

bool isZoomable(const PlotAxis& axis) {
    return axis.zoomable && axis.format != AxisFormat::Categories && axis.leastPixelsPerUnit <= 0;
}

/// Returns the width of the longest label.
int labelCategories(QCPAxis& axis, const PlotAxis& wanted, int mostPixels) {
    const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    const QFontMetrics metrics(axis.tickLabelFont());
    int widest = 0;
    for (std::size_t index = 0; index < wanted.categories.size(); ++index) {
        QStringList lines = wanted.categories[index].split('\n');
        for (QString& line : lines) {
            line = metrics.elidedText(line, Qt::ElideMiddle, mostPixels);
            widest = std::max(widest, metrics.horizontalAdvance(line));
        }
        ticker->addTick(wanted.places.empty() ? static_cast<double>(index) : wanted.places[index],
                        lines.join('\n'));
    }
    axis.setTicker(ticker);
    return widest;
}

} // namespace

Plot::Canvas::Canvas(Plot& plot) : m_plot(plot) {
    setFocusPolicy(Qt::NoFocus);
    setAttribute(Qt::WA_NoMousePropagation, false); // An owner may have a use for the wheel.
    setInteractions(QCP::iRangeDrag | QCP::iRangeZoom);
    plotLayout()->setMargins({2, 0, 0, 2});
    new PaintedLayer(this, "main", [this](QCPPainter& painter) { paintFigure(painter); });
    new PaintedLayer(this, "overlay", [this](QCPPainter& painter) { paintOverlay(painter); });
    connect(this, &QCustomPlot::beforeReplot, this, [this] { arrange(); });
    connect(&theme(), &Theme::changed, this, [this] { redraw(); });
    for (QCPAxis* axis : {xAxis, yAxis})
        connect(axis, qOverload<const QCPRange&>(&QCPAxis::rangeChanged), this, [this] {
            if (m_arranging)
                return;
            isZoomed = true;
            emit m_plot.zoomed();
        });
    for (QScrollBar* bar : {across, down}) {
        bar->hide();
        bar->setSingleStep(24);
        connect(bar, &QScrollBar::valueChanged, this, [this] { redraw(); });
    }
    across->setAccessibleName("Scroll the plot across");
    down->setAccessibleName("Scroll the plot down");
}

void Plot::Canvas::redraw() {
    m_stale = true;
    if (isVisible() && !m_arranging)
        replot(rpQueuedReplot);
}

void Plot::Canvas::redrawOverlay() {
    if (isVisible() && !m_stale)
        layer("overlay")->replot();
}

void Plot::Canvas::arrangeIfStale() {
    if (m_stale)
        arrange();
}

Projection Plot::Canvas::projection() {
    arrangeIfStale();
    return {axisRect()->rect(), scaleOf(*xAxis), scaleOf(*yAxis)};
}

QPointF Plot::Canvas::pointAt(QPointF pixel) {
    arrangeIfStale();
    return {xAxis->pixelToCoord(pixel.x()), yAxis->pixelToCoord(pixel.y())};
}

QScrollBar* Plot::Canvas::scroller() const {
    return down->maximum() > 0 ? down : (across->maximum() > 0 ? across : nullptr);
}

void Plot::Canvas::zoomBy(double factor) {
    arrangeIfStale();
    const std::optional<QPointF> pixel = pixelOfId(figure, projection(), current);
    const QPointF centre = pointAt(current != 0 && pixel ? *pixel : axisRect()->center());
    if (isZoomable(figure.x))
        xAxis->scaleRange(factor, centre.x());
    if (isZoomable(figure.y))
        yAxis->scaleRange(factor, centre.y());
    redraw();
}

QFont Plot::Canvas::smallFont() const {
    QFont small = m_plot.font();
    small.setPointSizeF(QFontInfo(small).pointSizeF() * 0.92);
    return small;
}

void Plot::Canvas::arrange() {
    const QScopedValueRollback arranging(m_arranging, true);
    m_stale = false;
    setBufferDevicePixelRatio(devicePixelRatioF());
    setBackground(colours().base);
    selectionRect()->setPen(colourOf(Ink::Accent));
    const int heading = FigurePainter::headingHeight(figure, smallFont(), width());
    axisRect()->setMinimumMargins({10, heading, 18, 8});
    // The first pass finds the room between the axes, on which ticks and scrolling depend.
    for (int pass = 0; pass < 2; ++pass) {
        arrangeAxis(*xAxis, figure.x, *across);
        arrangeAxis(*yAxis, figure.y, *down);
        styleAxis(*yAxis2, figure.right);
        yAxis2->setRangeReversed(figure.y.reversed);
        yAxis2->setRange(yAxis->range());
        updateLayout();
    }
    const Qt::Orientations free = (isZoomable(figure.x) ? Qt::Horizontal : Qt::Orientations()) |
                                  (isZoomable(figure.y) ? Qt::Vertical : Qt::Orientations());
    axisRect()->setRangeDrag(free);
    axisRect()->setRangeZoom(free);
}

void Plot::Canvas::arrangeAxis(QCPAxis& axis, const PlotAxis& wanted, QScrollBar& bar) {
    axis.setScaleType(wanted.logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    axis.setRangeReversed(wanted.reversed);
    if (!isZoomed || !isZoomable(wanted)) {
        PlotRange range = fittedRange(figure, axis.orientation());
        const double scale = figure.placeholder.isEmpty() ? wanted.leastPixelsPerUnit : 0;
        const int room = pixelsAlong(axis);
        bar.setRange(0, std::max(0, qRound((range.high - range.low) * scale) - room));
        bar.setPageStep(room);
        if (bar.maximum() > 0) {
            range.low += bar.value() / scale;
            range.high = range.low + room / scale;
        }
        axis.setRange(range.low, range.high);
    } else {
        bar.setRange(0, 0);
    }
    // Showing a bar resizes this widget, which must not happen while it is painted.
    QMetaObject::invokeMethod(
        &bar, [&bar] { bar.setVisible(bar.maximum() > 0); }, Qt::QueuedConnection);
    styleAxis(axis, wanted);
}

int Plot::Canvas::pixelsAlong(const QCPAxis& axis) const {
    const bool horizontal = axis.orientation() == Qt::Horizontal;
    return std::max(1, horizontal ? axisRect()->width() : axisRect()->height());
}

void Plot::Canvas::styleAxis(QCPAxis& axis, const PlotAxis& wanted) {
    const bool horizontal = axis.orientation() == Qt::Horizontal;
    const bool numeric =
        wanted.format != AxisFormat::Categories && wanted.format != AxisFormat::None;
    const QColor muted = colourOf(Ink::Muted);
    axis.setVisible(figure.placeholder.isEmpty() &&
                    (wanted.format != AxisFormat::None || !wanted.title.isEmpty()));
    axis.setTickLabels(wanted.format != AxisFormat::None);
    axis.setBasePen(numeric ? QPen(colourOf(Ink::Faint)) : QPen(Qt::NoPen));
    axis.setTickPen(Qt::NoPen);
    axis.setSubTicks(false);
    axis.setNumberFormat("g");
    axis.setLabel(wanted.title);
    axis.setLabelFont(smallFont());
    axis.setLabelColor(muted);
    axis.setTickLabelFont(smallFont());
    axis.setTickLabelColor(numeric || &axis == yAxis2 ? muted : colours().text);
    axis.setTickLabelRotation(0);
    axis.setPadding(4);
    axis.grid()->setVisible(numeric && axis.visible());
    axis.grid()->setPen(colours().grid);
    axis.grid()->setZeroLinePen(colours().grid);
    if (numeric) {
        const int count = pixelsAlong(axis) / (horizontal ? 80 : 50);
        return axis.setTicker(QSharedPointer<NumberTicker>::create(wanted, count));
    }
    const int slot = static_cast<int>(pixelsAlong(axis) / axis.range().size()) - 6;
    const int longest = wanted.leastPixelsPerUnit > 0 ? slot : std::max(slot, 130);
    const int widest = labelCategories(axis, wanted, horizontal ? longest : width() * 36 / 100);
    if (!horizontal) {
        // Scrolling brings other labels into view, and must not move the marks sideways.
        updateLayout();
        const QMargins least = axisRect()->minimumMargins();
        axisRect()->setMinimumMargins(
            &axis == yAxis ? QMargins(widest + 12, least.top(), least.right(), 8)
                           : QMargins(least.left(), least.top(), std::max(widest + 12, 18), 8));
    } else if (widest > slot + 2) {
        axis.setTickLabelRotation(-40);
    }
}

void Plot::Canvas::paintFigure(QCPPainter& painter) {
    if (!figure.placeholder.isEmpty()) {
        painter.setFont(m_plot.font());
        painter.setPen(colourOf(Ink::Muted));
        const int margin = std::max(16, (width() - 440) / 2);
        return painter.drawText(rect().adjusted(margin, 0, -margin, 0),
                                Qt::AlignCenter | Qt::TextWordWrap, figure.placeholder);
    }
    painter.setFont(smallFont());
    FigurePainter figures(painter, painter.modes().testFlag(QCPPainter::pmVectorized));
    figures.paintHeading(figure, width());
    figures.paintSeries(figure, projection());
}

void Plot::Canvas::paintOverlay(QCPPainter& painter) {
    const bool exporting = painter.modes().testFlag(QCPPainter::pmNoCaching);
    if (m_plot.hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange) && !exporting) {
        painter.setPen(QPen(colours().accent, 2));
        painter.drawRect(rect().adjusted(1, 1, -1, -1));
    }
    if (current == 0 || !figure.placeholder.isEmpty())
        return;
    painter.setClipRect(axisRect()->rect().adjusted(-4, -4, 4, 4));
    painter.setFont(smallFont());
    FigurePainter(painter, true).paintCurrent(figure, projection(), current);
}

void Plot::Canvas::showEvent(QShowEvent* /*event*/) {
    redraw();
}

void Plot::Canvas::wheelEvent(QWheelEvent* event) {
    if (scroller() && !event->modifiers().testFlag(Qt::ControlModifier))
        QCoreApplication::sendEvent(scroller(), event);
    else if (figure.placeholder.isEmpty() && (isZoomable(figure.x) || isZoomable(figure.y)))
        QCustomPlot::wheelEvent(event);
    else
        event->ignore();
}

void Plot::Canvas::mousePressEvent(QMouseEvent* event) {
    m_plot.setFocus(Qt::MouseFocusReason);
    m_pressed = event->position();
    if (event->button() == Qt::LeftButton)
        QCustomPlot::mousePressEvent(event);
    else
        m_plot.onClick(event->position(), event->button());
}

bool Plot::Canvas::isDragTo(const QMouseEvent& event) const {
    return m_pressed && (event.position() - *m_pressed).manhattanLength() > 5;
}

void Plot::Canvas::mouseMoveEvent(QMouseEvent* event) {
    // A slight move during a click must not pan, which would stop the axes from auto-fitting.
    if (event->buttons().testFlag(Qt::LeftButton) && isDragTo(*event))
        return QCustomPlot::mouseMoveEvent(event);
    const Mark* mark = markAt(figure, projection(), event->position());
    setCursor(mark && mark->id != 0 ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void Plot::Canvas::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !m_pressed)
        return;
    const bool dragged = isDragTo(*event);
    const QPointF from = pointAt(*std::exchange(m_pressed, std::nullopt));
    QCustomPlot::mouseReleaseEvent(event);
    if (!dragged)
        m_plot.onClick(event->position(), event->button());
    else if (selectionRectMode() != QCP::srmNone)
        emit m_plot.brushed(from, pointAt(event->position()));
}

void Plot::Canvas::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    m_plot.resetZoom();
}

} // namespace hone::gui
