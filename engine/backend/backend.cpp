#include "engine/backend/backend.h"

#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/source_text.h"

#include <algorithm>

/// Declares and calls a function that a back end's own folder defines.
#define HONE_BACKEND(add)                                                                          \
    void add(std::vector<Backend>&);                                                               \
    add(all)

namespace hone {

const std::vector<Backend>& backends() {
    static const std::vector<Backend> list = [] {
        std::vector<Backend> all;
        HONE_BACKEND(addCpuBackend);
        HONE_BACKEND(addVulkanBackend);
        return all;
    }();
    return list;
}

const Backend& backendNamed(std::string_view name) {
    const auto found = std::ranges::find(backends(), name, &Backend::name);
    if (found == backends().end())
        throw Error("there is no back end " + inQuotes(name));
    return *found;
}

const Backend& backendOf(const Target& target) {
    return backendNamed(target.backend);
}

std::vector<ListingKind> listingsWith(std::initializer_list<ListingKind> own) {
    std::vector<ListingKind> all{
        {"schedule", "Schedule", false,
         [](const Trace& trace, const Target&) { return printSchedule(trace); }},
        {"nest", "Loop nest", false,
         [](const Trace& trace, const Target&) { return printNest(trace.result()); },
         [](const Trace& trace, const Target&) { return linkedNest(trace.result()); }}};
    all.insert(all.end(), own);
    return all;
}

const ListingKind& listingKindNamed(std::string_view name, const Target& target) {
    const Backend& own = backendOf(target);
    for (const Backend& backend : backends()) {
        const auto found = std::ranges::find(backend.listings, name, &ListingKind::name);
        if (found == backend.listings.end())
            continue;
        const ListingKind& kind = own.listings.at(found - backend.listings.begin());
        if (kind.name == name || backend.name == hostBackend)
            return kind;
        throw Error("a kernel for " + own.title + " has no " + inQuotes(name),
                    "its listing of that level is " + inQuotes(kind.name));
    }
    throw Error("there is no listing called " + inQuotes(name));
}

} // namespace hone
