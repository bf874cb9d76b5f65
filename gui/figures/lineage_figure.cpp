#include "gui/figures/lineage_figure.h"

#include "gui/text.h"
#include "gui/theme.h"

#include <algorithm>

namespace hone::gui {
namespace {

/// A line for each decision that changed.
QString lineageChanges(const LineageStep& step, bool isFirst) {
    QStringList lines;
    for (const DecisionDifference& change : step.changes)
        lines << qt(describe(change));
    if (!lines.isEmpty())
        return lines.join('\n');
    if (!isFirst)
        return "The same decisions, timed again";
    return step.trial.note.empty() ? "The first of the line" : qt(step.trial.note);
}

} // namespace

Figure lineageFigure(std::span<const LineageStep> steps, const Speedometer& speed) {
    Figure figure{.x = {.title = "Generation", .format = PlotAxis::Format::Whole},
                  .y = speed.axis()};
    Series line{.kind = Series::Kind::Line, .size = 2};
    Series dots{.size = 9};
    for (int generation = 0; generation < countOf(steps); ++generation) {
        const LineageStep& step = steps[generation];
        if (const std::optional<MeasuredTime> time = timeOf(step.trial)) {
            line.marks.push_back({static_cast<double>(generation), speed(time->seconds)});
            dots.marks.push_back({.x = line.marks.back().x,
                                  .y = line.marks.back().y,
                                  .id = step.trial.id,
                                  .text = trialName(step.trial.id) + ": " +
                                          speed.text(time->seconds) + '\n' +
                                          lineageChanges(step, generation == 0),
                                  .disturbed = time->disturbed});
        }
    }
    if (steps.size() < 2 || dots.marks.empty()) {
        figure.placeholder =
            steps.empty() ? "Select a trial to see the trials that it was derived from."
            : steps.size() == 1
                ? trialName(steps[0].trial.id) +
                      " has no parent: it was a first guess, or came from elsewhere."
                : "None of these trials has a time.";
        return figure;
    }
    figure.title = "The way to " + trialName(steps.back().trial.id);
    if (const auto first = reportedSeconds(steps.front().trial),
        last = reportedSeconds(steps.back().trial);
        first && last)
        figure.caption = speedupText(*last / *first, trialName(steps.front().trial.id));
    figure.x.range = {-0.4, countOf(steps) - 0.6};
    figure.series = {std::move(line), std::move(dots)};
    setDisturbedApart(figure);
    return figure;
}

LineageModel::LineageModel()
    : RowModel({{"Trial"},
                {"Speed", Qt::AlignRight, {}, "Time (s)"},
                {"Gain", Qt::AlignRight,
                 "Over its parent. It is an estimate, since the two were not timed side by side",
                 "Speed-up"},
                {"What changed"}}) {}

void LineageModel::show(const std::vector<LineageStep>& steps, const Speedometer& speed) {
    m_speed = speed;
    if (!std::ranges::equal(steps, m_rows, {}, &LineageStep::trial, &LineageStep::trial))
        reset(steps);
}

QVariant LineageModel::cell(const LineageStep& step, int column, int role) const {
    constexpr double clearGain = 1.02;
    const std::optional<double> seconds = reportedSeconds(step.trial);
    const double gain = step.speedUp.value_or(1);
    if (role == Qt::ForegroundRole && column == Gain)
        return gain > clearGain       ? colours().good
               : gain < 1 / clearGain ? colours().bad
                                      : colours().muted;
    if (role == Qt::ToolTipRole && column == Changes)
        return plainToolTip(cell(step, column, Qt::DisplayRole).toString());
    if (role == rawRole && column == Speed && seconds)
        return *seconds;
    if (role == rawRole && column == Gain && step.speedUp)
        return gain;
    if (role != Qt::DisplayRole)
        return {};
    switch (column) {
    case Trial:
        return trialName(step.trial.id);
    case Speed:
        return seconds ? m_speed.text(*seconds) : qt(nameOf(step.trial.status));
    case Gain:
        return step.speedUp ? speedupText(1 / gain) : QString();
    default:
        return lineageChanges(step, &step == &m_rows.front());
    }
}

} // namespace hone::gui
