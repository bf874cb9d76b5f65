#include "gui/figures/study_figure.h"

#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "gui/state/run_request.h"
#include "gui/text.h"

#include <algorithm>
#include <array>
#include <set>

namespace hone::gui {
namespace {

using StudyKind = StudyAxis::Kind;

/// As many as the theme has colours.
constexpr std::size_t mostStudyCurves = 6;

bool passesThrough(const StudyCurve& curve, qint64 id) {
    return std::ranges::count(curve.stops, static_cast<std::size_t>(id - 1),
                              &StudyCurve::Stop::point) > 0;
}

std::vector<const StudyCurve*> curvesToDraw(const StudyAxis& axis, qint64 current) {
    auto curves = listOf(axis.curves, [](const StudyCurve& curve) { return &curve; });
    // A size that has run on one target only says nothing about threads or machines.
    if (axis.kind == StudyKind::Threads || axis.kind == StudyKind::Machine)
        std::erase_if(curves, [](const StudyCurve* curve) { return curve->stops.size() < 2; });
    std::ranges::stable_sort(curves, std::greater(), [current](const StudyCurve* curve) {
        return std::pair(passesThrough(*curve, current), curve->stops.size());
    });
    curves.resize(std::min(curves.size(), mostStudyCurves));
    std::ranges::sort(curves); // A curve keeps its colour whichever point is current.
    return curves;
}

/// Places values along an axis, with ticks at the values themselves.
class StudyScale {
public:
    StudyScale(const StudyAxis& axis, std::span<const StudyCurve* const> curves) : m_axis(axis) {
        for (const StudyCurve* curve : curves)
            for (const StudyCurve::Stop& stop : curve->stops)
                m_values.insert(stop.x);
        const double low = *m_values.begin();
        const double high = *m_values.rbegin();
        m_logarithmic = axis.kind != StudyKind::Threads && low > 0 && high >= 4 * low;
        m_width = high > low ? warp(high) - warp(low) : 1;
    }

    /// From 0 to `length`, unless the values are categories already.
    [[nodiscard]] double operator()(double value) const {
        return m_axis.kind == StudyKind::Machine
                   ? value
                   : length * (warp(value) - warp(*m_values.begin())) / m_width;
    }

    [[nodiscard]] PlotAxis plotAxis() const {
        PlotAxis axis{.format = PlotAxis::Format::Categories};
        if (m_axis.kind == StudyKind::Machine) {
            axis.categories = listOf(m_axis.categories, qt);
            axis.reversed = true;
            return axis;
        }
        axis.title = qt(m_axis.title) + (m_logarithmic ? ", on a log scale" : "");
        axis.range = {-0.5, length + 0.5};
        for (const double value : m_values) {
            if (!axis.places.empty() && (*this)(value)-axis.places.back() < 0.99)
                continue;
            axis.places.push_back((*this)(value));
            axis.categories.push_back(m_axis.kind == StudyKind::Work
                                          ? withPrefix(value, "").trimmed()
                                          : QString::number(value, 'g', 12));
        }
        return axis;
    }

private:
    static constexpr double length = 11; ///< A tick's label has room at a distance of 1.

    [[nodiscard]] double warp(double value) const {
        return m_logarithmic ? std::log(value) : value;
    }

