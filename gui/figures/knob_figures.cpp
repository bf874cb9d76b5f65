#include "gui/figures/knob_figures.h"

#include "engine/library/experiments.h"
#include "engine/support/lists.h"
#include "gui/text.h"

#include <algorithm>
#include <functional>

namespace hone::gui {
namespace {

constexpr std::size_t mostDots = 3000;
constexpr std::size_t mostSamples = 8000;

/// Pads a short list of categories, so that its bars are not as thick as the plot.
PlotAxis listAxis(std::vector<QString> categories, double pixelsEach) {
    const double count = std::max(countOf(categories), 2);
    return {.format = PlotAxis::Format::Categories,
            .categories = std::move(categories),
            .reversed = true,
            .range = PlotRange{-0.6, count - 0.4},
            .leastPixelsPerUnit = pixelsEach};
}

/// The decisions that a figure lists, and each one's line.
class DecisionLines {
public:
    DecisionLines(const KnobColumn& knob, const Sweep* sweep) : names(knob.decisions) {
        if (sweep)
            for (const SweepPoint& point : sweep->points)
                if (std::ranges::count(names, point.decision) == 0)
                    names.push_back(point.decision);
        std::ranges::sort(names, naturallyBefore);
        ofCode = listOf(knob.decisions, [&](const std::string& name) { return of(name); });
    }

    [[nodiscard]] int of(const std::string& decision) const {
        return static_cast<int>(std::ranges::find(names, decision) - names.begin());
    }

