#include "engine/space/accesses.h"
#include "engine/space/footprints.h"
#include "engine/space/rules.h"
#include "engine/target/cache_line.h"

#include <algorithm>

namespace hone::space {

const KnobKind prefetchKnob{
    "STAGE.prefetch",
    "How far ahead STAGE fetches its largest operand: less waiting for memory against more "
    "instructions.",
    {{"none", "Leaves prefetching to the processor."},
     {"N", "Prefetches N bytes beyond each read."},
     {"next-visit",
      "Prefetches the next input row, and the output row that is about to be written."}}};

namespace {

/// Stages that take turns on a row leave memory idle while they compute. So one of them prefetches
/// the next row of `source`, and the output row that is about to be written.
std::optional<Offer> nextVisitPrefetch(const Program& program, int number, int source) {
    const Stage& stage = program[number];
    const std::vector<int> outputs = program.withRole(Role::Output);
    const auto output = std::ranges::find_if(
        outputs, [&](int other) { return coversOutput(stage, program[other]); });
    if (stage.site.kind != Site::Kind::InLoop || output == outputs.end())
        return std::nullopt;
    const Int bytes =
        static_cast<Int>(volumeOf(Footprints(program).boxOf(number))) * bytesOf(stage.type);
    constexpr double busy = 8;
    return Offer{{"next-visit", {2}},
                 {{{"prefetch", {StageRef{number}, StageRef{source}, bytes}},
                   {"prefetch", {StageRef{number}, StageRef{*output}, cacheLineBytes}}}},
                 operationCount(stage.body) >= busy ? -1.0 : 0.0};
}

} // namespace

void choosePrefetch(Walk& walk, int stage) {
    const Program& program = walk.program();
    int largest = -1;
    double largestBytes = static_cast<double>(walk.target().l2Bytes);
    for (const Expr& read : readsOf(program[stage].body)) {
        const Stage& source = program[read->source];
        const bool streams =
            source.role != Role::Intermediate || source.site.kind == Site::Kind::Creation;
        if (streams && !isGather(*read) && sizeInBytes(source) > largestBytes) {
            largest = read->source;
            largestBytes = sizeInBytes(source);
        }
    }
    if (largest < 0)
        return;
    std::vector<Offer> offers{{{"none", {1}}}};
    for (const Int bytes : {1024, 4096, 16384})
        offers.push_back({{std::to_string(bytes), {static_cast<double>(bytes)}},
                          {{{"prefetch", {StageRef{stage}, StageRef{largest}, bytes}}}}});
    if (const std::optional<Offer> ahead = nextVisitPrefetch(program, stage, largest))
        offers.push_back(*ahead);
    walk.decide(prefetchKnob.of(program[stage].name), std::move(offers));
}

} // namespace hone::space
