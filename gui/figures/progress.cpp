#include "gui/figures/progress.h"

#include "engine/library/run_options.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

#include <QStringList>

namespace hone::gui {
namespace {

double placeInRun(const TrialSet& trials, int row, const ProgressView& view) {
    return view.byWallTime ? trials[row].elapsed : row + 1;
}

/// A mark at each improvement, and one that carries the last to the end of the run.
std::vector<Mark> bestSoFar(const TrialSet& trials, const Speedometer& speed,
                            const ProgressView& view) {
    std::vector<Mark> marks;
    double fastest = HUGE_VAL;
    for (int row = 0; row < trials.size(); ++row) {
        if (!(trials[row].seconds < fastest))
            continue;
        fastest = trials[row].seconds;
        marks.push_back(
            {.x = placeInRun(trials, row, view), .y = speed(fastest), .id = trials[row].id});
    }
    if (!marks.empty())
        marks.push_back({placeInRun(trials, trials.size() - 1, view), marks.back().y});
    return marks;
}

void addTrialDots(Figure& figure, const TrialSet& trials, std::span<const std::uint8_t> mask,
                  const Speedometer& speed, const ProgressView& view) {
    const double size = trials.size() > 5000 ? 4 : (trials.size() > 500 ? 5 : 7);
    Series dimmed{.name = "Filtered out", .ink = Ink::Faint, .size = size - 1};
    Series dimmedFailures{.ink = Ink::Faint, .shape = Shape::Cross, .size = 6};
    Series timed{.name = "Trial", .size = size, .opacity = 0.7F};
    Series failed{.name = "Failed", .ink = Ink::Failure, .shape = Shape::Cross, .size = 6};
    timed.marks.reserve(trials.size());
    const double slowEdge = speed.quantity == Quantity::Time ? HUGE_VAL : -HUGE_VAL;
    for (int row = 0; row < trials.size(); ++row) {
        const TrialEntry& trial = trials[row];
        Series& series =
            trial.isTimed() ? (mask[row] ? timed : dimmed) : (mask[row] ? failed : dimmedFailures);
        series.marks.push_back({.x = placeInRun(trials, row, view),
                                .y = trial.isTimed() ? speed(trial.seconds) : slowEdge,
                                .id = trial.id,
                                .disturbed = trial.disturbed});
    }
    for (Series* series : {&dimmed, &dimmedFailures, &timed, &failed})
        figure.series.push_back(std::move(*series));
}

/// Fits the axis to the marks so far. A level widens it only if it is near them.
void addLevels(Figure& figure, const RunDetails& run, const TrialSet& trials,
               const Speedometer& speed) {
    constexpr double near = 1.25;
    const PlotRange marks = fittedRange(figure, Qt::Vertical);
    const bool hasMarks = trials.best() != nullptr;
    std::vector<Series> levels;
    std::vector<Series> beyond;
    const auto add = [&](const QString& name, double seconds, Ink ink, Dash dash, bool onFastSide) {
        const double y = speed(seconds);
        const bool isFar = hasMarks && (y > marks.high * near || y < marks.low / near);
        const QString gap = isFar ? ", " + speedupText(seconds / trials.best()->seconds,
                                                       trialName(trials.best()->id))
                                  : "";
        const bool above = onFastSide != (speed.quantity == Quantity::Time);
        (isFar ? beyond : levels)
            .push_back({.kind = Series::Kind::Levels,
                        .ink = ink,
                        .dash = dash,
                        .size = 1.2,
                        .alignment = above ? Qt::AlignTop : Qt::AlignBottom,
                        .marks = {{.y = y, .text = name + ' ' + speed.text(seconds) + gap}}});
    };
    if (const MachineLimit* limit = trials.bestLimit();
        limit && limit->shareAt(trials.best()->seconds))
        add("Best schedule at the " + qt(limit->name) + ':', limit->seconds, Ink::Muted,
            Dash::Dashed, true);
    for (const BaselineKernel& kernel : run.baselineKernels) {
        const bool untuned = kernel.kind == Baseline::Untuned;
        add(kernel.name, kernel.seconds, untuned ? Ink::Muted : Ink::Good,
            untuned ? Dash::Dotted : Dash::DashDot, false);
    }
    figure.series.insert(figure.series.begin(), levels.begin(), levels.end());
    if (beyond.empty())
        return;
    figure.y.range = fittedRange(figure, Qt::Vertical);
    figure.y.range->high *= 1.04; // Room for their texts.
    figure.series.insert(figure.series.begin(), beyond.begin(), beyond.end());
}

} // namespace

Figure progressFigure(const RunDetails& run, const TrialSet& trials,
                      std::span<const std::uint8_t> mask,
                      std::span<const std::shared_ptr<const OverlaidRun>> overlays,
                      const ProgressView& view) {
    const Speedometer speed = Speedometer::of(run.workload, view.quantity);
    Figure figure{
        .x = trialAxis(trials), .y = speed.axis(), .placeholder = whyNoTrials(&run, trials)};
    addTrialDots(figure, trials, mask, speed, view);
    std::vector<Series> others;
    for (const auto& other : overlays) {
        const RunDetails& details = other->details;
        if (details.run.id == run.run.id)
            continue;
        const Speedometer theirs{speed.quantity, details.workload.flops, details.workload.bytes};
        const int variant = countOf(others);
        Series& curve = others.emplace_back(
            Series{.kind = Series::Kind::Steps,
                   .name = overlayName(details.run, details.workload, details.target, run),
                   .ink = Ink::Run,
                   .variant = variant,
                   .dash = static_cast<Dash>(1 + variant % 3),
                   .size = 2,
                   .marks = bestSoFar(other->trials, theirs, view)});
        for (Mark& mark : curve.marks)
            if (const int row = other->trials.rowOf(mark.id); row >= 0)
                mark.text = curve.name + '\n' + describeTrial(other->trials[row], theirs);
    }
    if (view.byWallTime)
        figure.x = {.title = "Wall time (s)", .fromZero = true};
    else if (!others.empty()) // Each run's trials have numbers of their own.
        figure.x = {
            .title = "Count of trials", .format = PlotAxis::Format::Whole, .fromZero = true};
    if (!trials.best() && others.empty() && run.baselineKernels.empty())
        figure.y = {.title = "No trial has a time", .format = PlotAxis::Format::None};
    figure.series.push_back({.kind = Series::Kind::Steps,
                             .name = others.empty()
                                         ? "Best so far"
                                         : overlayName(run.run, run.workload, run.target, run),
                             .ink = Ink::Best,
                             .size = 2,
                             .marks = bestSoFar(trials, speed, view)});
    std::ranges::move(others, std::back_inserter(figure.series));
    if (const TrialEntry* best = trials.best())
        figure.series.push_back({.name = "Best",
                                 .ink = Ink::Best,
                                 .shape = Shape::Diamond,
                                 .size = 13,
                                 .marks = {{.x = placeInRun(trials, trials.bestRow(), view),
                                            .y = speed(best->seconds),
                                            .id = best->id,
                                            .disturbed = best->disturbed}}});
    addLevels(figure, run, trials, speed);
    setDisturbedApart(figure);
    return figure;
}

QString overlayName(const RunRecord& run, const WorkloadRecord& workload,
                    const TargetRecord& target, const RunDetails& current) {
    QStringList traits{qt(methodOf(run))};
    if (runOptionsOf(run).kind == RunKind::Tune)
        traits << QString("seed %1").arg(run.seed);
    if (workload.id != current.workload.id)
        traits << qt(describe(workload));
    if (target.id != current.target.id)
        traits << targetText(target);
    return titleOf(run) + " (" + traits.join(", ") + ')';
}

QString whyNoTrials(const RunDetails* run, const TrialSet& trials) {
    if (!run)
        return "Start a run with New run, and its trials will appear here as they are timed.";
    if (trials.size() > 0)
        return {};
    if (run->run.state == RunState::Running)
        return "Building the first candidates…";
    if (!can(Ability::Replay, run->workload))
        return "None of this run's records has been imported yet.";
    return ("This run ended before its first trial.\n" + qt(run->run.endReason)).trimmed();
}

} // namespace hone::gui
