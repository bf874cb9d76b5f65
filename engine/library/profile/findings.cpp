#include "engine/library/profile/findings.h"

#include "engine/library/queries.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"
#include "engine/support/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace hone {
namespace {

/// Shares of the call below these are not worth a finding.
constexpr double leastCost = 0.04;
constexpr double leastUnexplained = 0.15;
constexpr std::size_t mostFindings = 6;
/// For finding the edits of all remedies. Only a kernel of hundreds of stages needs as long.
constexpr std::chrono::milliseconds remedyTime{5000};

/// A symptom, weighed.
struct Suspect {
    Symptom symptom;
    double cost = 0;
    double uncapped = 0;  ///< The cost without regard to the stage's limit, which breaks ties.
    std::set<int> stages; ///< Those that it slows.
};

int countOfKind(const HotLoop& loop, std::initializer_list<InstructionKind> kinds) {
    return static_cast<int>(std::ranges::count_if(loop.instructions, [&](const auto& instruction) {
        return std::ranges::count(kinds, instruction.kind) > 0;
    }));
}

int spillsIn(const HotLoop& loop) {
    return static_cast<int>(std::ranges::count_if(loop.instructions, [](const auto& instruction) {
        return instruction.kind == InstructionKind::Spill ||
               (instruction.touchesStack && instruction.vectorBytes > 0);
    }));
}

/// The hottest loop of `stage`, or null.
const HotLoop* hotLoopOf(const Profile& profile, int stage) {
    const std::vector<HotLoop>& loops = profile.kernel.hotLoops;
    const auto found =
        std::ranges::find(loops, stage, [](const HotLoop& loop) { return loop.place.stage; });
    return found == loops.end() ? nullptr : &*found;
}

/// What the machine code adds to the message of a symptom with this cause.
std::string evidenceIn(const HotLoop& loop, Cause cause) {
    using enum InstructionKind;
    const auto counted = [&](int count, const char* what) {
        return count == 0 ? ""
                          : fmt::format(" Of the hot loop's {} instructions, {} {}.",
                                        loop.instructions.size(), count, what);
    };
    if (cause == Cause::Spills)
        return counted(spillsIn(loop), "save or restore a register");
    if (cause == Cause::StridedAccess)
        return counted(countOfKind(loop, {Gather, Shuffle}), "only gather or shuffle elements");
    if (cause == Cause::FewAccumulators && loop.cycles > 1.2 * loop.throughputCycles)
        return fmt::format(" By LLVM's model, an iteration takes {} cycles and has work for {}.",
                           formatNumber(loop.cycles), formatNumber(loop.throughputCycles));
    return "";
}

/// The share of the call by which `stage` falls short of its limit; all of its share if the limit
/// is not known, or proved too low.
double shortfallOf(const Profile& profile, const StageProfile& stage) {
    if (!profile.ofLimit && !(profile.limit && profile.limit->seconds < 1.05 * profile.seconds))
        return stage.share;
    return stage.limit ? stage.share * (1 - stage.ofLimit.value_or(1)) : stage.share;
}

/// The machine code has the last word on spills.
void checkSpills(const HotLoop& loop, const std::string& name, std::vector<Symptom>& symptoms) {
    const int spills = spillsIn(loop);
    if (spills == 0) {
        std::erase_if(symptoms, [](const Symptom& one) { return one.cause == Cause::Spills; });
    } else if (std::ranges::count(symptoms, Cause::Spills, &Symptom::cause) == 0) {
        // A reload can often run beside the arithmetic.
        symptoms.push_back(
            {Cause::Spills, loop.place, 0.5 * spills / countOf(loop.instructions),
             fmt::format("{} keeps more values at once than there are registers.", name)});
    }
}

void addSuspectsOf(const Profile& profile, const StageProfile& stage, std::vector<Symptom> symptoms,
                   std::vector<Suspect>& suspects) {
    const HotLoop* loop = hotLoopOf(profile, stage.stage);
    if (loop)
        checkSpills(*loop, stage.name, symptoms);
    const double shortfall = shortfallOf(profile, stage);
    for (Symptom& symptom : symptoms) {
        const double uncapped = symptom.waste * stage.share;
        const double cost =
            traitsOf(symptom.cause).slowsWork ? std::min(uncapped, shortfall) : uncapped;
        // The stages inside one parallel loop all suffer from its tasks.
        const auto same = std::ranges::find_if(suspects, [&](const Suspect& other) {
            return other.symptom.cause == symptom.cause && other.symptom.place == symptom.place;
        });
        if (same != suspects.end()) {
            same->cost += cost;
            same->uncapped += uncapped;
            same->stages.insert(stage.stage);
            continue;
        }
        symptom.message += loop ? evidenceIn(*loop, symptom.cause) : "";
        suspects.push_back({std::move(symptom), cost, uncapped, {stage.stage}});
    }
}

/// The suspects of one cause that are each too small to name become one, that of the largest.
std::vector<Suspect> withSmallOnesJoined(std::vector<Suspect> suspects) {
    std::vector<Suspect> joined;
    std::map<Cause, std::vector<Suspect>> small;
    for (Suspect& suspect : suspects)
        (suspect.cost < leastCost ? small[suspect.symptom.cause] : joined)
            .push_back(std::move(suspect));
    for (const auto& [cause, group] : small) {
        Suspect all = std::ranges::max(group, {}, &Suspect::cost);
        all.cost = sumOver(group, &Suspect::cost);
        for (const Suspect& one : group)
            all.stages.insert(one.stages.begin(), one.stages.end());
        if (group.size() > 1)
            all.symptom.message +=
                fmt::format(" The cost includes {} more such {}.", group.size() - 1,
                            group.size() == 2 ? "place" : "places");
        joined.push_back(std::move(all));
    }
    return joined;
}

/// What the measurements say of a stage that falls short of its limit with no symptom.
Symptom measuredSymptom(const Profile& profile, const StageProfile& stage) {
    const MachineLimit& limit = stage.limit.value();
    const double ofLimit = stage.ofLimit.value();
    const std::string start =
        fmt::format("{} runs at {} of the {}.", stage.name, formatShare(ofLimit), limit.name);
    const auto symptom = [&](Cause cause, const std::string& why) {
        return Symptom{cause, {stage.stage}, 1 - ofLimit, start + " " + why};
    };
    if (profile.kernel.seconds > 0 && profile.kernel.seconds < 0.8 * profile.seconds) {
        return symptom(
            Cause::Unexplained,
            fmt::format("The kernel took only {} while it was profiled, so the trial may "
                        "have been timed on a busy machine.",
                        formatSeconds(profile.kernel.seconds)));
    }
    constexpr double fewInstructions = 1e-7;
    if (profile.seconds < fewInstructions)
        return symptom(Cause::Unexplained, "So short a call is mostly the cost of calling.");
    const std::string& level = profile.limit.value().level;
    const double bytesPerSecond = profile.limit.value().levelBytesPerSecond;
    if (const double streaming = bytesPerSecond > 0 ? stage.work.bytes / bytesPerSecond : 0;
        level != "L1" && streaming > 0.2 * stage.seconds &&
        streaming > limit.arithmeticSeconds / 2) {
        return {Cause::MemoryWaits,
                {stage.stage},
                1 - ofLimit,
                fmt::format("{} moves {} to or from {}, which takes {} of its {} even as one plain "
                            "stream. Little arithmetic runs meanwhile.",
                            stage.name, formatBytes(stage.work.bytes), level,
                            formatSeconds(std::min(streaming, stage.seconds)),
                            formatSeconds(stage.seconds))};
    }
    using enum InstructionKind;
    const HotLoop* loop = hotLoopOf(profile, stage.stage);
    const int useful = loop ? countOfKind(*loop, {MultiplyAdd, Arithmetic, Division}) : 0;
    // Two arithmetic instructions a cycle are as many as most processors can start.
    if (loop && loop->cycles > 1.25 * std::max(loop->multiplyAddCycles, useful / 2.0)) {
        const int count = countOf(loop->instructions);
        return symptom(Cause::InstructionMix,
                       fmt::format("Of its hot loop's {} instructions, {} do arithmetic. By LLVM's "
                                   "model an iteration takes {} cycles, set by {}.",
                                   count, useful, formatNumber(loop->cycles),
                                   loop->cycles > 1.2 * loop->throughputCycles
                                       ? "instructions that wait for each other"
                                       : loop->busiestUnit));
    }
    return symptom(
        Cause::Unexplained,
        "The usual faults do not account for that, so it probably waits for data, or that limit "
        "is out of any schedule's reach.");
}

/// Unless the kernel is near its limit, adds a suspect for each stage that falls far short of its
/// own, if the others explain under a quarter of that. If there is then none at all, the stage that
/// loses most gets one.
void explainTheRest(const Profile& profile, std::vector<Suspect>& suspects) {
    if (!profile.whyEstimated.empty() || profile.ofLimit.value_or(1) >= nearTheLimit)
        return;
    const auto shortfall = [&](const StageProfile& stage) {
        return stage.ofLimit ? shortfallOf(profile, stage) : 0;
    };
    const auto add = [&](const StageProfile& stage, double cost) {
        suspects.push_back({measuredSymptom(profile, stage), cost, cost});
    };
    for (const StageProfile& stage : profile.stages) {
        const double explained = sumOver(suspects, [&](const Suspect& one) {
            return one.stages.contains(stage.stage) ? one.cost : 0;
        });
        if (shortfall(stage) >= std::max(2 * leastCost, 4 * explained))
            add(stage, shortfall(stage) - explained);
    }
    const StageProfile& worst = *std::ranges::max_element(profile.stages, {}, shortfall);
    if (suspects.empty() && shortfall(worst) >= leastCost)
        add(worst, shortfall(worst));

    // The kernel's limit lets all its work overlap, but its stages run one after another.
    const double inTurn = sumOver(profile.stages, [](const StageProfile& stage) {
        return stage.limit ? std::min(stage.limit->seconds, stage.seconds) : 0;
    });
    const MachineLimit& limit = profile.limit.value();
    if (const double cost = (inTurn - limit.seconds) / profile.seconds; cost >= 2 * leastCost) {
        suspects.push_back(
            {{Cause::StagesInTurn,
              {worst.stage},
              cost,
              fmt::format(
                  "The stages run one after another, so one's arithmetic hides none of "
                  "another's traffic. With each at its own limit, the kernel would reach {} "
                  "of the {}.",
                  formatShare(limit.seconds / inTurn), limit.name)},
             cost,
             cost});
    }
}

/// The samples have the last word on idle threads, unless other programs took the cores.
void checkThreads(const Profile& profile, std::vector<Suspect>& suspects) {
    const auto& threads = profile.kernel.threads;
    if (threads.size() < 2 || profile.kernel.busy)
        return;
    const auto working = listOf(threads, &KernelProfile::ThreadShare::working);
    const double idle = 1 - sumOver(working, std::identity()) / countOf(working);
    const auto [least, most] = std::ranges::minmax(working);
    const std::string evidence =
        fmt::format("The busiest thread worked for {} of the call, and the least busy for {}.",
                    formatShare(most), formatShare(least));
    double explained = 0;
    for (Suspect& suspect : suspects) {
        const Cause cause = suspect.symptom.cause;
        if (cause != Cause::IdleThreads && cause != Cause::ThreadStarts)
            continue;
        suspect.cost = std::min(suspect.cost, idle);
        suspect.symptom.message += " " + evidence;
        explained += suspect.cost;
    }
    const NestProfile& hottest = *std::ranges::max_element(profile.nest, {}, [](const auto& line) {
        return line.kind == LoopKind::Parallel ? line.share : -1;
    });
    // A kernel that is near its limit in the trial's timings only met a busy machine here.
    const double cost = std::min(idle, 1 - profile.ofLimit.value_or(0));
    if (explained < leastCost && cost >= leastUnexplained && hottest.kind == LoopKind::Parallel) {
        suspects.push_back({{Cause::IdleThreads, hottest.place, idle,
                             evidence + " The tasks are short or uneven, or another program took "
                                        "a core."},
                            cost / 2,
                            cost / 2});
    }
}

std::optional<Remedy> remedyFor(const Symptom& symptom, const Trial& trial) {
    const CauseTraits& traits = traitsOf(symptom.cause);
    Remedy remedy{std::string(traits.remedy), fmt::format("remedies for {}", traits.kind)};
    for (auto& [knob, decision, trace] : editsAgainst(symptom, trial.trace, trial.target))
        remedy.edits.push_back(
            {knob.empty() ? decision : knob + " = " + decision, std::move(trace)});
    return remedy.edits.empty() ? std::nullopt : std::optional(std::move(remedy));
}

} // namespace

