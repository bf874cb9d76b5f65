#include "gui/plots/progress_plot.h"

#include "gui/look.h"
#include "gui/models/library.h"
#include "gui/models/text.h"

#include <qcustomplot.h>

namespace hone::gui {
namespace {

constexpr double clickRadius = 10;
constexpr double fewestTrialsAcross = 10;

void setPoints(QCPGraph* graph, const QList<QPointF>& points) {
    QVector<QCPGraphData> data;
    data.reserve(points.size());
    for (const QPointF& point : points)
        data.append({point.x(), point.y()});
    graph->data()->set(data, true);
}

} // namespace

ProgressPlot::ProgressPlot(Library& library) : m_library(library), m_plot(new QCustomPlot) {
    setAccessibleName("Progress plot");
    setMinimumHeight(180);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    styleAxes();
    addGraphs();

    connect(&library, &Library::runChanged, this, &ProgressPlot::showRun);
    connect(&library, &Library::trialChanged, this, &ProgressPlot::showSelection);
    connect(m_plot, &QCustomPlot::mousePress, this,
            [this](QMouseEvent* event) { m_library.selectTrial(trialAt(event->position())); });
    connect(m_plot, &QCustomPlot::mouseMove, this,
            [this](QMouseEvent* event) { describeTrialAt(event->position()); });
}

void ProgressPlot::styleAxes() {
    const QColor ink = palette().text().color();
    m_plot->setBackground(palette().base());
    for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
        axis->setBasePen(faded(ink, 0.35F));
        axis->setTickPen(Qt::NoPen);
        axis->setSubTicks(false);
        axis->setTickLabelColor(mutedColour());
        axis->setLabelColor(mutedColour());
        axis->setNumberPrecision(9);
        axis->grid()->setPen(faded(ink, 0.07F));
        axis->grid()->setZeroLinePen(faded(ink, 0.07F));
    }
    const auto wholeNumbers = QSharedPointer<QCPAxisTickerFixed>::create();
    wholeNumbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    m_plot->xAxis->setTicker(wholeNumbers);
    m_plot->xAxis->setLabel("Trial");

    // The legend is a row above the axes, where it can hide no trial.
    QCPLegend* legend = m_plot->legend;
    auto* row = new QCPLayoutGrid;
    m_plot->plotLayout()->insertRow(0);
    m_plot->plotLayout()->addElement(0, 0, row);
    m_plot->plotLayout()->setRowStretchFactor(0, 0.001);
    m_plot->plotLayout()->setRowSpacing(0);
    row->addElement(0, 0, new QCPLayoutElement(m_plot));
    row->addElement(0, 1, legend);
    row->setColumnStretchFactor(1, 0.001);
    legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    legend->setColumnSpacing(14);
    legend->setMargins({0, 4, 15, 0});
    legend->setIconSize(22, 14);
    legend->setBorderPen(Qt::NoPen);
    legend->setBrush(Qt::NoBrush);
    legend->setTextColor(mutedColour());
    legend->setVisible(true);
    m_plot->setAutoAddPlottableToLegend(false);
}

void ProgressPlot::addGraphs() {
    const auto add = [this](const QString& name, QCPGraph::LineStyle line, const QPen& pen,
                            const QCPScatterStyle& mark = {}) {
        QCPGraph* graph = m_plot->addGraph();
        graph->setName(name);
        graph->setLineStyle(line);
        graph->setPen(pen);
        graph->setScatterStyle(mark);
        return graph;
    };
    m_peak = add("Machine peak", QCPGraph::lsLine, QPen(mutedColour(), 1, Qt::DashLine));
    m_timed = add("Trial", QCPGraph::lsNone, Qt::NoPen,
                  {QCPScatterStyle::ssCircle, QPen(Qt::NoPen), faded(accentColour, 0.7F), 7});
    m_best = add("Best so far", QCPGraph::lsStepLeft, QPen(bestColour, 2));
    m_failed =
        add("Failed", QCPGraph::lsNone, QPen(failureColour, 2), {QCPScatterStyle::ssCross, 7});
    m_selected =
        add({}, QCPGraph::lsNone, QPen(palette().text(), 2), {QCPScatterStyle::ssCircle, 14});
}

void ProgressPlot::showRun() {
    const TrialTableModel& trials = m_library.trials();
    const ProgressSeries series = progressOf(trials.trials(), trials.flops());
    m_marks = series.timed + series.failed;
    setPoints(m_timed, series.timed);
    setPoints(m_failed, series.failed);
    setPoints(m_best, series.bestSoFar);

    const double first = m_marks.empty() ? 1 : static_cast<double>(trials.trials().front().id);
    const double last = m_marks.empty() ? 1 : static_cast<double>(trials.trials().back().id);
    const double width = std::max(last - first, fewestTrialsAcross);
    const QCPRange across(first - 0.02 * width, first + 1.02 * width);
    const auto& run = m_library.currentRun();
    const double peak = run ? run->peakGigaflops.value_or(0) : 0;
    setPoints(m_peak, peak > 0 ? QList<QPointF>{{across.lower, peak}, {across.upper, peak}}
                               : QList<QPointF>{});

    double top = peak;
    for (const QPointF& point : series.timed)
        top = std::max(top, point.y());
    top = top > 0 ? top : 1;
    m_plot->xAxis->setRange(across);
    m_plot->yAxis->setRange(series.failed.empty() ? 0 : -0.04 * top, 1.06 * top);
    m_plot->yAxis->setLabel(series.quantity);

    m_plot->legend->clearItems();
    for (QCPGraph* graph : {m_timed, m_best, m_peak, m_failed})
        if (graph == m_timed || !graph->data()->isEmpty())
            graph->addToLegend();
    showSelection();
}

void ProgressPlot::showSelection() {
    const std::optional<QPointF> point = pointOf(m_library.selectedTrial());
    setPoints(m_selected, point ? QList<QPointF>{*point} : QList<QPointF>{});
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

std::optional<QPointF> ProgressPlot::pointOf(RecordId trial) const {
    const auto found = std::ranges::find(m_marks, static_cast<double>(trial), &QPointF::x);
    return found == m_marks.end() ? std::nullopt : std::optional(*found);
}

QPointF ProgressPlot::pixelOf(QPointF point) const {
    return m_timed->coordsToPixels(point.x(), point.y());
}

std::optional<QPoint> ProgressPlot::positionOf(RecordId trial) const {
    const std::optional<QPointF> point = pointOf(trial);
    return point ? std::optional(pixelOf(*point).toPoint()) : std::nullopt;
}

RecordId ProgressPlot::trialAt(QPointF pixel) const {
    const auto distance = [&](QPointF point) { return QLineF(pixelOf(point), pixel).length(); };
    const auto nearest = std::ranges::min_element(m_marks, {}, distance);
    const bool hit = nearest != m_marks.end() && distance(*nearest) <= clickRadius;
    return hit ? static_cast<RecordId>(nearest->x()) : 0;
}

void ProgressPlot::describeTrialAt(QPointF pixel) {
    const TuningRecord* trial = m_library.trials().find(trialAt(pixel));
    m_plot->setCursor(trial ? Qt::PointingHandCursor : Qt::ArrowCursor);
    QString text;
    if (trial) {
        text = QString("Trial %1: %2")
                   .arg(trial->id)
                   .arg(trial->seconds ? speedText(m_library.trials().flops(), *trial->seconds)
                                       : qt(nameOf(trial->status)));
    }
    m_plot->setToolTip(text);
}

} // namespace hone::gui
