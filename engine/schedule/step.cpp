#include "engine/schedule/step.h"

#include "engine/ir/limits.h"
#include "engine/ir/size.h"
#include "engine/schedule/sentences.h"
#include "engine/schedule/transforms/transforms.h"
#include "engine/support/error.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"
#include "engine/support/refusal.h"
#include "engine/support/source_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone {
namespace {

using Arguments = std::vector<Argument>;

/// A registered transform or constraint. TransformUsage explains `usage`.
template <typename Function>
struct Entry {
    std::string_view name;
    std::vector<std::string_view> usage;
    std::string_view sentence; ///< For users. The words of `usage` stand for the arguments.
    Function function;
    bool forGpu = false;

    [[nodiscard]] TransformUsage described() const { return {name, usage, forGpu}; }
};

using Transform = std::function<void(Program&, const Arguments&)>;
using Constraint = std::function<std::optional<std::string>(const Program&, const Arguments&)>;

template <typename T>
struct Unpack {
    static T from(const Arguments& arguments, std::size_t at) { return std::get<T>(arguments[at]); }
};

template <typename T>
struct Unpack<const std::vector<T>&> {
    static std::vector<T> from(const Arguments& arguments, std::size_t at) {
        std::vector<T> rest;
        for (; at < arguments.size(); ++at)
            rest.push_back(std::get<T>(arguments[at]));
        return rest;
    }
};

/// Calls `function` with arguments that have been checked against its usage.
template <typename Result, typename Subject, typename... Parameters>
auto unpacking(Result (*function)(Subject, Parameters...)) {
    return [function](Subject program, const Arguments& arguments) {
        return [&]<std::size_t... At>(std::index_sequence<At...>) {
            return function(program, Unpack<Parameters>::from(arguments, At)...);
        }(std::index_sequence_for<Parameters...>{});
    };
}

std::vector<Entry<Transform>> arrangingTransforms() {
    using namespace transforms;
    return {
        {"split",
         {"AXIS", "N"},
         "Adds a loop that walks AXIS in steps of N, named AXIS:N.",
         unpacking(split)},
        {"reorder",
         {"LOOP", "..."},
         "Puts these loops into this order, outermost first, among their present positions.",
         unpacking(reorder)},
        {"unroll",
         {"LOOP"},
         "Writes out every iteration of LOOP. Unrolled spatial loops inside a reduction loop are "
         "the rows of a register tile.",
         unpacking(unroll)},
        {"vectorize",
         {"LOOP"},
         "Turns LOOP, the innermost loop, into as many vectors as it needs, the last one masked. "
         "Along a reduction axis, each vector is an accumulator of its own.",
         unpacking(vectorize)},
        {"parallel",
         {"LOOP"},
         "Deals the iterations of LOOP out to the threads. Adjacent parallel loops share one set "
         "of tasks, and cannot nest otherwise.",
         unpacking(parallel)},
        {"compute_at",
         {"STAGE", "LOOP"},
         "Computes, in each iteration of LOOP, the part of STAGE that the iteration reads. The "
         "loop must enclose all readers.",
         unpacking(computeAt)},
        {"precompute",
         {"STAGE"},
         "Computes STAGE, which is work on constants, once at creation.",
         unpacking(precompute)},
        {"store_as",
         {"LEVEL", "..."},
         "Lays STAGE, an intermediate, out in this order, outermost first.",
         unpacking(storeAs)},
        {"prefetch",
         {"STAGE", "TENSOR", "N"},
         "Makes STAGE prefetch N bytes beyond each read of TENSOR or, in an output with the "
         "stage's axes, beyond the matching element.",
         unpacking(prefetch)},
    };
}

std::vector<Entry<Transform>> rewritingTransforms() {
    using namespace transforms;
    return {
        {"inline",
         {"STAGE"},
         "Substitutes STAGE, which has no reduction, into its readers.",
         unpacking(inlineStage)},
        {"fuse",
         {"STAGE", "STAGE"},
         "Makes the first stage the epilogue of the second, a reduction that it alone reads, each "
         "element once. The result has the first one's name.",
         unpacking(fuse)},
        {"pack",
         {"STAGE", "N"},
         "Copies read number N of STAGE into TENSOR_packed, which has the reader's axes. Distinct "
         "reads count from 1, as written.",
         unpacking(pack)},
        {"extract",
         {"STAGE", "N"},
         "Moves call number N of STAGE into STAGE_shared, which every stage with that call then "
         "reads. It counts the distinct calls of exp, expm1, log, log1p, tanh, erf, erfc, "
         "sin, cos, sigmoid and pow, inner ones first.",
         unpacking(extract)},
        {"pad",
         {"STAGE", "N"},
         "Copies the tensor of read number N of STAGE, an else read, with its border into "
         "TENSOR_padded.",
         unpacking(pad)},
        {"flatten",
         {"AXIS", "AXIS"},
         "Joins two axes into one, as y and x into yx.",
         unpacking(flatten)},
        {"factor",
         {"AXIS", "N"},
         "Splits AXIS in two, as o into o and o_in. The inner axis has the extent N, with padding "
         "if that does not divide the whole.",
         unpacking(factor)},
        {"hoist",
         {"STAGE"},
         "Moves the factors and divisors that do not change during the sum of STAGE to its "
         "epilogue.",
         unpacking(hoist)},
        {"split_reduction",
         {"AXIS", "N"},
         "Reduces blocks of N along AXIS into a new stage, STAGE_partial, whose blocks can run in "
         "parallel.",
         unpacking(splitReduction)},
        {"split_phases",
         {"AXIS", "AXIS", "N"},
         "For a position, a tap and the stride N, drops the terms that a select sets to zero, as "
         "in a transposed convolution.",
         unpacking(splitPhases)},
        {"winograd",
         {"N", "AXIS", "..."},
         "Uses Winograd's F(N, 3), for tiles of 2 or 4, along each pair of a position and its "
         "three taps. It adds STAGE_weights, _inputs, _products and _outputs, and a guard.",
         unpacking(winograd)},
    };
}

std::vector<Entry<Transform>> gpuTransforms() {
    using namespace transforms;
    return {
        {"bind_workgroups",
         {"LOOP"},
         "Turns the iterations of LOOP into workgroups. Such loops stand outside all others; the "
         "innermost varies fastest.",
         unpacking(bindWorkgroups),
         true},
        {"bind_threads",
         {"LOOP"},
         "Turns the iterations of LOOP into the threads of a workgroup, wherever it stands; the "
         "innermost varies fastest. On a reduction axis, the threads combine their results through "
         "shared memory.",
         unpacking(bindThreads),
         true},
        {"share",
         {"STAGE", "LOOP"},
         "In each iteration of LOOP, the workgroup computes into shared memory the part of STAGE "
         "that its threads then read. The stage binds its own loops to threads, or else its "
         "elements are dealt out in turn.",
         unpacking(share),
         true},
        {"fetch_ahead",
         {"STAGE"},
         "Loads the next iteration's values of STAGE, a shared stage, into registers during this "
         "one.",
         unpacking(fetchAhead),
         true},
        {"double_buffer",
         {"STAGE"},
         "Loads the next iteration's values of STAGE into a second buffer, which leaves one "
         "barrier per iteration. Stages that are shared at one loop are all staged alike.",
         unpacking(doubleBuffer),
         true},
        {"pad_rows",
         {"STAGE", "N"},
         "Leaves N elements after each row of STAGE, a shared stage, so that the rows start in "
         "different banks.",
         unpacking(padRows),
         true},
        {"subgroup_reduce",
         {"STAGE"},
         "Combines the results of the threads of STAGE by subgroup operations, in place of shared "
         "memory. All threads must work on the same elements.",
         unpacking(subgroupReduce),
         true},
    };
}

const std::vector<Entry<Transform>>& transformRegistry() {
    static const std::vector<Entry<Transform>> entries = [] {
        std::vector<Entry<Transform>> all = arrangingTransforms();
        for (const auto group : {rewritingTransforms, gpuTransforms})
            std::ranges::move(group(), std::back_inserter(all));
        return all;
    }();
    return entries;
}

std::optional<std::string> always(const Program& /*program*/) {
    return std::nullopt;
}

/// The constraint that its first number is at most its second. `cause` is formatted with both.
Constraint atMost(std::string_view cause) {
    return [cause](const Program& /*program*/, const Arguments& numbers) {
        const Int needed = std::get<Int>(numbers[0]);
        const Int available = std::get<Int>(numbers[1]);
        return needed <= available
                   ? std::nullopt
                   : std::optional(fmt::format(fmt::runtime(cause), needed, available));
    };
}

std::optional<std::string> isConstant(const Program& program, StageRef tensor) {
    if (program.isConstant(tensor.stage))
        return std::nullopt;
    return fmt::format("'{}' changes from call to call", program[tensor.stage].name);
}

const std::vector<Entry<Constraint>>& constraintRegistry() {
    static const std::vector<Entry<Constraint>> entries = {
        {"always", {}, "Holds for every schedule.", unpacking(always)},
        {"fits_registers",
         {"N", "N"},
         "A tile is offered only if it fits in the registers.",
         atMost("the tile needs {} vector registers, and there are {}")},
        {"fits_workgroup",
         {"N", "N"},
         "A tile is offered only if the device allows a workgroup that many threads.",
         atMost("a workgroup needs {} threads, and may have {}")},
        {"fits_shared",
         {"N", "N"},
         "A decision is offered only if its tiles fit in a workgroup's shared memory.",
         atMost("a workgroup needs {} bytes of shared memory, and may have {}")},
        {"is_constant",
         {"TENSOR"},
         "A copy is made once only if its tensor is the same in every call.",
         unpacking(isConstant)},
    };
    return entries;
}

void checkNumber(Int number) {
    constexpr Int largest = Int{1} << 40;
    if (number < 1 || number > largest)
        throw Error(fmt::format("{} is not a number from 1 to {}", number, largest));
}

void checkStage(const Program& program, int stage, bool computed) {
    if (stage < 0 || stage >= program.size())
        throw Error(fmt::format("there is no stage number {}", stage));
    if (computed && !program[stage].isComputed())
        throw Error(fmt::format("'{}' is given, not computed", program[stage].name));
}

void checkAxis(const Program& program, int stage, int axis) {
    checkStage(program, stage, true);
    if (axis < 0 || axis >= countOf(program[stage].axes))
        throw Error(fmt::format("'{}' has no axis number {}", program[stage].name, axis));
}

/// False if `argument` is not of `kind`. Throws if it is, but refers to nothing.
bool matches(const Program& program, const Argument& argument, std::string_view kind) {
    if (const auto* number = std::get_if<Int>(&argument); number && kind == "N") {
        checkNumber(*number);
    } else if (const auto* stage = std::get_if<StageRef>(&argument);
               stage && (kind == "STAGE" || kind == "TENSOR")) {
        checkStage(program, stage->stage, kind == "STAGE");
    } else if (const auto* axis = std::get_if<AxisRef>(&argument); axis && kind == "AXIS") {
        checkAxis(program, axis->stage, axis->axis);
    } else if (const auto* loop = std::get_if<LoopRef>(&argument);
               loop && (kind == "LOOP" || kind == "LEVEL")) {
        checkAxis(program, loop->stage, loop->axis);
        checkNumber(loop->step);
        if (kind == "LOOP" && program[loop->stage].findLoop(loop->axis, loop->step) < 0)
            throw Error(fmt::format("there is no loop '{}'", toText(argument, program)),
                        "split the axis by that step first");
    } else {
        return false;
    }
    return true;
}

template <typename Function>
const Function& lookUp(const std::vector<Entry<Function>>& registry, std::string_view what,
                       const Program& program, const Step& step) {
    const auto entry = std::ranges::find(registry, step.name, &Entry<Function>::name);
    if (entry == registry.end()) {
        const auto names = listOf(registry, &Entry<Function>::name);
        throw Error(fmt::format("there is no {} called {}", what, inQuotes(step.name)),
                    fmt::format("use one of {}", fmt::join(names, ", ")));
    }
    const bool repeats = !entry->usage.empty() && entry->usage.back() == "...";
    const int named = countOf(entry->usage) - (repeats ? 1 : 0);
    const int given = countOf(step.arguments);
    bool fits = repeats ? given >= named : given == named;
    for (int at = 0; fits && at < given; ++at)
        fits = matches(program, step.arguments[at], entry->usage[std::min(at, named - 1)]);
    if (!fits)
        throw Error(fmt::format("wrong arguments for '{}'", step.name),
                    fmt::format("write {} {}", step.name, fmt::join(entry->usage, " ")));
    return entry->function;
}

/// A few steps can double a stage's size, so the limits are checked after every step.
void checkGrowth(const Stage& before, const Stage& after) {
    const auto check = [&](Int count, Int most, std::string_view what) {
        if (count > most)
            throw Refusal(
                fmt::format("{} would have more than {} {}", inQuotes(after.name), most, what));
    };
    constexpr std::string_view terms = "terms in an index";
    check(std::ssize(after.axes), limits::maxScheduledAxes, "axes");
    check(std::ssize(after.prefetches), limits::maxPrefetches, "prefetches");
    for (const auto part : {&Stage::body, &Stage::epilogue}) {
        if ((after.*part).operator->() == (before.*part).operator->())
            continue;
        const ExprSize size = sizeOf(after.*part);
        check(size.nodes, limits::maxScheduledNodes, "operations");
        check(size.indexTerms, limits::maxScheduledIndexTerms, terms);
    }
    if (!after.view)
        return;
    check(termCount(after.view->offset), limits::maxScheduledIndexTerms, terms);
    for (const Index& condition : after.view->inside)
        check(termCount(condition), limits::maxScheduledIndexTerms, terms);
}

} // namespace