std::vector<Finding> findingsOf(const Profile& profile,
                                const std::vector<StageDiagnosis>& diagnosis, const Trial& trial) {
    std::vector<Suspect> suspects;
    for (const StageDiagnosis& own : diagnosis) {
        const auto stage = std::ranges::find(profile.stages, own.stage, &StageProfile::stage);
        if (stage != profile.stages.end())
            addSuspectsOf(profile, *stage, own.symptoms, suspects);
    }
    suspects = withSmallOnesJoined(std::move(suspects));
    checkThreads(profile, suspects);
    std::erase_if(suspects, [](const Suspect& suspect) { return suspect.cost < leastCost; });
    explainTheRest(profile, suspects);
    std::ranges::stable_sort(suspects, std::greater(), [](const Suspect& suspect) {
        return std::pair(suspect.cost, suspect.uncapped);
    });
    suspects.resize(std::min(suspects.size(), mostFindings));

    std::vector<Finding> findings = listOf(suspects, [](const Suspect& suspect) {
        const auto& [cause, place, waste, message] = suspect.symptom;
        return Finding{std::string(traitsOf(cause).kind),
                       std::string(traitsOf(cause).title),
                       message,
                       place,
                       suspect.cost,
                       {},
                       cause == Cause::Recomputation};
    });
    runUntil({currentInterruption().stop, std::chrono::steady_clock::now() + remedyTime}, [&] {
        for (std::size_t at = 0; at < findings.size(); ++at)
            findings[at].remedy = remedyFor(suspects[at].symptom, trial);
    });
    return findings;
}

} // namespace hone
