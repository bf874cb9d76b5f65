#include "gui/plots/plot.h"

#include "engine/support/units.h"
#include "gui/models/text.h"
#include "gui/plots/figure_painter.h"
#include "gui/theme.h"

#include <qcustomplot.h>

namespace hone::gui {
namespace {

using AxisFormat = PlotAxis::Format;

/// Round numbers, or 1, 2 and 5 times the powers of ten on a long logarithmic axis.
class NumberTicker final : public QCPAxisTicker {
public:
    NumberTicker(const PlotAxis& axis, int count)
        : m_format(axis.format), m_logarithmic(axis.logarithmic) {
        setTickCount(std::max(count, 2));
    }

private:
    double getTickStep(const QCPRange& range) override {
        const double step = QCPAxisTicker::getTickStep(range);
        return m_format == AxisFormat::Whole ? std::max(1.0, std::floor(step)) : step;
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
        if (m_format != AxisFormat::Seconds || tick == 0)
            return QString::number(tick, 'g', 7);
        // The unit is the usual one; the digits are as many as a zoomed axis needs.
        const QStringList usual = qt(formatSeconds(std::abs(tick))).split(' ');
        const double factor =
            std::pow(10, std::round(std::log10(usual[0].toDouble() / std::abs(tick))));
        return QString::number(tick * factor, 'g', 6) + ' ' + usual[1];
    }

