#include "engine/ir/magnitudes.h"
#include "engine/ir/size.h"
#include "engine/ir/subexpressions.h"
#include "engine/space/accesses.h"
#include "engine/space/rules.h"
#include "engine/support/interruption.h"

#include <algorithm>
#include <cmath>

namespace hone::space {

const KnobKind normalizeKnob{
    "normalize",
    "Brings the workload into one form, however it was written. It has one decision.",
    {{"yes", "Shares repeated calls, inlines copies, fuses epilogues and joins contiguous axes, "
             "where they occur."}}};

const KnobKind inlineKnob{"STAGE.inline",
                          "Whether STAGE, which is read several times, is recomputed: more "
                          "arithmetic against a buffer's traffic.",
                          {{"yes", "Recomputes STAGE wherever it is read, and never stores it."},
                           {"no", "Computes STAGE into a buffer, which its readers load."}}};

namespace {

/// A larger expression is stored, not merged into its reader. Storing costs a hundredth of its
/// work, and a chain that was merged to the end would be copied whole at each link.
constexpr int mostMergedNodes = 256;

/// Whether `body` is a read, perhaps under a select on indices: padding, a transpose or a mask.
bool isCopy(const Expr& body) {
    if (body->op != Op::Select)
        return (body->op == Op::Read && !isGather(*body)) || body->op == Op::Literal;
    return readsOf(body->operands[0]).empty() && isCopy(body->operands[1]) &&
           isCopy(body->operands[2]);
}

/// How often each element of `stage` is read, on average.
double timesRead(const Program& program, int stage) {
    double reads = 0;
    for (const int number : program.consumers(stage)) {
        const Stage& consumer = program[number];
        const auto count = [&](const Expr& expr) {
            return static_cast<double>(std::ranges::count(
                readsOf(expr), stage, [](const Expr& read) { return read->source; }));
        };
        reads += count(consumer.body) * consumer.pointCount() +
                 count(consumer.epilogue) * static_cast<double>(consumer.elementCount());
    }
    return reads / static_cast<double>(program[stage].elementCount());
}

/// Whether `stage` has one value for each row of its consumers, and reads only inputs. Inlined, it
/// is evaluated once by each of a GPU's threads, where it would otherwise take a dispatch.
bool isRowValueOfInputs(const Program& program, int stage) {
    const auto isInput = [&](const Expr& read) {
        return program[read->source].role == Role::Input;
    };
    const auto readsByRow = [&](int number) {
        const Stage& consumer = program[number];
        return !isContraction(consumer) && !consumer.axes.empty() &&
               std::ranges::none_of(consumer.reads(), [&](const Expr& read) {
                   return read->source == stage && uses(read, countOf(consumer.axes) - 1);
               });
    };
    return std::ranges::all_of(program[stage].reads(), isInput) &&
           std::ranges::all_of(program.consumers(stage), readsByRow);
}

/// Inlining would lose a stage's axes, and so its hints.
bool mayInline(const Stage& stage) {
    return stage.role == Role::Intermediate && stage.reduction == Reduction::None &&
           !hasHints(stage) && sizeOf(stage.body).nodes <= mostMergedNodes;
}

/// Whether a changed stage reads more than `most` tensors.
bool readsTooMany(const Program& before, const Program& after, Int most) {
    return std::ranges::any_of(after.changedSince(before), [&](int number) {
        return number < before.size() && countOf(after.sources(number)) > most;
    });
}

/// Collects steps and applies them as it goes. A refused step is left out.
struct Rewriter {
    std::optional<Int> mostSources;
    Program program;
    std::vector<Step> steps;