    std::vector<std::string> names;
    std::vector<int> ofCode;
};

void addMedians(Figure& figure, const KnobSurvey& survey, const KnobColumn& knob,
                const DecisionLines& lines) {
    std::vector<std::vector<double>> times(lines.names.size());
    for (const int row : survey.passing)
        if (knob.codes[row] != KnobColumn::absent)
            times[lines.ofCode[knob.codes[row]]].push_back(survey.trials[row].seconds);
    Series medians{.kind = Series::Kind::Segments, .name = "Median", .ink = Ink::Text, .size = 2};
    figure.right.format = PlotAxis::Format::Categories;
    for (int line = 0; line < countOf(times); ++line) {
        std::vector<double>& group = times[line];
        figure.right.categories.push_back(QString("n = %1").arg(group.size()));
        if (group.empty())
            continue;
        const auto middle = group.begin() + (std::ssize(group) - 1) / 2;
        std::ranges::nth_element(group, middle);
        const double x = survey.speed(*middle);
        medians.marks.push_back({.x = x,
                                 .y = line - 0.36,
                                 .toX = x,
                                 .toY = line + 0.36,
                                 .text = "Median " + survey.speed.text(*middle)});
    }
    figure.series.push_back(std::move(medians));
}

QString sweepPointText(const SweepPoint& point, const Speedometer& speed) {
    QString text = "Swept " + qt(point.decision) + ": " + speed.text(*point.seconds);
    if (point.ratio)
        text += '\n' + speedupText(point.ratio->value, "the sweep's start") +
                (point.ratio->verdict() == Verdict::CannotTell ? ", within the noise" : "");
    for (const DecisionDifference& change : point.alsoChanged)
        text += "\nalso " + qt(change.knob) + " = " + qt(change.second.value_or("n/a"));
    return text;
}

void addSweep(Figure& figure, const Sweep& sweep, const DecisionLines& lines,
              const Speedometer& speed) {
    figure.caption = "the sweep shows the times that it found";
    Series intervals{.kind = Series::Kind::Segments, .ink = Ink::Best};
    Series timed{.name = QString("Swept from #%1").arg(sweep.trial),
                 .ink = Ink::Best,
                 .shape = Shape::Triangle,
                 .size = 10};
    Series failed{.name = "No valid schedule", .ink = Ink::Failure, .shape = Shape::Cross};
    for (const SweepPoint& point : sweep.points) {
        const double y = lines.of(point.decision);
        const RecordId trial = point.trial.value_or(0);
        if (!point.seconds) {
            failed.marks.push_back({.y = y, .id = trial, .text = qt(point.message)});
            continue;
        }
        timed.marks.push_back({.x = speed(*point.seconds),
                               .y = y,
                               .id = trial,
                               .text = sweepPointText(point, speed)});
        if (const auto& ratio = point.ratio)
            intervals.marks.push_back({speed(*point.seconds * ratio->low / ratio->value), y,
                                       speed(*point.seconds * ratio->high / ratio->value), y});
    }
    figure.series.insert(figure.series.end(), {intervals, timed, failed});
}

/// Adds the filtered-out trials and then the others, as far as `place` gives them a point.
void addTrialCloud(Figure& figure, const KnobSurvey& survey, const QString& name,
                   const std::function<std::optional<std::pair<double, double>>(int row)>& place) {
    Series dimmed{.ink = Ink::Faint, .size = 5};
    Series passing{.name = name, .size = survey.passing.size() > 500 ? 5.0 : 6.5, .opacity = 0.6F};
    for (Series* series : {&dimmed, &passing}) {
        std::vector<int> rows = series == &dimmed ? survey.dimmed : survey.passing;
        std::erase_if(rows, [&](int row) { return !place(row); });
        for (const int row : survey.sample(rows, mostDots))
            series->marks.push_back(survey.mark(row, place(row)->first, place(row)->second));
        figure.series.push_back(std::move(*series));
    }
    setDisturbedApart(figure);
}

} // namespace

std::vector<KnobImportance> rankKnobs(const TrialSet& trials, std::span<const int> rows) {
    return importanceOf(trials, thinned(rows, mostSamples));
}

Figure importanceFigure(const KnobSurvey& survey) {
    constexpr int fewestSamples = 10;
    Figure figure{.title = "Importance", .placeholder = survey.whyEmpty()};
    if (figure.placeholder.isEmpty() && countOf(survey.passing) < fewestSamples)
        figure.placeholder =
            QString("Importance needs %1 timed trials that pass the filter; there are %2.")
                .arg(fewestSamples)
                .arg(survey.passing.size());
    if (!figure.placeholder.isEmpty())
        return figure;
    const std::vector<KnobImportance> ranking = rankKnobs(survey.trials, survey.passing);
    if (ranking.empty())
        return {.placeholder = "The trials that pass the filter all took the same decisions."};
    Series bars{.kind = Series::Kind::Boxes};
    Series labels{.kind = Series::Kind::Labels, .ink = Ink::Text, .alignment = Qt::AlignRight};
    std::vector<QString> names;
    figure.right.format = PlotAxis::Format::Categories;
    for (const KnobImportance& knob : ranking) {
        const double y = countOf(names);
        const double percent = 100 * knob.share;
        names.push_back(survey.labelOf(knob.knob));
        figure.right.categories.push_back(QString("n = %1").arg(knob.samples));
        bars.marks.push_back({0, y - 0.33, percent, y + 0.33, knob.knob + 1, 0,
                              QString("%1: %2 decisions in %3")
                                  .arg(names.back(), QString::number(knob.decisions),
                                       trialCountText(knob.samples))});
        labels.marks.push_back(
            {.x = percent,
             .y = y,
             .text = QString::number(percent, 'f', percent < 9.95 ? 1 : 0) + '%'});
    }
    figure.caption = "from " + trialCountText(std::ssize(thinned(survey.passing, mostSamples)));
    figure.x = {.title = "% of the variation in speed",
                .zoomable = false,
                .range = PlotRange{0, std::max(10.0, 135 * ranking.front().share)}};
    figure.y = listAxis(std::move(names), 21);
    figure.y.range->high = std::max(figure.y.range->high, 8.0);
    figure.series = {std::move(bars), std::move(labels)};
    return figure;
}

Figure decisionFigure(const KnobSurvey& survey, int knob, const Sweep* sweep) {
    if (knob < 0 || (survey.passing.empty() && survey.dimmed.empty() && !sweep))
        return {
            .placeholder =
                "Once trials have times, this shows their speed for each decision of one knob."};
    const KnobColumn& column = survey.trials.knobs()[knob];
    const DecisionLines lines(column, sweep);
    Figure figure{.title = survey.labelOf(knob),
                  .x = survey.speed.axis(),
                  .y = listAxis(listOf(lines.names, qt), 20)};
    addTrialCloud(figure, survey, "Trial",
                  [&](int row) -> std::optional<std::pair<double, double>> {
                      if (column.codes[row] == KnobColumn::absent)
                          return std::nullopt;
                      return std::pair(survey.speed(survey.trials[row].seconds),
                                       lines.ofCode[column.codes[row]] + 0.55 * jitterOf(row));
                  });
    addMedians(figure, survey, column, lines);
    if (sweep)
        addSweep(figure, *sweep, lines, survey.speed);
    return figure;
}

QString sweepVerdict(const Sweep& sweep) {
    const SweepPoint* fastest = nullptr;
    for (const SweepPoint& point : sweep.points)
        if (point.ratio && point.ratio->verdict() == Verdict::Faster &&
            (!fastest || point.ratio->value < fastest->ratio->value))
            fastest = &point;
    const QString start = "Swept " + qt(sweep.knob) + ": ";
    if (!fastest)
        return start +
               QString("no decision is clearly faster than that of trial #%1.").arg(sweep.trial);
    return start + qt(fastest->decision) + " is " +
           speedupText(fastest->ratio->value, "trial " + trialName(sweep.trial)) + '.';
}

Figure predictionFigure(const KnobSurvey& survey, Forecaster forecaster) {
    const bool learned = forecaster == Forecaster::CostModel;
    const auto pairOf = [&](int row) -> std::optional<std::pair<double, double>> {
        const TrialEntry& trial = survey.trials[row];
        const double predicted = learned ? trial.prediction : trial.estimate;
        return predicted > 0 && std::isfinite(predicted)
                   ? std::optional(std::pair(predicted, trial.seconds))
                   : std::nullopt;
    };
    Figure figure{
        .title = learned ? "Cost model" : "Analytic model",
        .x = {.title = learned ? "Predicted time" : "Estimated time",
              .format = PlotAxis::Format::Seconds,
              .logarithmic = true},
        .y = {.title = "Measured time", .format = PlotAxis::Format::Seconds, .logarithmic = true}};
    addTrialCloud(figure, survey, {}, pairOf);
    if (std::ranges::all_of(figure.series, [](const Series& dots) { return dots.marks.empty(); }))
        return {.placeholder = learned
                                   ? "No timed trial of this run has a prediction. The auto and "
                                     "evolutionary policies predict once their cost model has "
                                     "learned from the first trials."
                                   : "No timed trial of this run has an estimate."};
    std::vector<int> rows = survey.passing;
    std::erase_if(rows, [&](int row) { return !pairOf(row); });
    rows = thinned(rows, mostSamples);
    const auto predicted = listOf(rows, [&](int row) { return pairOf(row)->first; });
    const auto measured = listOf(rows, [&](int row) { return survey.trials[row].seconds; });
    const std::optional<double> correlation = rankCorrelation(predicted, measured);
    figure.caption = correlation ? QString("rank correlation %1, n = %2")
                                       .arg(*correlation, 0, 'f', 2)
                                       .arg(predicted.size())
                                 : QString("too few different trials for a rank correlation");
    // The line of exact predictions must not widen the axes.
    const PlotRange x = *(figure.x.range = fittedRange(figure, Qt::Horizontal));
    const PlotRange y = *(figure.y.range = fittedRange(figure, Qt::Vertical));
    const PlotRange shared{std::max(x.low, y.low), std::min(x.high, y.high)};
    if (shared.low < shared.high)
        figure.series.push_back({.kind = Series::Kind::Line,
                                 .name = "Exact",
                                 .ink = Ink::Muted,
                                 .dash = Dash::Dashed,
                                 .size = 1.2,
                                 .marks = {{shared.low, shared.low}, {shared.high, shared.high}}});
    return figure;
}

} // namespace hone::gui
