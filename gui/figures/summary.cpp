#include "gui/figures/summary.h"

#include "engine/support/units.h"
#include "gui/figures/roofline.h"
#include "gui/text.h"

#include <QLocale>
#include <QStringList>

namespace hone::gui {
namespace {

/// By how much the best of all trials is faster than the best of the first `count`.
double gainAfter(const TrialSet& trials, int count) {
    double early = HUGE_VAL;
    double overall = HUGE_VAL;
    for (int row = 0; row < trials.size(); ++row) {
        overall = std::fmin(overall, trials[row].seconds);
        early = row < count ? overall : early;
    }
    return early / overall - 1;
}

Outlook outlookFromCurve(const TrialSet& trials) {
    using Answer = Outlook::Answer;
    const int count = trials.size();
    const auto gained = [&](int last) {
        const double gain = gainAfter(trials, count - last);
        if (std::isinf(gain))
            return QString("The first valid trial is among the last %1.").arg(last);
        if (gain < 0.0005)
            return QString("The last %1 of %2 trials found nothing faster.").arg(last).arg(count);
        return QString("The last %1 of %2 trials made it %3.")
            .arg(last)
            .arg(count)
            .arg(speedupText(1 / (1 + gain)));
    };
    if (gainAfter(trials, count - count / 4) >= 0.02)
        return {Answer::Likely, gained(count / 4)};
    const double gain = gainAfter(trials, count - count / 2);
    if (gain >= 0.02)
        return {gain >= 0.1 ? Answer::Likely : Answer::Perhaps, gained(count / 2)};
    if (count < 100)
        return {Answer::Perhaps, gained(count / 2) + " That is still a short search."};
    return {Answer::Unlikely, gained(count / 2)};
}

/// One of the kernels that a roofline places.
struct Contestant {
    QString name;
    double seconds;
    Ink ink;
    Shape shape = Shape::Disc;
    RecordId trial = 0;
};

std::vector<Contestant> contestantsOf(const RunDetails& run, const TrialSet& trials) {
    std::vector<Contestant> all;
    for (const BaselineKernel& kernel : run.baselineKernels) {
        const bool untuned = kernel.kind == Baseline::Untuned;
        all.push_back({kernel.name, kernel.seconds, untuned ? Ink::Muted : Ink::Good,
                       untuned ? Shape::Square : Shape::Triangle});
    }
    if (const TrialEntry* best = trials.best())
        all.push_back({best->disturbed ? "Best, disturbed" : "Best", best->seconds, Ink::Best,
                       best->disturbed ? Shape::OpenDiamond : Shape::Diamond, best->id});
    return all;
}

/// A bar for each, which is labelled with its rate.
Figure rateBars(const std::vector<Contestant>& bars, const Speedometer& speed) {
    Figure figure{.x = speed.axis(),
                  .y = {.format = PlotAxis::Format::Categories, .reversed = true}};
    Series labels{.kind = Series::Kind::Labels, .ink = Ink::Text, .alignment = Qt::AlignRight};
    double longest = 0;
    for (const Contestant& bar : bars) {
        const double y = countOf(figure.y.categories);
        const double rate = speed(bar.seconds);
        figure.y.categories.push_back(bar.name);
        figure.series.push_back({.kind = Series::Kind::Boxes,
                                 .ink = bar.ink,
                                 .marks = {{0, y - 0.33, rate, y + 0.33, bar.trial}}});
        labels.marks.push_back({.x = rate, .y = y, .text = qt(formatNumber(rate))});
        longest = std::max(longest, rate);
    }
    figure.x.range = {0, 1.22 * longest};
    figure.x.zoomable = false;
    figure.series.push_back(std::move(labels));
    return figure;
}

Figure bandwidthFigure(const RunDetails& run, std::vector<Contestant> bars) {
    for (const MemoryLevel& level : bandwidthsOf(run))
        bars.push_back({(level.byCopying ? "Copying " : "Reading ") + qt(level.name),
                        run.workload.bytes / level.bytesPerSecond, Ink::Faint});
    Figure figure = rateBars(bars, Speedometer::of(run.workload, Quantity::Gigabytes));
    figure.title = "Bandwidth";
    figure.caption = "this workload only moves data";
    return figure;
}

QString capacityText(Int bytes) {
    return QLocale::c().formattedDataSize(bytes, 2).remove(".00");
}

QString capitalised(const std::string& words) {
    return qt(words).left(1).toUpper() + qt(words).mid(1);
}

} // namespace

Fact resultOf(const RunDetails& run, const TrialSet& trials) {
    const bool running = run.run.state == RunState::Running;
    const TrialEntry* best = trials.best();
    if (!best && running)
        return {"Measuring…", "The first result takes a few seconds."};
    if (!best && !run.result)
        return {"No result", qt(run.run.endReason).section('\n', 0, 0)};
    const FinalResult shown =
        run.result ? *run.result : FinalResult{best->time(), best->id, run.run.id};
    const Speedometer speed = Speedometer::of(run.workload);
    QString time = (speed.quantity == Quantity::Time ? "" : "of useful work; ") +
                   timeText(shown.time.seconds) + " a call";
    if (!can(Ability::Replay, run.workload))
        time += ", the mean of TVM's samples";
    else if (shown.time.hasInterval())
        time += '\n' + intervalText(shown.time);
    QString origin = run.result ? "Result when the run ended: "
                     : running  ? "Best so far: "
                                : "Best of this run: ";
    origin += shown.trial != 0 ? QString("trial #%1").arg(shown.trial) : "a deleted trial";
    if (shown.trial != 0 && shown.run != run.run.id)
        origin += QString(" of run %1").arg(shown.run);
    QStringList lines{time, origin};
    if (run.machine && isSoftwareDriver(*run.machine))
        lines << softwareDriverNote;
    return {speed.text(shown.time.seconds), lines.join('\n')};
}

QString cautionOf(const RunDetails& run, const TrialSet& trials) {
    constexpr double mostUncertainty = 0.05;
    const TrialEntry* best = trials.best();
    const MeasuredTime time = run.result ? run.result->time : best ? best->time() : MeasuredTime();
    if (time.disturbed)
        return QString(disturbedNote) + ' ' + noiseAdvice;
    const double uncertainty = time.hasInterval() ? (time.high - time.low) / 2 / time.seconds : 0;
    if (uncertainty <= mostUncertainty || run.run.state == RunState::Running ||
        !can(Ability::Replay, run.workload))
        return {};
    return QString("Noisy: this time is known only to within %1, so the search may have missed a "
                   "faster kernel. %2")
        .arg(qt(formatShare(uncertainty)), noiseAdvice);
}

QString standingOf(const RunDetails& run, const TrialSet& trials) {
    const TrialEntry* fastest = trials.best();
    const RecordId shown = run.result ? run.result->trial : fastest ? fastest->id : 0;
    QStringList sentences{run.result ? run.result->howItMoved() : ""};
    if (fastest && fastest->id != shown)
        sentences << QString("The numbers below are for this run's fastest trial, #%1, at %2.")
                         .arg(fastest->id)
                         .arg(timeText(fastest->seconds));
    const std::optional<TuningRecord>& best = run.best.trial;
    const bool constrained = !run.best.conditions.empty();
    if (best && best->id != shown && (constrained || run.run.state != RunState::Running)) {
        const double seconds = reportedSeconds(*best).value();
        sentences << QString("The workload's best is now #%1 of run %2, at %3.")
                         .arg(best->id)
                         .arg(best->run)
                         .arg(timeText(seconds));
        if (!constrained && fastest && fastest->seconds < seconds)
            sentences << "Trials from an older code generator or a looser tolerance rank after it.";
    } else if (best && constrained) {
        sentences << QString("#%1 is the workload's best.").arg(shown);
    }
    if (constrained)
        sentences << qt(run.best.why);
    return sentences.join(' ').simplified();
}

std::vector<Fact> factsOf(const RunDetails& run, const TrialSet& trials) {
    std::vector<Fact> facts;
    if (const TrialEntry* best = trials.best()) {
        const Speedometer speed = Speedometer::of(run.workload);
        if (const MachineLimit* limit = trials.bestLimit()) {
            // The first word of the text is the share, "at" or "above".
            const QString text = qt(limit->textAt(best->seconds));
            facts.push_back({capitalised(text.section(' ', 0, 0).toStdString()),
                             text.section(' ', 1) + ", with " + qt(limit->ratesAt(best->seconds))});
        }
        for (const BaselineKernel& kernel : run.baselineKernels)
            facts.push_back({speedupText(best->seconds / kernel.seconds),
                             "beside " + kernel.name + ", " + speed.text(kernel.seconds)});
    }
    QString effort =
        knowsWallTime(run.workload, run.run) ? "in " + timeText(run.run.wallSeconds) : "imported";
    if (trials.failedCount() > 0)
        effort += QString(", %1 failed").arg(trials.failedCount());
    facts.push_back({trialCountText(trials.size()), effort});
    return facts;
}

std::vector<Fact> machineFactsOf(const RunDetails& run) {
    if (!run.machine)
        return {{qt(run.target.description), "Target"}};
    const Target& machine = *run.machine;
    const Hardware& hardware = hardwareOf(machine);
    std::vector<Fact> facts{
        {qt(machine.model), isSoftwareDriver(machine) ? "Software" : hardware.noun}};
    if (const std::string driver = driverOf(machine); !driver.empty())
        facts.push_back({qt(driver), "Driver"});
    if (hardware.hasThreads)
        facts.push_back({QString("%1, %2 %3%4")
                             .arg(qt(nameOf(machine.instructionSet)).toUpper())
                             .arg(machine.threads)
                             .arg(machine.threads == 1 ? "thread" : "threads",
                                  machine.cold ? ", cold caches" : ""),
                         "Using"});
    for (const TargetFact& fact : hardware.facts(machine))
        facts.push_back({qt(fact.text), capitalised(fact.name)});
    const std::string doubt = doubtAbout(run.roof.value_or(Roof{}).quality);
    if (run.peakGigaflops)
        facts.push_back({qt(formatNumber(*run.peakGigaflops)) + " GFLOP/s" +
                             (doubt.empty() ? "" : ", " + qt(doubt)),
                         "Peak"});
    for (const MemoryLevel& level : bandwidthsOf(run))
        facts.push_back({(level.bytes > 0 ? capacityText(level.bytes) + ", " : "") +
                             qt(formatNumber(level.bytesPerSecond / 1e9)) + " GB/s",
                         capitalised(level.name)});
    return facts;
}

QString Outlook::headline() const {
    // In the order of Answer.
    constexpr std::array headlines{"Would more tuning pay?", "More tuning is likely to pay",
                                   "More tuning may pay a little",
                                   "More tuning is unlikely to pay"};
    return headlines.at(static_cast<std::size_t>(answer));
}

Outlook outlookOf(const RunDetails& run, const TrialSet& trials) {
    using Answer = Outlook::Answer;
    constexpr int fewestTrials = 20;
    const TrialEntry* best = trials.best();
    if (!best)
        return {Answer::Unknown, trials.size() > 0 ? "No trial is valid. Problems lists the causes."
                                                   : "There is no trial yet."};
    const MachineLimit* limit = trials.bestLimit();
    const double share = limit && limit->roofQuality == RoofQuality::Quiet
                             ? limit->shareAt(best->seconds).value_or(0)
                             : 0;
    if (share >= 0.93)
        return {Answer::Unlikely, "The kernel is at " + qt(limit->textAt(best->seconds)) + '.'};
    if (!isSearch(run.run))
        return {Answer::Unknown, "This run is no search, so it has no trend to go by."};
    if (trials.size() < fewestTrials)
        return {Answer::Unknown,
                QString("It takes about %1 trials to see a trend.").arg(fewestTrials)};
    if (run.run.state != RunState::Running && run.best.trial && run.best.trial->run < run.run.id &&
        run.best.conditions.empty())
        return {trials.size() < 100 ? Answer::Perhaps : Answer::Unlikely,
                QString("None of these %1 trials beat the best of run %2.")
                    .arg(trials.size())
                    .arg(run.best.trial->run)};
    Outlook outlook = outlookFromCurve(trials);
    if (share > 0 && outlook.answer != Answer::Unlikely)
        outlook.reason += " The same executed work could run at most " + speedupText(share) + '.';
    return outlook;
}

std::optional<Figure> contestFigure(const RunDetails& run, const TrialSet& trials) {
    const TrialEntry* best = trials.best();
    const Speedometer speed = Speedometer::of(run.workload);
    if (!best || speed.quantity == Quantity::Time)
        return std::nullopt;
    std::vector<Contestant> bars = contestantsOf(run, trials);
    std::vector<const TrialEntry*> timed;
    for (const TrialEntry& trial : trials.rows())
        if (trial.isTimed())
            timed.push_back(&trial);
    if (timed.size() > 2) {
        const auto middle = timed.begin() + countOf(timed) / 2;
        std::ranges::nth_element(timed, middle, {}, &TrialEntry::seconds);
        bars.push_back({.name = "Median trial",
                        .seconds = (*middle)->seconds,
                        .ink = Ink::Accent,
                        .trial = (*middle)->id});
    }
    if (const MachineLimit* limit = trials.bestLimit())
        bars.push_back({"At its limit", limit->seconds, Ink::Faint});
    std::ranges::stable_sort(bars, {}, &Contestant::seconds);
    Figure figure = rateBars(bars, speed);
    figure.title = "How it compares";
    figure.caption = std::exchange(figure.x.title, {});
    figure.x.format = PlotAxis::Format::None;
    return figure;
}

Figure rooflineFigure(const RunDetails& run, const TrialSet& trials) {
    const std::vector<MemoryLevel> levels = bandwidthsOf(run);
    if (levels.empty())
        return {.placeholder = "There is no roofline, because the limits of this run's machine "
                               "were not measured."};
    const std::vector<Contestant> contestants = contestantsOf(run, trials);
    if (!(run.workload.flops > 0))
        return bandwidthFigure(run, contestants);
    const MachineLimit* limit = trials.bestLimit();
    if (!limit || !(limit->arithmeticSeconds > 0))
        return {.placeholder = "The roofline needs a best trial whose schedule Hone can replay."};

    std::vector<Series> points;
    for (const Contestant& kernel : contestants) {
        // The others compute the workload directly, so they execute about its useful work.
        const bool isBest = kernel.trial != 0;
        const double flops = isBest ? limit->work.flops() : run.workload.flops;
        const double intensity = flops / (isBest ? limit->work.bytes : run.workload.bytes);
        const double rate = gigaflops(flops, kernel.seconds);
        const QString text = QString("%1: %2 GFLOP/s %3, at %4 operations a byte")
                                 .arg(kernel.name, qt(formatNumber(rate)),
                                      isBest ? "executed" : "useful", qt(formatNumber(intensity)));
        points.push_back(
            {.name = kernel.name,
             .ink = kernel.ink,
             .shape = kernel.shape,
             .size = isBest ? 13.0 : 9.0,
             .marks = {{.x = intensity, .y = rate, .id = kernel.trial, .text = text}}});
    }
    Figure figure = rooflineOver(std::move(points), levels, *limit);
    figure.caption =
        contestants.size() > 1 ? "Best by executed work, the others by useful work" : "";
    return figure;
}

} // namespace hone::gui
