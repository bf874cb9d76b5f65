// Checks many random kernels against the interpreter. docs/reliability.md describes it.
#include "engine/backend/cpu/host.h"
#include "engine/schedule/step.h"
#include "tests/support/random_case.h"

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

/// Prints what it finds, and returns the number of faults.
int soak(std::string_view backEnd, const std::function<Target(Dice&)>& target, std::uint64_t first,
         std::uint64_t count) {
    if (count == 0)
        return 0;
    std::vector<std::uint64_t> seeds(count);
    std::iota(seeds.begin(), seeds.end(), first);
    int faults = 0;
    TransformCounts counts;
    checkCases({mixedWorkload, target, 55}, seeds, [&](const Finding& finding) {
        countTransforms(finding, counts);
        if (!finding.fault.empty()) {
            ++faults;
            fmt::print("FAULT: {}\nTo repeat it: ./dev soak --{} 1 --from {}\n\n{}\n",
                       finding.fault, backEnd, finding.seed, finding.notes);
            std::fflush(stdout);
        }
        if (const std::size_t done = finding.seed - first + 1; done % progressEvery == 0)
            fmt::print(stderr, "{}: {} of {}, {} faults\n", backEnd, done, count, faults);
    });
    std::vector<std::string> uses;
    for (const TransformUsage& transform : transformUsages()) {
        if (!transform.forGpu || backEnd != "cpu")
            uses.push_back(fmt::format("{} {}", transform.name, counts[transform.name]));
    }
    fmt::print("{}: {} kernels, seeds {} to {}: {} faults\nKernels by transform: {}\n", backEnd,
               count, first, seeds.back(), faults, fmt::join(uses, ", "));
    return faults;
}

} // namespace

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    QCommandLineParser parser;
    parser.setApplicationDescription(
        "Checks random workloads under random schedules against the interpreter: 20000 kernels "
        "on the CPU and 2000 on Vulkan, or only those that the options name.");
    parser.addHelpOption();
    parser.addOptions({{"cpu", "Check N kernels on the CPU.", "N", "0"},
                       {"vulkan", "Check N kernels on the preferred Vulkan device.", "N", "0"},
                       {"from", "Begin with this seed. Default: 1.", "SEED", "1"}});
    parser.process(application);
    const auto number = [&](const QString& option) {
        bool valid = false;
        const uint value = parser.value(option).toUInt(&valid);
        if (!valid || !parser.positionalArguments().isEmpty())
            parser.showHelp(2);
        return value;
    };
    const bool chosen = parser.isSet("cpu") || parser.isSet("vulkan");
    const uint first = number("from");
    const uint onCpu = chosen ? number("cpu") : 20'000;
    const uint onVulkan = chosen ? number("vulkan") : 2'000;
    // No shader comes twice, so Mesa's cache of them would only fill the disk.
    qputenv("MESA_SHADER_CACHE_DISABLE", "true");
    int faults =
        soak("cpu", [](Dice& dice) { return randomCpu(hostTarget(), dice); }, first, onCpu);
    faults += soak("vulkan", randomGpu, first, onVulkan);
    return faults == 0 ? 0 : 1;
}
