#include "engine/backend/listings.h"

#include "engine/backend/cpu/compile.h"
#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/source_text.h"

#include <algorithm>
#include <array>

namespace hone {
namespace {

template <Listing Level>
std::string printCompiled(const Trace& trace, const Target& target) {
    return listingOf(trace.result(), target, Level);
}

constexpr auto allListings = std::to_array<ListingKind>({
    {"schedule", "Schedule", false,
     [](const Trace& trace, const Target&) { return printSchedule(trace); }},
    {"nest", "Loop nest", false,
     [](const Trace& trace, const Target&) { return printNest(trace.result()); }},
    {"loops", "Lowered loops", true, printCompiled<Listing::Loops>},
    {"ir", "LLVM IR", true, printCompiled<Listing::LlvmIr>},
    {"asm", "Assembly", true, printCompiled<Listing::Assembly>},
});

} // namespace

std::span<const ListingKind> listingKinds() {
    return allListings;
}

const ListingKind& listingKindNamed(std::string_view name) {
    const auto* found = std::ranges::find(allListings, name, &ListingKind::name);
    if (found == allListings.end())
        throw Error("there is no listing called " + inQuotes(name));
    return *found;
}

} // namespace hone
