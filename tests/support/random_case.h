#pragma once
#include "engine/frontend/workload.h"
#include "engine/target/target.h"
#include "tests/support/dice.h"
#include "tests/support/isolation.h"

#include <map>

// The cases of the compilers' property tests and of the soak: a workload, a target and a schedule,
// all drawn from one seed.
namespace hone::test {

struct CaseRecipe {
    std::function<Workload(std::uint64_t seed, Dice&)> workload;
    std::function<Target(Dice&)> target;
    int stepsPercent = 0;  ///< The chance of random steps, and not just a walk of the space.
    int draws = 8;         ///< The most schedules that are drawn in search of short code.
    bool hardData = false; ///< It checks for `hardDataFault` instead.
    bool testData = false; ///< It checks for `testDataFault` instead.
};

[[nodiscard]] Workload generatedWorkload(std::uint64_t seed, Dice& dice);
/// Each in turn as the seed rises, at small sizes.
[[nodiscard]] Workload smallBuiltin(std::uint64_t seed, Dice& dice);

/// `base`, which this machine must be able to run, or at times a target that has the registers and
/// caches of another processor, so that their tiles and tails run here.
[[nodiscard]] Target randomCpu(Target base, Dice& dice);
/// This machine's device, at times described as another, so that its schedules run here.
[[nodiscard]] Target randomGpu(Dice& dice);

/// Checks each seed's case in isolation, for `roundTripFault` and `kernelFault`. The notes of a
/// finding are its target, workload and schedule.
void checkCases(const CaseRecipe& recipe, std::span<const std::uint64_t> seeds,
                const std::function<void(const Finding&)>& done);

/// By the name of a transform, the number of cases that used it.
using TransformCounts = std::map<std::string_view, int>;
void countTransforms(const Finding& finding, TransformCounts& counts);

/// Fails the current test, without ending it, for each case that is wrong.
TransformCounts verifyCases(const CaseRecipe& recipe, std::span<const std::uint64_t> seeds);

} // namespace hone::test
