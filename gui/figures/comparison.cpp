#include "gui/figures/comparison.h"

#include "engine/timing/statistics.h"
#include "gui/figures/knob_survey.h"
#include "gui/text.h"

#include <cmath>

namespace hone::gui {
namespace {

QString choiceText(const std::optional<std::string>& decision) {
    return decision ? qt(*decision) : QString("—");
}

QString headlineOf(Verdict verdict) {
    return verdict == Verdict::Faster   ? QObject::tr("▲ %1 is faster than %2")
           : verdict == Verdict::Slower ? QObject::tr("▼ %1 is slower than %2")
                                        : QObject::tr("≈ Cannot tell %1 from %2");
}

std::optional<Assessment> whyIncomparable(const TuningRecord& first, const TuningRecord& second) {
    const auto because = [](const QString& headline, const QString& detail) {
        return Assessment{.headline = headline, .detail = detail};
    };
    if (first.id == second.id)
        return because(QObject::tr("= %1 is the baseline itself").arg(trialName(first.id)),
                       QObject::tr("Select another trial in the table or in a plot."));
    for (const TuningRecord* trial : {&second, &first}) {
        if (!reportedSeconds(*trial))
            return because(QObject::tr("✕ %1 has no time: %2")
                               .arg(trialName(trial->id), qt(nameOf(trial->status))),
                           qt(trial->message).section('\n', 0, 0).left(300));
    }
    if (first.workload == second.workload && first.target == second.target)
        return std::nullopt;
    return because(
        QObject::tr("≠ Cannot rank %1 against %2").arg(trialName(second.id), trialName(first.id)),
        first.workload != second.workload ? QObject::tr("They compute different workloads.")
                                          : QObject::tr("They ran on different targets."));
}

/// One row of dots, over a box from quartile to quartile.
void addSamples(Figure& figure, const std::vector<double>& samples, double row) {
    if (samples.empty())
        return;
    const bool isFirst = row == 0;
    Series dots{.ink = isFirst ? Ink::Muted : Ink::Accent,
                .shape = isFirst ? Shape::Diamond : Shape::Disc,
                .opacity = samples.size() > 100 ? 0.45F : 0.9F};
    for (const double sample : samples) {
        const double lift = jitterOf(countOf(dots.marks));
        dots.marks.push_back({.x = sample, .y = row + 0.5 * lift, .text = timeText(sample)});
    }
    const double median = quantile(samples, 0.5);
    figure.series.push_back(
        {.kind = Series::Kind::Boxes,
         .ink = dots.ink,
         .opacity = 0.18F,
         .marks = {{quantile(samples, 0.25), row - 0.32, quantile(samples, 0.75), row + 0.32}}});
    figure.series.push_back(std::move(dots));
    figure.series.push_back(
        {.kind = Series::Kind::Segments,
         .ink = Ink::Text,
         .size = 2,
         .marks = {
             {median, row - 0.32, median, row + 0.32, 0, 0,
              QObject::tr("Median %1 of %2 samples").arg(timeText(median)).arg(samples.size())}}});
}

QString effectText(const ExplainStep& step) {
    if (step.deltaSeconds == 0)
        return QObject::tr("no change");
    const QString delta = speedupText(step.seconds / (step.seconds - step.deltaSeconds));
    if (step.ratio.verdict() == Verdict::CannotTell)
        return QObject::tr("%1, within the noise").arg(delta);
    return step.share ? QObject::tr("%1, %2% of the gap").arg(delta).arg(qRound(*step.share * 100))
                      : delta;
}

} // namespace

Assessment assess(const TuningRecord& first, const TuningRecord& second,
                  const std::optional<Comparison>& stored) {
    if (std::optional<Assessment> refusal = whyIncomparable(first, second))
        return *std::move(refusal);
    const double before = stored ? stored->first.seconds : reportedSeconds(first).value();
    const double after = stored ? stored->second.seconds : reportedSeconds(second).value();
    const QString times = QObject::tr("%1 against %2").arg(timeText(after), timeText(before));
    Assessment assessment{.canBeTimed = true, .ratio = after / before};
    if (!first.codeHash.empty() && first.codeHash == second.codeHash) {
        assessment.headline = QObject::tr("= %1 and %2 are the same machine code");
        assessment.detail = QObject::tr("Timing cannot tell them apart.");
    } else if (stored && stored->ratio.paired) {
        assessment.verdict = stored->ratio.verdict();
        assessment.headline = headlineOf(assessment.verdict);
        assessment.detail = QObject::tr("Side by side it is %1 (95% interval %2 to %3): %4.")
                                .arg(speedupText(after / before), speedupText(stored->ratio.low),
                                     speedupText(stored->ratio.high), times);
        if (stored->onOtherData)
            assessment.advice = otherDataNote;
    } else {
        assessment.isEstimate = true;
        assessment.headline = QObject::tr("? No verdict on %1 against %2");
        assessment.detail =
            QObject::tr("By estimate it is %1: %2.").arg(speedupText(after / before), times);
        assessment.advice = QObject::tr("Time them side by side for a verdict.");
    }
    assessment.headline = assessment.headline.arg(trialName(second.id), trialName(first.id));
    return assessment;
}

Figure samplesFigure(const TuningRecord& first, const TuningRecord& second,
                     const std::optional<Comparison>& stored) {
    const bool shared = stored && !stored->first.samples.empty();
    const std::vector<double>& a = shared ? stored->first.samples : first.samples;
    const std::vector<double>& b = shared ? stored->second.samples : second.samples;
    Figure figure{.title = QObject::tr("Samples"),
                  .caption = !shared                ? QObject::tr("taken at different moments")
                             : stored->ratio.paired ? QObject::tr("taken side by side")
                                                    : QObject::tr("too few for a verdict"),
                  .x = {.title = QObject::tr("Time of one call (box: middle half; line: median)"),
                        .format = PlotAxis::Format::Seconds},
                  .y = {.format = PlotAxis::Format::Categories,
                        .categories = {QObject::tr("Baseline %1").arg(trialName(first.id)),
                                       QObject::tr("Current %1").arg(trialName(second.id))},
                        .reversed = true}};
    addSamples(figure, a, 0);
    addSamples(figure, b, 1);
    if (figure.series.empty()) {
        figure.placeholder = QObject::tr("Neither trial has samples.");
        return figure;
    }
    // One stall of the machine must not squeeze all other samples into a corner.
    PlotRange range{HUGE_VAL, 0};
    for (const std::vector<double>* samples : {&a, &b}) {
        if (!samples->empty())
            range = {std::min(range.low, quantile(*samples, 0)),
                     std::max(range.high,
                              std::min(quantile(*samples, 1), 1.5 * quantile(*samples, 0.75)))};
    }
    const double margin = std::max(0.05 * (range.high - range.low), 0.01 * range.high);
    figure.x.range = PlotRange{std::max(0.0, range.low - margin), range.high + margin};
    const auto isBeyond = [&](double sample) { return sample > figure.x.range->high; };
    if (const auto beyond = std::ranges::count_if(a, isBeyond) + std::ranges::count_if(b, isBeyond))
        figure.caption += QObject::tr(", %1 off the scale").arg(beyond);
    return figure;
}

Figure waterfallFigure(const Explanation& explanation) {
    const Comparison::Side& first = explanation.ends.first;
    const Comparison::Side& second = explanation.ends.second;
    Figure figure{
        .title = QObject::tr("From %1 to %2").arg(trialName(first.trial), trialName(second.trial)),
        .caption =
            QObject::tr("with the times that the explanation found; a bar selects its trial"),
        .x = {.title = QObject::tr("Time of one call"),
              .format = PlotAxis::Format::Seconds,
              .fromZero = true},
        .y = {.format = PlotAxis::Format::Categories, .reversed = true, .leastPixelsPerUnit = 20},
        .right = {.format = PlotAxis::Format::Categories}};
    Series links{
        .kind = Series::Kind::Segments, .ink = Ink::Muted, .dash = Dash::Dotted, .size = 1};
    // A step too small for a bar still has a dot to click.
    Series ends{.ink = Ink::Text, .size = 5};
    const auto addBar = [&](const QString& label, const QString& effect, Ink ink, Mark bar) {
        const auto row = static_cast<double>(figure.y.categories.size());
        figure.y.categories.push_back(label);
        figure.right.categories.push_back(effect);
        if (row > 0)
            links.marks.push_back({ends.marks.back().x, row - 1, ends.marks.back().x, row});
        ends.marks.push_back({.x = bar.toX, .y = row, .id = bar.id, .text = bar.text});
        bar.y = row - 0.32;
        bar.toY = row + 0.32;
        figure.series.push_back(
            {.kind = Series::Kind::Boxes, .ink = ink, .marks = {std::move(bar)}});
    };
    const auto addEnd = [&](const Comparison::Side& side) {
        const QString name = QObject::tr("Trial %1").arg(trialName(side.trial));
        addBar(
            name, timeText(side.seconds), Ink::Accent,
            {.toX = side.seconds, .id = side.trial, .text = name + ": " + timeText(side.seconds)});
    };
    addEnd(first);
    for (const ExplainStep& step : explanation.steps) {
        QStringList lines;
        for (const auto& [knob, from, to] : step.changes)
            lines << QString("%1: %2 → %3").arg(qt(knob), choiceText(from), choiceText(to));
        const QString label =
            lines.value(0) +
            (lines.size() > 1 ? QObject::tr(" +%1 more").arg(lines.size() - 1) : QString());
        lines << effectText(step) << qt(step.note);
        const Verdict verdict = step.ratio.verdict();
        addBar(label, effectText(step),
               verdict == Verdict::Faster   ? Ink::Good
               : verdict == Verdict::Slower ? Ink::Failure
                                            : Ink::Muted,
               {.x = step.seconds - step.deltaSeconds,
                .toX = step.seconds,
                .id = step.trial,
                .text = lines.join('\n').trimmed()});
    }
    addEnd(second);
    figure.series.push_back(std::move(links));
    figure.series.push_back(std::move(ends));
    return figure;
}

void DifferenceModel::setTrials(const TuningRecord& first, const TuningRecord& second) {
    std::vector<DecisionDifference> rows = differingDecisions(first, second);
    if (rows == m_rows && m_trials == std::pair(first.id, second.id))
        return;
    m_trials = {first.id, second.id};
    m_headings[First].title = tr("Baseline %1").arg(trialName(first.id));
    m_headings[Second].title = tr("Current %1").arg(trialName(second.id));
    reset(std::move(rows));
}

QVariant DifferenceModel::cell(const DecisionDifference& row, int column, int role) const {
    if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
        return {};
    const std::optional<std::string> cell =
        std::array{std::optional(row.knob), row.first, row.second}[column];
    if (role == Qt::DisplayRole)
        return choiceText(cell);
    return plainToolTip(cell ? qt(*cell) : tr("This trial never met the knob."));
}

} // namespace hone::gui
