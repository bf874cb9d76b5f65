#include "engine/lower/cpu/kernel.h"

#include <fmt/format.h>

namespace hone::loop {

LinkedListing toListing(const Kernel& kernel) {
    const auto variable = [](int number) {
        return number == laneVariable ? "lane" : fmt::format("i{}", number);
    };
    const Names outer{variable, [&](int stage) { return kernel.program[stage].name; }};
    const Names inner{variable, [](int pointer) { return fmt::format("p{}", pointer); }};
    LinkedListing listing = toListing("compute", kernel.compute, outer);
    if (!kernel.prepare.empty())
        listing.add(toListing("\nprepare", kernel.prepare, outer));
    std::map<std::string, int, std::less<>> stages;
    for (int stage = 0; stage < kernel.program.size(); ++stage)
        stages[kernel.program[stage].name] = kernel.scheduledStages[stage];
    listing.findAccesses([&](std::string_view name) {
        const auto found = stages.find(name);
        return found == stages.end() ? -1 : found->second;
    });
    for (int number = 0; const Function& function : kernel.functions) {
        std::vector<std::string> parameters;
        for (int pointer = 0; pointer < function.pointerCount; ++pointer)
            parameters.push_back(inner.array(pointer));
        for (int passed = 1; passed <= function.variableCount; ++passed)
            parameters.push_back(variable(passed));
        LinkedListing tile =
            toListing(fmt::format("\ntile{}({})", number++, fmt::join(parameters, ", ")),
                      function.body, inner);
        tile.lines[1].place = function.origin;
        tile.findAccesses([&](std::string_view name) {
            const auto pointer = std::ranges::find(parameters, name) - parameters.begin();
            return pointer < function.pointerCount ? function.tensors[pointer] : -1;
        });
        listing.add(tile);
    }
    listing.add(toText(kernel.routines));
    return listing;
}

} // namespace hone::loop