    AxisFormat m_format;
    bool m_logarithmic;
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

/// The library lays out, labels, zooms and exports the axes; FigurePainter fills them.
class Plot::Canvas final : public QCustomPlot {
public:
    explicit Canvas(Plot& plot) : m_plot(plot) {
        setFocusPolicy(Qt::NoFocus);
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

    void redraw() {
        m_stale = true;
        if (isVisible() && !m_arranging)
            replot(rpQueuedReplot);
    }
    void redrawOverlay() {
        if (isVisible() && !m_stale)
            layer("overlay")->replot();
    }

    /// Brings the axes up to date without painting.
    void arrangeIfStale() {
        if (m_stale)
            arrange();
    }

    [[nodiscard]] Projection projection() {
        arrangeIfStale();
        return {axisRect()->rect(), scaleOf(*xAxis), scaleOf(*yAxis)};
    }
    [[nodiscard]] QPointF pointAt(QPointF pixel) {
        arrangeIfStale();
        return {xAxis->pixelToCoord(pixel.x()), yAxis->pixelToCoord(pixel.y())};
    }
    /// The bar that scrolls this figure, or null.
    [[nodiscard]] QScrollBar* scroller() const {
        return down->maximum() > 0 ? down : (across->maximum() > 0 ? across : nullptr);
    }

    void zoomBy(double factor) {
        arrangeIfStale();
        const std::optional<QPointF> pixel = pixelOfId(figure, projection(), current);
        const QPointF centre = pointAt(current != 0 && pixel ? *pixel : axisRect()->center());
        if (isZoomable(figure.x))
            xAxis->scaleRange(factor, centre.x());
        if (isZoomable(figure.y))
            yAxis->scaleRange(factor, centre.y());
        redraw();
    }

    Figure figure;
    qint64 current = 0;
    bool isZoomed = false;
    QScrollBar* across = new QScrollBar(Qt::Horizontal);
    QScrollBar* down = new QScrollBar(Qt::Vertical);

private:
    [[nodiscard]] QFont smallFont() const {
        QFont small = m_plot.font();
        small.setPointSizeF(QFontInfo(small).pointSizeF() * 0.92);
        return small;
    }

    void arrange() {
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

    void arrangeAxis(QCPAxis& axis, const PlotAxis& wanted, QScrollBar& bar) {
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

    [[nodiscard]] int pixelsAlong(const QCPAxis& axis) const {
        const bool horizontal = axis.orientation() == Qt::Horizontal;
        return std::max(1, horizontal ? axisRect()->width() : axisRect()->height());
    }

    void styleAxis(QCPAxis& axis, const PlotAxis& wanted) {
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
            const int count = pixelsAlong(axis) / (horizontal ? 100 : 50);
            return axis.setTicker(QSharedPointer<NumberTicker>::create(wanted, count));
        }
        const int widest = labelCategories(axis, wanted, horizontal ? 130 : width() * 3 / 10);
        if (!horizontal) {
            // Scrolling brings other labels into view, and must not move the marks sideways.
            updateLayout();
            const QMargins least = axisRect()->minimumMargins();
            axisRect()->setMinimumMargins(
                &axis == yAxis ? QMargins(widest + 12, least.top(), least.right(), 8)
                               : QMargins(least.left(), least.top(), std::max(widest + 12, 18), 8));
        } else if (widest + 4 > pixelsAlong(axis) / axis.range().size()) {
            axis.setTickLabelRotation(-40);
        }
    }

    void paintFigure(QCPPainter& painter) {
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
        painter.setClipRect(axisRect()->rect().adjusted(-4, -4, 4, 4));
        figures.paintSeries(figure, projection());
    }

    void paintOverlay(QCPPainter& painter) {
        const bool exporting = painter.modes().testFlag(QCPPainter::pmNoCaching);
        if (m_plot.hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange) &&
            !exporting) {
            painter.setPen(QPen(colours().accent, 2));
            painter.drawRect(rect().adjusted(1, 1, -1, -1));
        }
        if (current == 0 || !figure.placeholder.isEmpty())
            return;
        painter.setClipRect(axisRect()->rect().adjusted(-4, -4, 4, 4));
        FigurePainter(painter, true).paintCurrent(figure, projection(), current);
    }

    void showEvent(QShowEvent* /*event*/) override { redraw(); }

    void wheelEvent(QWheelEvent* event) override {
        if (scroller() && !event->modifiers().testFlag(Qt::ControlModifier))
            QCoreApplication::sendEvent(scroller(), event);
        else if (figure.placeholder.isEmpty())
            QCustomPlot::wheelEvent(event);
    }

    void mousePressEvent(QMouseEvent* event) override {
        m_plot.setFocus(Qt::MouseFocusReason);
        m_pressed = event->position();
        if (event->button() == Qt::LeftButton)
            QCustomPlot::mousePressEvent(event);
        else
            m_plot.onClick(event->position(), event->button());
    }

    [[nodiscard]] bool isDragTo(const QMouseEvent& event) const {
        return m_pressed && (event.position() - *m_pressed).manhattanLength() > 5;
    }

    void mouseMoveEvent(QMouseEvent* event) override {
        // A hand that trembles during a click must not pan, and so stop the axes from following.
        if (event->buttons().testFlag(Qt::LeftButton) && isDragTo(*event))
            return QCustomPlot::mouseMoveEvent(event);
        const Mark* mark = markAt(figure, projection(), event->position());
        setCursor(mark && mark->id != 0 ? Qt::PointingHandCursor : Qt::ArrowCursor);
    }

    void mouseReleaseEvent(QMouseEvent* event) override {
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

    void mouseDoubleClickEvent(QMouseEvent* /*event*/) override { m_plot.resetZoom(); }

    Plot& m_plot;
    std::optional<QPointF> m_pressed;
    bool m_stale = true;
    bool m_arranging = false;
};

Plot::Plot(const QString& name, QWidget* parent) : QWidget(parent), m_canvas(new Canvas(*this)) {
    setAccessibleName(name);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(160, 110);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    m_canvas->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_canvas, 0, 0);
    layout->addWidget(m_canvas->down, 0, 1);
    layout->addWidget(m_canvas->across, 1, 0);
}

Plot::~Plot() = default;

void Plot::setFigure(Figure figure) {
    setAccessibleDescription(figure.placeholder.isEmpty()
                                 ? QString(figure.title + ' ' + figure.caption).trimmed()
                                 : figure.placeholder);
    m_canvas->figure = std::move(figure);
    m_canvas->redraw();
}

const Figure& Plot::figure() const {
    return m_canvas->figure;
}

void Plot::resetZoom() {
    if (!std::exchange(m_canvas->isZoomed, false))
        return;
    m_canvas->redraw();
    emit zoomed();
}

bool Plot::isZoomed() const {
    return m_canvas->isZoomed;
}

void Plot::reveal(QPointF point) {
    const QRectF area = m_canvas->projection().area.adjusted(30, 30, -30, -30);
    const QPointF pixel = pixelOf(point);
    const auto scroll = [](QScrollBar* bar, double place, double first, double last) {
        bar->setValue(bar->value() + qRound(place - std::max(first, std::min(place, last))));
    };
    scroll(m_canvas->across, pixel.x(), area.left(), area.right());
    scroll(m_canvas->down, pixel.y(), area.top(), area.bottom());
}

PlotRange Plot::visibleX() const {
    m_canvas->arrangeIfStale();
    return {m_canvas->xAxis->range().lower, m_canvas->xAxis->range().upper};
}

PlotRange Plot::visibleY() const {
    m_canvas->arrangeIfStale();
    return {m_canvas->yAxis->range().lower, m_canvas->yAxis->range().upper};
}

void Plot::setCurrent(qint64 id) {
    if (std::exchange(m_canvas->current, id) != id)
        m_canvas->redrawOverlay();
}

void Plot::setDescriber(std::function<QString(qint64 id)> describe) {
    m_describe = std::move(describe);
}

void Plot::setBrushing(bool brushing) {
    m_canvas->setSelectionRectMode(brushing ? QCP::srmCustom : QCP::srmNone);
}

bool Plot::save(const QString& path) {
    m_canvas->arrangeIfStale();
    if (path.endsWith(".pdf", Qt::CaseInsensitive))
        return m_canvas->savePdf(path, 0, 0, QCP::epNoCosmetic, "Hone", accessibleName());
    return m_canvas->savePng(path, 0, 0, 2);
}

void Plot::saveAs() {
    QFileDialog dialog(this, "Save Plot");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters({"PNG picture (*.png)", "PDF document (*.pdf)"});
    dialog.setDefaultSuffix("png");
    dialog.selectFile(accessibleName().toLower().replace(' ', '-'));
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&](const QString& filter) { dialog.setDefaultSuffix(filter.left(3).toLower()); });
    if (dialog.exec() != QDialog::Accepted || save(dialog.selectedFiles().front()))
        return;
    QMessageBox message(QMessageBox::Warning, "Save Plot",
                        QString("Cannot write %1. Choose another name or folder.")
                            .arg(dialog.selectedFiles().front()),
                        QMessageBox::Ok, this);
    message.setTextFormat(Qt::PlainText);
    message.exec();
}

QPoint Plot::pixelOf(QPointF point) const {
    return m_canvas->projection().start({point.x(), point.y()}).toPoint();
}

std::optional<QPoint> Plot::positionOf(qint64 id) const {
    const std::optional<QPointF> pixel = pixelOfId(figure(), m_canvas->projection(), id);
    return pixel ? std::optional(pixel->toPoint()) : std::nullopt;
}

QString Plot::textAt(QPoint pixel) const {
    const Mark* mark = markAt(figure(), m_canvas->projection(), pixel);
    if (!mark)
        return {};
    QStringList lines{mark->text, mark->id != 0 && m_describe ? m_describe(mark->id) : QString()};
    lines.removeAll(QString());
    return lines.join('\n');
}

void Plot::onClick(QPointF pixel, Qt::MouseButton button) {
    if (!figure().placeholder.isEmpty())
        return;
    const Mark* mark = markAt(figure(), m_canvas->projection(), pixel);
    const qint64 id = mark && button != Qt::MiddleButton ? mark->id : 0;
    emit clicked(m_canvas->pointAt(pixel));
    pick(id);
}

void Plot::pick(qint64 id) {
    if (id == 0)
        return;
    setCurrent(id);
    emit picked(id);
}

bool Plot::event(QEvent* event) {
    if (event->type() == QEvent::FocusIn || event->type() == QEvent::FocusOut)
        m_canvas->redrawOverlay();
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const QString text = textAt(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this,
                       {help->pos() - QPoint(3, 3), QSize(7, 7)});
    return true;
}

void Plot::contextMenuEvent(QContextMenuEvent* event) {
    QMenu menu(this);
    menu.addActions(actions());
    menu.addSeparator();
    menu.addAction("Reset &Zoom", this, &Plot::resetZoom)->setEnabled(isZoomed());
    menu.addAction("Save Plot &As…", this, &Plot::saveAs)
        ->setEnabled(figure().placeholder.isEmpty());
    menu.exec(event->globalPos());
}

void Plot::keyPressEvent(QKeyEvent* event) {
    const qint64 current = m_canvas->current;
    switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Up:
        return pick(neighbouringId(figure(), current, -1));
    case Qt::Key_Right:
    case Qt::Key_Down:
        return pick(neighbouringId(figure(), current, 1));
    case Qt::Key_Home:
        return pick(neighbouringId(figure(), 0, 1));
    case Qt::Key_End:
        return pick(neighbouringId(figure(), 0, -1));
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return m_canvas->zoomBy(0.7);
    case Qt::Key_Minus:
        return m_canvas->zoomBy(1 / 0.7);
    case Qt::Key_0:
        return resetZoom();
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
        if (QScrollBar* bar = m_canvas->scroller(); bar && !event->modifiers())
            return bar->triggerAction(event->key() == Qt::Key_PageUp
                                          ? QScrollBar::SliderPageStepSub
                                          : QScrollBar::SliderPageStepAdd);
        [[fallthrough]];
    default:
        QWidget::keyPressEvent(event);
    }
}

} // namespace hone::gui
