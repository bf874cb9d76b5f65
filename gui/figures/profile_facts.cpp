#include "gui/figures/profile_facts.h"

#include "engine/support/lists.h"
#include "engine/support/units.h"
#include "gui/text.h"

namespace hone::gui {
namespace {

/// "512", "12.4 thousand", "3.07 million".
QString largeCountText(double count) {
    for (const auto& [unit, name] :
         {std::pair(1e9, " billion"), {1e6, " million"}, {1e3, " thousand"}})
        if (count >= unit)
            return qt(formatNumber(count / unit)) + name;
    return QString::number(count, 'g', 3);
}

QString cyclesText(double cycles) {
    return QString::number(cycles, 'f', cycles < 100 ? 1 : 0);
}

} // namespace

int lineOf(const Profile& profile, const CodePlace& place) {
    int ofStage = -1;
    for (int line = 0; line < countOf(profile.nest); ++line) {
        const CodePlace& own = profile.nest[line].place;
        if (own.stage == place.stage && own.loop == place.loop)
            return line;
        ofStage = own.stage == place.stage && own.loop < 0 ? line : ofStage;
    }
    return ofStage;
}

std::vector<Tint> stageTints(const Profile& profile) {
    // Tensors that a call does not compute follow, the largest first.
    std::vector<std::pair<double, double>> weights(profile.program.size());
    for (const StageProfile& stage : profile.stages)
        weights.at(stage.stage).first = 1 + stage.share;
    std::map<std::string_view, double> bytes;
    for (const NestProfile& line : profile.nest)
        for (const auto& [tensor, touched] : line.tensorBytes)
            bytes[tensor] = std::max(bytes[tensor], touched);
    std::vector<int> order = numbersBetween(0, countOf(weights));
    for (const int stage : order)
        weights[stage].second = bytes[profile.program[stage].name];
    std::ranges::stable_sort(order, std::greater(), [&](int stage) { return weights[stage]; });
    constexpr int hues = 6;
    std::vector<Tint> tints(order.size());
    for (int rank = 1; rank < countOf(order); ++rank)
        tints[order[rank]] = {Ink::Run, (rank - 1) % hues, (rank - 1) / hues % 2 == 0 ? 1 : 0.6F};
    return tints;
}

QString kindText(const NestProfile& line) {
    // In the order of LoopKind.
    constexpr std::array words{"", "parallel", "unrolled", "vector", "workgroups", "threads"};
    return line.isLoop ? words.at(static_cast<std::size_t>(line.kind)) : "";
}

QStringList describeLine(const Profile& profile, int line) {
    const NestProfile& shown = profile.nest.at(line);
    double own = shown.share;
    for (const NestProfile& other : profile.nest)
        own -= other.parent == line ? other.share : 0;
    QString time = qt(formatShare(shown.share)) + " of the time";
    if (own > 0.0005 && own < shown.share - 0.0005)
        time += ", " + qt(formatShare(own)) + " in its own code";
    QStringList sentences{qt(shown.label), time + '.'};
    if (shown.isLoop)
        sentences << QString("%1 %2 %3.")
                         .arg(QString::number(shown.trips, 'g', 7), kindText(shown),
                              shown.trips == 1 ? "iteration" : "iterations")
                         .simplified();
    if (!shown.level.empty())
        sentences << QString("Each touches %1, which %2.")
                         .arg(qt(formatBytes(shown.workingSetBytes)),
                              shown.level == "memory" ? "no cache holds"
                                                      : "fits in " + qt(shown.level));
    return sentences;
}

QString methodText(const Profile& profile) {
    if (!profile.whyEstimated.empty())
        return "estimated";
    return profile.kernel.samples > 0 ? "measured in " + countText(profile.kernel.samples, "sample")
                                      : "measured";
}

std::vector<Portion> timeBudget(const Profile& profile, double seconds) {
    if (!profile.limit || !(seconds > 0))
        return {};
    double needed = profile.limit->shareAt(seconds).value_or(1);
    const double repeated = sumOver(profile.findings, [](const Finding& finding) {
        return finding.repeatsWork ? finding.cost : 0;
    });
    needed *= std::max(0.0, 1 - repeated);
    std::vector<Portion> portions{{"Needed at the limit", qt(formatShare(needed)), needed}};
    // Causes overlap, so their costs may add up to more than is lost.
    const double costs = sumOver(profile.findings, &Finding::cost);
    const double scale = costs > 1 - needed ? (1 - needed) / costs : 1;
    float opacity = 1;
    for (const Finding& finding : profile.findings) {
        portions.push_back({qt(finding.title),
                            qt(formatShare(finding.cost)),
                            scale * finding.cost,
                            {wasteInk, 0, opacity}});
        opacity = std::max(0.25F, opacity * 0.62F);
    }
    if (const double rest = 1 - needed - costs; rest >= 0.0005)
        portions.push_back({"Other", qt(formatShare(rest)), rest, {Ink::Faint}});
    return portions;
}

std::vector<Portion> stagePortions(const Profile& profile) {
    constexpr int mostNamed = 6;
    const std::vector<Tint> tints = stageTints(profile);
    std::vector<Portion> portions = listOf(profile.stages, [&](const StageProfile& stage) {
        return Portion{qt(stage.name), qt(formatShare(stage.share)), stage.share,
                       tints[stage.stage]};
    });
    std::ranges::stable_sort(portions, std::greater(), &Portion::size);
    if (const int others = countOf(portions) - mostNamed; others > 1) {
        const double rest = sumOver(std::span(portions).subspan(mostNamed), &Portion::size);
        portions.resize(mostNamed);
        portions.push_back({countText(others, "other"), qt(formatShare(rest)), rest, {Ink::Faint}});
    }
    return portions;
}

std::vector<Fact> topFindings(const Profile& profile) {
    return listOf(profile.findings | std::views::take(2), [](const Finding& finding) {
        return Fact{qt(finding.title + ". " + finding.message), qt(formatShare(finding.cost))};
    });
}

Fact verdictWithoutFindings(const Profile& profile) {
    const Profile::Verdict verdict = profile.verdict();
    return {qt(verdict.title), qt(verdict.message), !verdict.isNearLimit};
}

RemedyOutcome outcomeOf(const RemedyAttempt& attempt) {
    if (!attempt.sweep)
        return {attempt.failure.isEmpty() ? "Building, checking and timing…" : attempt.failure};
    RemedyOutcome outcome;
    QStringList details;
    double least = 1;
    double seemingly = 1;
    int timed = 0;
    for (const SweepPoint& point : std::span(attempt.sweep->points).subspan(1)) {
        details << qt(point.decision) + ": " +
                       (point.ratio ? speedupText(point.ratio->value) : qt(point.message));
        timed += point.ratio ? 1 : 0;
        seemingly = std::min(seemingly, point.ratio ? point.ratio->value : 1);
        if (point.trial && point.ratio && point.ratio->verdict() == Verdict::Faster &&
            point.ratio->value < least) {
            least = point.ratio->value;
            outcome = {QString("%1: trial %2, %3")
                           .arg(speedupText(least), trialName(*point.trial), qt(point.decision)),
                       *point.trial};
        }
    }
    if (outcome.fasterTrial == 0)
        outcome.text = timed == 0
                           ? "No edit could be timed. " + details.value(0)
                           : "Timed " + countText(timed, "edit") + "; none was clearly faster.";
    if (outcome.fasterTrial == 0 && seemingly < 0.97)
        outcome.text += " One seemed " + speedupText(seemingly) + ", but within the noise.";
    outcome.details = details.join('\n');
    return outcome;
}

Portion portionOf(InstructionKind kind) {
    // In the order of InstructionKind.
    constexpr std::array<Tint, 9> tints{{{Ink::Accent},
                                         {Ink::Accent, 0, 0.5F},
                                         {Ink::Run, 4},
                                         {Ink::Run, 0},
                                         {Ink::Run, 2},
                                         {Ink::Run, 1},
                                         {Ink::Run, 3},
                                         {Ink::Failure},
                                         {Ink::Faint}}};
    return {.name = qt(nameOf(kind)), .tint = tints.at(static_cast<std::size_t>(kind))};
}

std::vector<Portion> instructionMix(const HotLoop& loop) {
    return listOf(countsByKind(loop), [](const auto& counted) {
        Portion portion = portionOf(counted.first);
        portion.amount = QString::number(counted.second);
        portion.size = counted.second;
        return portion;
    });
}

std::vector<Fact> hotLoopFacts(const HotLoop& loop) {
    const auto spills = std::ranges::count_if(loop.instructions, [](const auto& instruction) {
        return instruction.kind == InstructionKind::Spill || instruction.touchesStack;
    });
    std::vector<Fact> facts{{QString::number(loop.instructions.size()), "instructions"},
                            {QString::number(loop.accumulators), "accumulators"},
                            {QString::number(spills), "spills", spills > 0}};
    if (loop.cycles > 0)
        facts.insert(facts.begin(), {cyclesText(loop.cycles), "cycles each"});
    return facts;
}

QString hotLoopVerdict(const HotLoop& loop) {
    if (!(loop.cycles > 0))
        return {};
    constexpr double clearlyMore = 1.15;
    QString text = QString("By LLVM's model of %1, ").arg(qt(loop.model));
    if (loop.cycles > clearlyMore * loop.throughputCycles)
        text += QString("instructions wait for each other's results; %1 would need only %2 cycles.")
                    .arg(qt(loop.busiestUnit), cyclesText(loop.throughputCycles));
    else
        text += QString("the bottleneck is %1.").arg(qt(loop.busiestUnit));
    if (loop.multiplyAddCycles > 0 && loop.cycles > clearlyMore * loop.multiplyAddCycles)
        text += QString(" The multiply-adds alone would take %1 cycles.")
                    .arg(cyclesText(loop.multiplyAddCycles));
    return text;
}

std::vector<Fact> counterFacts(const KernelProfile& kernel) {
    return listOf(kernel.counters, [](const KernelProfile::Counter& counter) {
        return Fact{largeCountText(counter.perCall), qt(counter.name)};
    });
}

std::vector<Fact> dispatchFacts(const DispatchProfile& dispatch) {
    std::vector<Fact> facts{{QString("%1, each of %2")
                                 .arg(dispatch.workgroups)
                                 .arg(countText(dispatch.threads, "thread")),
                             "Workgroups"},
                            {dispatch.sharedBytes > 0
                                 ? qt(formatBytes(static_cast<double>(dispatch.sharedBytes)))
                                 : "none",
                             "Shared memory"},
                            {dispatch.registers ? QString("%1 a thread").arg(*dispatch.registers)
                                                : "the driver does not tell",
                             "Registers"}};
    if (dispatch.occupancy)
        facts.push_back(
            {qt(formatShare(*dispatch.occupancy) +
                (dispatch.occupancyLimit.empty() ? "" : ", limited by ") + dispatch.occupancyLimit),
             "Occupancy"});
    for (const auto& [name, value] : dispatch.statistics)
        facts.push_back({qt(value), qt(name)});
    return facts;
}

} // namespace hone::gui