    bool attempt(Step step) {
        std::optional<Program> next = tryStep(program, step);
        if (next && mostSources && readsTooMany(program, *next, *mostSources))
            next.reset();
        if (next) {
            program = std::move(*next);
            steps.push_back(std::move(step));
        }
        return next.has_value();
    }
};

bool fuseEpilogue(Rewriter& rewriter, int number) {
    const Program& program = rewriter.program;
    return std::ranges::any_of(program[number].reads(), [&](const Expr& read) {
        const Stage& source = program[read->source];
        return source.reduction != Reduction::None && source.role == Role::Intermediate &&
               program.consumers(read->source).size() == 1 &&
               program.isConstant(read->source) == program.isConstant(number) &&
               source.elementCount() == program[number].elementCount() &&
               sizeOf(source.epilogue).nodes <= mostMergedNodes &&
               rewriter.attempt({"fuse", {StageRef{number}, StageRef{read->source}}});
    });
}

/// Whether `call`, which takes `values` values, depends only on axes and constants, so that a table
/// no larger than `stage` can hold it from creation on.
bool isTableOfAxes(const Program& program, int stage, const Expr& call, double values) {
    bool usesAxis = false;
    bool constant = !program.isConstant(stage);
    forEachNode(call, [&](const Expr& node) {
        usesAxis = usesAxis || node->op == Op::IndexValue;
        constant = constant && (node->op != Op::Read || program.isConstant(node->source));
    });
    return usesAxis && constant && values <= real(program[stage].elementCount());
}

/// The outermost call in `stage` that the workload evaluates at least twice for each value, or that
/// is better read from a table.
std::optional<Step> findRepeatedCall(const Program& program, int number) {
    const std::vector<Expr> calls = transcendentalsOf(program[number].body);
    for (int call = countOf(calls); call > 0; --call) {
        const Detached wanted = detach(program[number], calls[call - 1]);
        const double values = Stage{.axes = wanted.axes}.pointCount();
        if (isTableOfAxes(program, number, wanted.body, values))
            return Step{"extract", {StageRef{number}, Int{call}}};
        // Values of a window or of a pair of operands may be too many to store.
        double largestRead = 0;
        for (const Expr& read : readsOf(wanted.body))
            largestRead = std::max(largestRead, real(program[read->source].elementCount()));
        if (values > largestRead)
            continue;
        double evaluations = 0;
        for (const int other : stagesThatMayHold(program, wanted.body)) {
            interruptionPoint();
            for (const Expr& candidate : transcendentalsOf(program[other].body))
                evaluations += detach(program[other], candidate).hasValuesOf(wanted)
                                   ? program[other].pointCount()
                                   : 0;
        }
        if (evaluations >= 2 * values)
            return Step{"extract", {StageRef{number}, Int{call}}};
    }
    return std::nullopt;
}

double octavesOfTerms(const Stage& sum) {
    return std::log2(sum.pointCount() / static_cast<double>(sum.elementCount()));
}

/// An upper bound on |log2 |factor|| for all inputs.
double octavesOfFactor(const Program& program, const Expr& factor) {
    if (factor->op == Op::Literal)
        return std::abs(std::log2(std::abs(factor->literal)));
    if (factor->op == Op::Multiply || factor->op == Op::Divide)
        return octavesOfFactor(program, factor->operands[0]) +
               octavesOfFactor(program, factor->operands[1]);
    if (!isPlainRead(factor))
        return HUGE_VAL;
    const Stage& source = program[factor->source];
    return isSoftmaxTotal(program, source) ? octavesOfTerms(source) : HUGE_VAL;
}

/// Whether `stage` is a sum with invariant factors or divisors that can move out of it. They must
/// stay if they keep the terms from overflow or underflow, as in `sum (X / top) * (X / top)`.
bool isSafeToHoist(const Program& program, const Stage& stage) {
    if (stage.reduction != Reduction::Sum)
        return false;
    Expr moved = accumulator(stage.accumulatorType());
    const Expr rest = pullFactors(stage, stage.body, moved);
    if (moved->operands.empty() || isWhole(moved->type))
        return !moved->operands.empty();
    // If the factors are applied last, what stays in the sum is computed as it is written.
    bool asWritten = false;
    forEachNode(stage.body, [&](const Expr& part) { asWritten = asWritten || part == rest; });
    if (asWritten && isContraction(stage))
        return true;
    // Allows the 1/n of a mean, and a margin.
    double allowed = octavesOfTerms(stage) + 8;
    for (const Node* step = &*moved; !step->operands.empty(); step = &*step->operands[0])
        allowed -= octavesOfFactor(program, step->operands[1]);
    return allowed >= 0;
}

void hoistFactors(Rewriter& rewriter, int number) {
    if (isSafeToHoist(rewriter.program, rewriter.program[number]))
        rewriter.attempt({"hoist", {StageRef{number}}});
}

/// A `factor` step for an axis that is read alone under / or % by a divisor of its extent.
std::optional<Step> findFactoring(const Stage& stage, int number) {
    for (const Expr& read : stage.reads()) {
        for (const Index& index : read->indices) {
            for (const auto& [atom, coefficient] : index.terms()) {
                const bool divides = atom.kind == Atom::Kind::Div || atom.kind == Atom::Kind::Mod;
                for (int axis = 0; divides && axis < countOf(stage.axes); ++axis) {
                    const Axis& whole = stage.axes[axis];
                    if (atom.operand() == Index::variable(axis) &&
                        whole.extent % atom.number == 0 && whole.extent > atom.number &&
                        !isHinted(whole))
                        return Step{"factor", {AxisRef{number, axis}, atom.number}};
                }
            }
        }
    }
    return std::nullopt;
}

/// A `flatten` step for two adjacent axes of an output that are contiguous in every tensor.
std::optional<Step> findFlattening(const Program& program, int number) {
    const Stage& stage = program[number];
    bool plain = stage.role == Role::Output && program.consumers(number).empty();
    const auto check = [&](const Expr& node) {
        plain =
            plain && node->op != Op::NonNegative && node->op != Op::IndexValue &&
            (node->op != Op::Read || (isPlainRead(node) && !program[node->source].isComputed()));
    };
    forEachNode(stage.body, check);
    forEachNode(stage.epilogue, check);
    if (!plain)
        return std::nullopt;
    Accesses accesses = accessesOf(program, number);
    std::vector<Access> all = std::move(accesses.operands);
    std::ranges::move(accesses.epilogue, std::back_inserter(all));
    all.push_back(accesses.result);
    const auto isFree = [](const Axis& axis) { return axis.extent > 1 && !isHinted(axis); };
    for (int inner = 1; inner < countOf(stage.axes); ++inner) {
        const Axis& axis = stage.axes[inner];
        if (isFree(axis) && isFree(stage.axes[inner - 1]) &&
            axis.reduces == stage.axes[inner - 1].reduces &&
            std::ranges::all_of(all, [&](const Access& access) {
                return access.strides[inner] != Access::irregular &&
                       access.strides[inner - 1] / axis.extent == access.strides[inner] &&
                       access.strides[inner - 1] % axis.extent == 0;
            }))
            return Step{"flatten", {AxisRef{number, inner - 1}, AxisRef{number, inner}}};
    }
    return std::nullopt;
}

} // namespace

void normalize(Walk& walk, const Inlining& inlining) {
    Rewriter rewriter{inlining.mostSources, walk.program()};
    const Program& program = rewriter.program;
    for (int number = 0; number < walk.program().size(); ++number) {
        for (auto step = findRepeatedCall(program, number);
             step && program.isLive(number) && rewriter.attempt(*step);)
            step = findRepeatedCall(program, number);
    }
    const Dataflow written(program);
    for (const int number : written.order()) {
        const Stage stage = program[number];
        if (!program.isLive(number) || stage.reduction != Reduction::None)
            continue;
        // Work on constants is free unless it is inlined.
        const bool inlines =
            mayInline(stage) && ((isCopy(stage.body) && stage.type == stage.body->type) ||
                                 (timesRead(program, number) <= 1 && !program.isConstant(number)));
        if (!fuseEpilogue(rewriter, number) && inlines)
            rewriter.attempt({"inline", {StageRef{number}}});
    }
    const Dataflow merged(program);
    for (const int number : merged.order()) {
        hoistFactors(rewriter, number);
        for (auto step = findFactoring(program[number], number); step && rewriter.attempt(*step);)
            step = findFactoring(program[number], number);
        for (auto step = findFlattening(program, number); step && rewriter.attempt(*step);)
            step = findFlattening(program, number);
    }
    walk.fix(normalizeKnob.of(), "yes", std::move(rewriter.steps));
}

void chooseInlining(Walk& walk, const Inlining& inlining) {
    const Dataflow before(walk.program());
    for (const int number : before.order()) {
        Rewriter rewriter{inlining.mostSources, walk.program()};
        const Program program = walk.program();
        const Stage stage = rewriter.program[number];
        if (!mayInline(stage) || program.isConstant(number) || !program.isLive(number))
            continue;
        const double repeats = inlining.oncePerRow && isRowValueOfInputs(program, number)
                                   ? 1
                                   : timesRead(program, number) - 1;
        const double extraOperations = repeats * operationCount(stage.body);
        const bool inContraction =
            std::ranges::any_of(program.consumers(number), [&](int consumer) {
                return isContraction(rewriter.program[consumer]);
            });
        if ((extraOperations > 32 && !inContraction) ||
            !rewriter.attempt({"inline", {StageRef{number}}}))
            continue;
        const std::size_t withoutHoisting = rewriter.steps.size();
        for (const int consumer : program.consumers(number))
            hoistFactors(rewriter, consumer);
        // Scaling a contraction's operand is free if it can be hoisted, and costly otherwise.
        const bool free = rewriter.steps.size() > withoutHoisting &&
                          std::ranges::all_of(program.consumers(number), [&](int consumer) {
                              return operationCount(rewriter.program[consumer].body) <=
                                     operationCount(walk.program()[consumer].body);
                          });
        if (free || extraOperations <= 32)
            walk.decide(inlineKnob.of(stage.name),
                        {{{"yes", {1}}, {rewriter.steps}, free ? 0 : extraOperations},
                         {{"no", {2}}, {}, inlining.storingCost}});
    }
}

} // namespace hone::space