    const StudyAxis& m_axis;
    std::set<double> m_values;
    bool m_logarithmic = false;
    double m_width = 1;
};

Speedometer speedometerAt(const StudyPoint& point, std::optional<Quantity> quantity) {
    return {quantity.value_or(Quantity::Time), point.workload.flops, point.workload.bytes};
}

/// What the plot shows for `point`, had it taken `seconds`.
double studyValue(const StudyPoint& point, std::optional<Quantity> quantity, double seconds) {
    if (quantity)
        return speedometerAt(point, quantity)(seconds);
    return point.limit ? std::min(100.0, 100 * point.limit->seconds / seconds) : noValue;
}

QString studyPointText(const StudyPoint& point) {
    QStringList lines{
        qt(describe(point.workload)), targetText(point.target),
        describeTrial(
            {.id = point.trial, .seconds = point.time.seconds, .disturbed = point.time.disturbed},
            Speedometer::of(point.workload))};
    if (point.time.hasInterval())
        lines << intervalText(point.time);
    if (point.limit)
        lines << qt(point.limit->textAt(point.time.seconds));
    lines << QString(point.running ? "The best so far, of " : "The best of ") +
                 trialCountText(point.trials);
    return lines.join('\n');
}

/// The series of one curve, with places along x.
struct CurveSeries {
    Series ideal{.kind = Series::Kind::Line, .name = "Ideal scaling", .dash = Dash::Dashed};
    Series untuned{.kind = Series::Kind::Line, .name = "Untuned", .dash = Dash::Dotted};
    Series library{.kind = Series::Kind::Line, .name = "OpenBLAS", .dash = Dash::DashDot};
    Series best{.size = 9};
    Series intervals{.kind = Series::Kind::Segments, .ink = Ink::Text, .size = 1.2};
};

CurveSeries seriesOfCurve(const Study& study, const StudyAxis& axis, const StudyCurve& curve,
                          std::optional<Quantity> quantity,
                          const std::function<double(double)>& placeOf) {
    CurveSeries series;
    const StudyPoint& first = study.points[curve.stops.front().point];
    for (const auto& [x, index] : curve.stops) {
        const StudyPoint& point = study.points[index];
        const auto markAt = [&, place = placeOf(x)](double seconds, const QString& name = {}) {
            return Mark{.x = place,
                        .y = studyValue(point, quantity, seconds),
                        .text = name + ": " + speedometerAt(point, quantity).text(seconds)};
        };
        Mark best = markAt(point.time.seconds);
        if (std::isnan(best.y))
            continue;
        best.id = static_cast<qint64>(index) + 1;
        best.text = studyPointText(point);
        best.disturbed = point.time.disturbed;
        if (point.time.hasInterval())
            series.intervals.marks.push_back(
                {best.x, markAt(point.time.low).y, best.x, markAt(point.time.high).y});
        if (axis.kind == StudyKind::Threads && quantity && curve.stops.size() > 1) {
            const double ideal = first.time.seconds * first.threads / point.threads;
            series.ideal.marks.push_back(markAt(ideal, "Ideal scaling"));
            if (&point != &first)
                best.text += '\n' + qt(formatShare(ideal / point.time.seconds)) +
                             " of ideal scaling from " + countText(first.threads, "thread");
        }
        // The limit is that of the best schedule's work, and says nothing of other kernels.
        if (point.untuned && quantity)
            series.untuned.marks.push_back(markAt(point.untuned->seconds, "Untuned"));
        if (point.openBlas && quantity)
            series.library.marks.push_back(markAt(point.openBlas->seconds, "OpenBLAS"));
        series.best.marks.push_back(std::move(best));
    }
    return series;
}

Series barLabels(const Series& best, bool areTimes) {
    Series labels{.kind = Series::Kind::Labels,
                  .ink = Ink::Text,
                  .alignment = Qt::AlignRight,
                  .backed = true};
    for (const Mark& mark : best.marks)
        labels.marks.push_back({.x = mark.x,
                                .y = mark.y,
                                .text = areTimes ? timeText(mark.y) : qt(formatNumber(mark.y))});
    return labels;
}

/// Adds a line or, for `barWidth` above 0, a bar for each point.
void addStudyCurve(Figure& figure, CurveSeries curve, double barWidth) {
    const Series best = curve.best;
    for (const auto& [other, shape] :
         {std::pair(&curve.ideal, Shape::Disc), std::pair(&curve.untuned, Shape::Cross),
          std::pair(&curve.library, Shape::OpenDiamond)}) {
        if (other->marks.empty())
            continue;
        other->ink = best.ink == Ink::Run      ? best.ink
                     : other == &curve.library ? Ink::Good
                                               : Ink::Muted;
        other->variant = best.variant;
        other->size = 1.2;
        Series dots = *other;
        (other == &curve.ideal ? dots : *other).name.clear();
        if (barWidth == 0)
            figure.series.push_back(*other);
        dots.kind = Series::Kind::Dots;
        dots.ink = barWidth > 0 ? Ink::Text : dots.ink;
        dots.shape = shape;
        dots.size = shape == Shape::Cross ? 6 : 9;
        if (other != &curve.ideal)
            figure.series.push_back(std::move(dots));
    }
    Series body = best;
    body.kind = barWidth > 0 ? Series::Kind::Boxes : Series::Kind::Line;
    body.size = 2;
    body.opacity = barWidth > 0 ? 0.7F : 1;
    for (Mark& mark : body.marks) {
        mark = barWidth > 0 ? Mark{mark.x - barWidth / 2,
                                   0,
                                   mark.x + barWidth / 2,
                                   mark.y,
                                   mark.id,
                                   0,
                                   mark.text}
                            : Mark{mark.x, mark.y};
    }
    figure.series.push_back(std::move(body));
    figure.series.push_back(std::move(curve.intervals));
    figure.series.push_back(
        barWidth > 0 ? barLabels(best, figure.y.format == PlotAxis::Format::Seconds) : best);
}

/// Machines have long names, so their bars lie on their sides.
void layOnItsSide(Figure& figure) {
    figure.y.logarithmic = false;
    figure.y.fromZero = true;
    figure.y.range = {0, 1.1 * fittedRange(figure, Qt::Vertical).high}; // With room for labels.
    std::swap(figure.x, figure.y);
    for (Series& series : figure.series) {
        for (Mark& mark : series.marks) {
            std::swap(mark.x, mark.y);
            std::swap(mark.toX, mark.toY);
        }
    }
}

} // namespace

Figure studyFigure(const Study& study, const StudyAxis& axis, std::optional<Quantity> quantity,
                   qint64 current) {
    constexpr std::array shapes{Shape::Disc, Shape::Square, Shape::Triangle, Shape::Diamond};
    const std::vector<const StudyCurve*> curves = curvesToDraw(axis, current);
    const StudyScale scale(axis, curves);
    Figure figure{
        .title = qt(study.points.front().workload.name),
        .x = scale.plotAxis(),
        .y = quantity ? Speedometer{*quantity}.axis()
                      : PlotAxis{.title = "% of the machine's limit", .range = PlotRange{0, 105}}};
    if (curves.size() == mostStudyCurves && axis.curves.size() > mostStudyCurves)
        figure.caption = QString("%1 of %2 curves; choose a row for its own")
                             .arg(curves.size())
                             .arg(axis.curves.size());
    const int count = countOf(curves);
    const double lane = axis.kind == StudyKind::Machine ? 0.8 / std::max(count, 2) : 0;
    PlotRange extent{HUGE_VAL, 0};
    for (int index = 0; index < count; ++index) {
        CurveSeries series = seriesOfCurve(study, axis, *curves[index], quantity, [&](double x) {
            return scale(x) + lane * (index - (count - 1) / 2.0);
        });
        // Among many curves, only the current one has its lines of reference.
        if (count > 2 && !passesThrough(*curves[index], current))
            series = {.best = series.best, .intervals = series.intervals};
        series.best.name = curves[index]->label.empty() ? "Best" : qt(curves[index]->label);
        series.best.ink = count > 1 ? Ink::Run : Ink::Accent;
        series.best.variant = index;
        series.best.shape = shapes.at(index % shapes.size());
        for (const Mark& mark : series.best.marks)
            extent = {std::min(extent.low, mark.y), std::max(extent.high, mark.y)};
        addStudyCurve(figure, std::move(series), 0.9 * lane);
    }
    if (extent.low > extent.high)
        figure.placeholder =
            "The limits of these machines are not known. Plot a speed or the time.";
    // A GPU beside a CPU would flatten the slower curve.
    constexpr double widestLinearRatio = 20;
    figure.y.logarithmic |= quantity && extent.high > widestLinearRatio * extent.low;
    std::ranges::stable_partition(
        figure.series, [](const Series& series) { return series.kind != Series::Kind::Dots; });
    if (axis.kind == StudyKind::Machine) {
        figure.x.leastPixelsPerUnit = 19.0 * count;
        layOnItsSide(figure);
    }
    setDisturbedApart(figure);
    // What every curve has, such as its untuned kernel, stands in the legend once.
    std::set<QString> said;
    for (Series& series : figure.series)
        if (!series.marks.empty() && !said.insert(series.name).second)
            series.name.clear();
    return figure;
}

} // namespace hone::gui
