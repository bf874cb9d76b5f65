#include "engine/backend/listings.h"

#include "engine/backend/cpu/compile.h"
#include "engine/backend/vulkan/shader_listings.h"
#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/source_text.h"

#include <algorithm>
#include <array>

namespace hone {
namespace {

template <Listing Level, std::string (*PrintShaders)(const Program&, const Target&)>
std::string printCompiled(const Trace& trace, const Target& target) {
    return target.gpu ? PrintShaders(trace.result(), target)
                      : listingOf(trace.result(), target, Level);
}

constexpr auto cpuListings = std::to_array<ListingKind>({
    {"schedule", "Schedule", false,
     [](const Trace& trace, const Target&) { return printSchedule(trace); }},
    {"nest", "Loop nest", false,
     [](const Trace& trace, const Target&) { return printNest(trace.result()); }},
    {"loops", "Lowered loops", true, printCompiled<Listing::Loops, dispatchListing>},
    {"ir", "LLVM IR", true, printCompiled<Listing::LlvmIr, glslListing>},
    {"asm", "Assembly", true, printCompiled<Listing::Assembly, spirvListing>},
});

constexpr auto gpuListings = std::to_array<ListingKind>({
    cpuListings[0],
    cpuListings[1],
    {"dispatches", "Dispatches", true, cpuListings[2].print},
    {"glsl", "GLSL", true, cpuListings[3].print},
    {"spirv", "SPIR-V", true, cpuListings[4].print},
});

} // namespace

std::span<const ListingKind> listingKinds(bool ofGpu) {
    return ofGpu ? gpuListings : cpuListings;
}

const ListingKind& listingKindNamed(std::string_view name, bool ofGpu) {
    for (std::size_t level = 0; level < cpuListings.size(); ++level) {
        if (cpuListings[level].name == name || (ofGpu && gpuListings[level].name == name))
            return listingKinds(ofGpu)[level];
        if (gpuListings[level].name == name)
            throw Error("a kernel for the CPU has no " + inQuotes(name),
                        "its listing of that level is " + inQuotes(cpuListings[level].name));
    }
    throw Error("there is no listing called " + inQuotes(name));
}

} // namespace hone
