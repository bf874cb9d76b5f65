#include "engine/library/machine_limit.h"

#include "engine/library/queries.h"
#include "engine/support/error.h"
#include "engine/support/units.h"
#include "engine/target/hardware.h"

#include <fmt/core.h>

namespace hone {
namespace {

/// A kernel that is as good as the probe may seem this much faster, by the error of two timings.
constexpr double timingError = 1.03;

/// A rate that was not measured bounds nothing.
double secondsAtRate(double amount, double perSecond) {
    return perSecond > 0 ? amount / perSecond : 0;
}

} // namespace

std::optional<double> MachineLimit::shareAt(double measuredSeconds) const {
    return seconds <= measuredSeconds ? std::optional(seconds / measuredSeconds) : std::nullopt;
}

std::string MachineLimit::textAt(double measuredSeconds) const {
    const std::optional<double> share = shareAt(measuredSeconds);
    if (!share && seconds <= timingError * measuredSeconds)
        return fmt::format("at the {}, as closely as timings can tell", name);
    if (!share)
        return fmt::format("above the stored {}, which the next run measures again", name);
    const std::string doubt = doubtAbout(roofQuality);
    return fmt::format("{} of the {}{}", formatShare(*share), name,
                       doubt.empty() ? "" : " (" + doubt + ")");
}

std::string MachineLimit::ratesAt(double measuredSeconds) const {
    const auto rate = [&](double amount) { return formatNumber(amount / measuredSeconds / 1e9); };
    return (work.flops() > 0 ? rate(work.flops()) + " GFLOP/s and " : "") + rate(work.bytes) +
           " GB/s executed";
}

std::optional<MachineLimit> limitOf(const Work& work, const Target& target, const Roof& roof) {
    // Many processors have adders and a divider beside their multiply-add units, so each is a
    // limit of its own. No known one has more adders than multiply-add units.
    const double mixedRate =
        roof.f32MixedPerSecond > 0 ? roof.f32MixedPerSecond : roof.f32FlopsPerSecond;
    double multiplying = 0;
    double all = 0;
    double dividing = 0;
    for (const auto& [type, counted] : work.instructions) {
        // A lane holds one integer product, and no machine has more multipliers for those than for
        // f32.
        if (isWhole(type)) {
            multiplying += secondsAtRate(2 * counted.multiplies, roof.f32FlopsPerSecond);
            continue;
        }
        // The other rates of a type are taken to be to those of f32 as its multiply-add peak is.
        const double slowdown = secondsAtRate(roof.f32FlopsPerSecond, roof.peakOf(nameOf(type)));
        multiplying += slowdown * secondsAtRate(2 * counted.multiplies, roof.f32FlopsPerSecond);
        all += slowdown * secondsAtRate(counted.multiplies + counted.others, mixedRate);
        dividing += slowdown * secondsAtRate(counted.divisions, roof.f32DivisionsPerSecond);
    }
    const std::vector<MemoryLevel> levels = hardwareOf(target).memoryLevels(target, roof);
    const auto home = std::find_if(levels.begin(), levels.end() - 1, [&](const MemoryLevel& level) {
        return work.bytes <= static_cast<double>(level.reach);
    });
    // The nearest cache serves loads and stores side by side. Further out, a store is a read too.
    const double moved = home == levels.begin() && !home->byCopying
                             ? std::max(work.bytes - work.writtenBytes, work.writtenBytes)
                             : work.bytes;

    MachineLimit limit{.work = work,
                       .arithmeticSeconds = std::max({multiplying, all, dividing}),
                       .level = home->name,
                       .levelBytesPerSecond = home->bytesPerSecond,
                       .roofQuality = roof.quality};
    const auto consider = [&](double seconds, const std::string& name) {
        // Where one unit does all the arithmetic, the two peaks are equal, and the first names it.
        constexpr double clearlyMore = 1.01;
        limit.name = seconds > clearlyMore * limit.seconds ? name : limit.name;
        limit.seconds = std::max(limit.seconds, seconds);
    };
    consider(multiplying, "multiply-add peak");
    consider(all, "arithmetic peak");
    consider(dividing, "division peak");
    consider(secondsAtRate(moved, home->bytesPerSecond), home->name + " bandwidth");
    return limit.seconds > 0 ? std::optional(limit) : std::nullopt;
}

std::optional<MachineLimit> limitOf(const Trial& trial, const TargetRecord& target) {
    const std::optional<Roof> roof = roofOf(target);
    // The schedule of a failed trial may be one that cannot run.
    if (!roof || trial.record.status != TrialStatus::Ok)
        return std::nullopt;
    return limitOf(executedWork(trial.trace.result()).total, trial.target, *roof);
}

std::optional<MachineLimit> limitOf(Database& database, const TuningRecord& trial) {
    try {
        return limitOf(loadTrial(database, trial.id), database.target(trial.target));
    } catch (const Error&) {
        return std::nullopt; // The rest of such a trial can still be shown.
    }
}

bool beatsItsRoof(Database& database, const Program& workload, RecordId target) {
    const std::optional<RecordId> known = findWorkload(database, {.program = workload});
    if (!known)
        return false;
    return std::ranges::any_of(database.topK(*known, target, 1), [&](const TuningRecord& best) {
        const std::optional<MachineLimit> limit = limitOf(database, best);
        return limit && limit->seconds > timingError * reportedSeconds(best).value();
    });
}

std::string doubtAbout(RoofQuality quality) {
    if (quality == RoofQuality::Quiet)
        return "";
    return quality == RoofQuality::Disturbed ? "measured on a busy machine"
                                             : "measured by an earlier release";
}

} // namespace hone
