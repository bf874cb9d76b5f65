#include "engine/space/gpu/tile_copy.h"

#include <algorithm>

namespace hone::space {

const KnobKind copyKnob{
    "STAGE.copy.TENSOR",
    "How the threads of STAGE copy TENSOR into shared memory. It has one decision.",
    {{"fixed", "Has neighbouring threads copy neighbouring vectors of TENSOR."}}};

const KnobKind layoutKnob{
    "STAGE.layout.TENSOR",
    "How the tile of TENSOR lies in shared memory: bank conflicts when it is written against those "
    "when it is read.",
    {{"plain", "Keeps the order that TENSOR has in global memory."},
     {"padded",
      "Keeps the order of TENSOR, with a gap after each row to spread the rows over the banks."},
     {"transposed", "Transposes the tile of TENSOR as it is copied."},
     {"transposed-padded", "Transposes the tile of TENSOR, with a gap after each row to spread the "
                           "rows over the banks."}}};

namespace {

/// A copy's stage and axes. The tile's two axes have their lengths as steps.
struct CopyAxes {
    int stage = 0;
    std::vector<int> others;
    Loop slow;
    Loop fast; ///< The operand's contiguous axis.
};

CopyAxes axesOf(const Program& program, const TileCopy& copy) {
    CopyAxes axes{program.size()};
    int position = 0;
    for (int axis = 0; axis < countOf(program[copy.site.stage].axes); ++axis) {
        if (axis == copy.side.axis)
            axes.fast = {position++, copy.side.step};
        else if (axis == copy.site.axis)
            axes.slow = {position++, copy.site.step};
        else if (uses(copy.read, axis))
            axes.others.push_back(position++);
    }
    if (copy.alongReduction)
        std::swap(axes.fast, axes.slow);
    return axes;
}

/// Neighbouring threads copy neighbouring vectors.
std::vector<Step> copySteps(const Program& program, const TileCopy& copy, const CopyAxes& axes) {
    const StageRef stage{axes.stage};
    std::vector<Step> steps{{"pack", {StageRef{copy.site.stage}, copy.number}},
                            {"share", {stage, copy.site}}};
    if (isPipelined(copy.staging))
        steps.push_back(
            {copy.staging == Staging::Prefetched ? "fetch_ahead" : "double_buffer", {stage}});
    const Int across = std::min(copy.threads, axes.fast.step / copy.width);
    LoopList loops;
    for (const int axis : axes.others)
        loops.add(axis, 1, LoopKind::Serial);
    loops.add(axes.slow.axis, std::min(axes.slow.step, copy.threads / across), LoopKind::Unrolled);
    loops.add(axes.fast.axis, across * copy.width, LoopKind::Unrolled);
    loops.add(axes.slow.axis, 1, LoopKind::Thread);
    loops.add(axes.fast.axis, copy.width, LoopKind::Thread);
    loops.add(axes.fast.axis, 1, LoopKind::Vector);
    loops.arrange(applyStep(program, steps.front()), axes.stage, steps);
    return steps;
}

/// Threads read best along the tile's side. Padding spreads the rows over the banks.
Offer layoutOffer(bool transposed, bool padded, bool alongReduction) {
    const char* name =
        transposed ? (padded ? "transposed-padded" : "transposed") : (padded ? "padded" : "plain");
    const bool needsPadding = transposed || alongReduction;
    return {{name, {transposed ? 3.0 : 0.0, padded ? 1.0 : 0.0}},
            {},
            (transposed == alongReduction ? 0.0 : 1.0) + (padded == needsPadding ? 0.0 : 1.5)};
}

} // namespace

Int tileBytes(Int elements, ScalarType type, Staging staging) {
    return roundUp(elements, widestAccess(type)) * bytesOf(promoted(type)) *
           (staging == Staging::DoubleBuffered ? 2 : 1);
}

Int shareOperand(Walk& walk, Questions& questions, const TileCopy& copy, Int used) {
    const CopyAxes axes = axesOf(walk.program(), copy);
    questions.settle(copyKnob, copySteps(walk.program(), copy, axes), copy.name);

    const ScalarType type = walk.program()[axes.stage].type;
    std::vector<Offer> offers;
    std::map<std::string, Int> bytes;
    for (const bool transposed : {false, true}) {
        const Loop& outer = transposed ? axes.fast : axes.slow;
        const Loop& inner = transposed ? axes.slow : axes.fast;
        std::vector<int> order = axes.others;
        order.insert(order.end(), {outer.axis, inner.axis});
        Step levels{"store_as"};
        for (const int axis : order)
            levels.arguments.emplace_back(LoopRef{axes.stage, axis, 1});
        for (const Int padding : {Int{0}, widestAccess(type)}) {
            Offer offer = layoutOffer(transposed, padding > 0, copy.alongReduction);
            const Int needed = bytes[offer.decision.name] =
                tileBytes(outer.step * (inner.step + padding), type, copy.staging);
            offer.choice = {{levels},
                            {"fits_shared", {used + needed, walk.target().gpu->sharedBytes}}};
            if (padding > 0)
                offer.choice.steps.push_back({"pad_rows", {StageRef{axes.stage}, padding}});
            offers.push_back(std::move(offer));
        }
    }
    return bytes[questions.ask(layoutKnob, std::move(offers), 4, copy.name).name];
}

} // namespace hone::space