Program applyStep(const Program& program, const Step& step) {
    interruptionPoint();
    Program changed = program;
    lookUp(transformRegistry(), "transform", program, step)(changed, step.arguments);
    if (changed.size() > limits::maxScheduledTensors)
        throw Refusal(fmt::format("a scheduled workload has at most {} tensors",
                                  limits::maxScheduledTensors));
    const Stage none;
    for (const int stage : changed.changedSince(program))
        checkGrowth(stage < program.size() ? program[stage] : none, changed[stage]);
    return changed;
}

std::optional<std::string> whyNot(const Program& program, const Step& constraint) {
    return lookUp(constraintRegistry(), "constraint", program, constraint)(program,
                                                                           constraint.arguments);
}

std::vector<TransformUsage> transformUsages() {
    return listOf(transformRegistry(), &Entry<Transform>::described);
}

std::vector<TransformUsage> constraintUsages() {
    return listOf(constraintRegistry(), &Entry<Constraint>::described);
}

std::string_view sentenceOfStep(std::string_view name) {
    const auto sentenceIn = [name](const auto& registry) {
        const auto entry = std::ranges::find(registry, name, [](auto& one) { return one.name; });
        return entry == registry.end() ? "" : entry->sentence;
    };
    const std::string_view sentence = sentenceIn(transformRegistry());
    return sentence.empty() ? sentenceIn(constraintRegistry()) : sentence;
}

std::string toText(const Argument& argument, const Program& program) {
    const auto axisText = [&](int stage, int axis) {
        return program[stage].name + "." + program[stage].axes[axis].name;
    };
    if (const auto* stage = std::get_if<StageRef>(&argument))
        return program[stage->stage].name;
    if (const auto* axis = std::get_if<AxisRef>(&argument))
        return axisText(axis->stage, axis->axis);
    if (const auto* loop = std::get_if<LoopRef>(&argument))
        return fmt::format("{}:{}", axisText(loop->stage, loop->axis), loop->step);
    return std::to_string(std::get<Int>(argument));
}

} // namespace hone
