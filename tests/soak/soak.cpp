// Checks many random kernels against the interpreter. docs/reliability.md describes it.
#include "engine/backend/host.h"
#include "engine/schedule/step.h"
#include "tests/support/hard_data.h"
#include "tests/support/random_case.h"
#include "tests/support/typed_cases.h"

#include <QCommandLineParser>
#include <fmt/format.h>

#include <numeric>

using namespace hone;
using namespace hone::test;

namespace {

constexpr std::size_t progressEvery = 500;

Workload mixedWorkload(std::uint64_t seed, Dice& dice) {
    return dice.percent(12) ? smallBuiltin(seed, dice) : generatedWorkload(seed, dice);
}

Workload workloadForHardData(std::uint64_t seed, Dice& dice) {
    const int kind = dice.below(100);
    return kind < 20   ? smallConvolution(seed, dice)
           : kind < 26 ? longSum(seed, dice)
           : kind < 50 ? smallBuiltin(seed, dice)
                       : generatedWorkload(seed, dice);
}

/// One part of the soak. Its name is that of its option.
struct Part {
    QString name;
    QString summary;
    CaseRecipe recipe;
    uint count = 0; ///< Unless options choose the parts.
};

/// Prints what it finds, and returns the number of faults.
int soak(const std::string& part, const CaseRecipe& recipe, std::uint64_t first,
         std::uint64_t count) {
    if (count == 0)
        return 0;
    std::vector<std::uint64_t> seeds(count);
    std::iota(seeds.begin(), seeds.end(), first);
    int faults = 0;
    TransformCounts counts;
    checkCases(recipe, seeds, [&](const Finding& finding) {
        countTransforms(finding, counts);
        if (!finding.fault.empty()) {
            ++faults;
            fmt::print("FAULT: {}\nTo repeat it: ./dev soak --{} 1 --from {}\n\n{}\n",
                       finding.fault, part, finding.seed, finding.notes);
            std::fflush(stdout);
        }
        if (const std::size_t done = finding.seed - first + 1; done % progressEvery == 0)
            fmt::print(stderr, "{}: {} of {}, {} faults\n", part, done, count, faults);
    });
    std::vector<std::string> uses;
    for (const TransformUsage& transform : transformUsages()) {
        if (!transform.forGpu || part.ends_with("vulkan"))
            uses.push_back(fmt::format("{} {}", transform.name, counts[transform.name]));
    }
    fmt::print("{}: {} kernels, seeds {} to {}: {} faults\nKernels by transform: {}\n", part, count,
               first, seeds.back(), faults, fmt::join(uses, ", "));
    return faults;
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    QCommandLineParser parser;
    parser.setApplicationDescription(
        "Checks random workloads under random schedules against the interpreter: every part, or "
        "only those that the options name.");
    parser.addHelpOption();
    const auto cpu = [](Dice& dice) { return randomCpu(hostTarget(), dice); };
    const std::vector<Part> parts{
        {"cpu", "on the CPU, on whole numbers", {mixedWorkload, cpu, 55}, 20'000},
        {"vulkan", "on the preferred Vulkan device", {mixedWorkload, randomGpu, 55}, 2'000},
        {"typed-cpu",
         "of every type on the CPU",
         {.workload = typedWorkload, .target = cpu, .stepsPercent = 55, .testData = true},
         10'000},
        {"typed-vulkan",
         "of every type on Vulkan",
         {.workload = typedWorkload, .target = randomGpu, .stepsPercent = 55, .testData = true},
         1'000},
        {"hard-cpu",
         "of the CPU's space on hard data",
         {.workload = workloadForHardData, .target = cpu, .draws = 1, .hardData = true},
         5'000},
        {"hard-vulkan",
         "of Vulkan's space on hard data",
         {.workload = workloadForHardData, .target = randomGpu, .hardData = true},
         500}};
    for (const Part& part : parts) {
        parser.addOption(
            {part.name,
             QString("Check N kernels %1. Default: %2.").arg(part.summary).arg(part.count), "N",
             "0"});
    }
    parser.addOption({"from", "Begin with this seed. Default: 1.", "SEED", "1"});
    parser.process(application);
    const auto number = [&](const QString& option) {
        bool valid = false;
        const uint value = parser.value(option).toUInt(&valid);
        if (!valid || !parser.positionalArguments().isEmpty())
            parser.showHelp(2);
        return value;
    };
    const bool chosen =
        std::ranges::any_of(parts, [&](const Part& part) { return parser.isSet(part.name); });
    // No shader comes twice, so Mesa's cache of them would only fill the disk.
    qputenv("MESA_SHADER_CACHE_DISABLE", "true");
    int faults = 0;
    for (const Part& part : parts) {
        faults += soak(part.name.toStdString(), part.recipe, number("from"),
                       chosen ? number(part.name) : part.count);
    }
    return faults == 0 ? 0 : 1;
}
