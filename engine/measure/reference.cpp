#include "engine/measure/reference.h"

#include "engine/backend/host.h"
#include "engine/ir/useful_work.h"
#include "engine/space/estimate.h"
#include "engine/space/space.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

namespace hone {
namespace {

using Outputs = std::map<int, ExpectedOutput>;

// Budgets in points, of which the interpreter evaluates some ten million a second.
constexpr double pointsWorthCompiling = 2e5;
constexpr double spotCheckPoints = 2e5;
constexpr double pointsOfOneSpotCheck = 4e6;
constexpr double samplePoints = 8e6;
constexpr double secondsToDrawAByte = 1e-9;
/// The share of those budgets that each further family of data gets.
constexpr double furtherShare = 0.25;

constexpr Int fewestSamples = 64;
constexpr Int mostSamples = 1 << 16;
constexpr double spotCheckTolerance = 1e-8; ///< Both sides are f64, but add in different orders.

/// About how many points the interpreter evaluates for one element of `output`.
double pointsOfOneElement(const Program& workload, int output) {
    std::map<int, std::vector<Interval>> needed;
    for (const Int extent : workload[output].shape())
        needed[output].push_back({extent / 2, extent / 2});
    double points = 0;
    for (int number = output; number >= 0; --number) {
        const Stage& stage = workload[number];
        if (!stage.isComputed() || (number != output && !needed.contains(number)))
            continue;
        std::vector<Interval> box = stage.axisRanges();
        std::ranges::copy(needed[number], box.begin());
        points += std::min(productOver(box, &Interval::size), stage.pointCount());
        for (const Expr& read : stage.reads()) {
            std::vector<Interval>& region = needed[read->source];
            for (int axis = 0; axis < countOf(read->indices); ++axis) {
                const Int last = workload[read->source].axes[axis].extent - 1;
                Interval side = bounds(read->indices[axis], box);
                side = {std::clamp<Int>(side.min, 0, last), std::clamp<Int>(side.max, 0, last)};
                if (axis == countOf(region))
                    region.push_back(side);
                region[axis] = {std::min(region[axis].min, side.min),
                                std::max(region[axis].max, side.max)};
            }
        }
    }
    return points;
}

/// The last element and the first; then by turns one anywhere, and one on edges or at a corner.
Int sampleOffset(const Stage& output, Int turn, std::mt19937_64& random) {
    if (turn < 2)
        return turn == 0 ? output.elementCount() - 1 : 0;
    return drawOffset(output.shape(), turn % 2 == 1, random);
}

ExpectedOutput expecting(const Stage& output, const std::vector<Exact>& values,
                         std::vector<Int> offsets) {
    if (output.type != ScalarType::I64)
        return {output, {values.begin(), values.end()}, std::move(offsets)};
    std::string elements(bytesOf(output.type, std::ssize(values)), '\0');
    for (Int at = 0; at < std::ssize(values); ++at)
        setElement(output.type, elements.data(), at, values[at]);
    return ExpectedOutput::ofStored(output, std::move(elements), std::move(offsets));
}

/// Interprets as many elements of `output` as `points` allow, and at least one.
ExpectedOutput interpretSample(Interpreter& interpreter, int number, const Stage& output,
                               double points) {
    std::mt19937_64 random(number);
    std::set<Int> seen;
    std::vector<Int> offsets;
    std::vector<Exact> values;
    const Int limit = interpreter.pointsEvaluated() + static_cast<Int>(points);
    const Int turns = std::min(mostSamples, 4 * output.elementCount());
    for (Int turn = 0; turn < turns && interpreter.pointsEvaluated() <= limit; ++turn) {
        if (const Int offset = sampleOffset(output, turn, random); seen.insert(offset).second) {
            offsets.push_back(offset);
            values.push_back(interpreter.exactElement(number, offset));
        }
    }
    return expecting(output, values, std::move(offsets));
}

ExpectedOutput interpretAll(Interpreter& interpreter, int number, const Stage& output) {
    std::vector<Exact> values(output.elementCount());
    for (Int offset = 0; offset < std::ssize(values); ++offset)
        values[offset] = interpreter.exactElement(number, offset);
    return expecting(output, values, {});
}

/// Computes and stores in f64 what was f32. Integers and narrow floats stay as they are.
Program widenedToF64(Program workload) {
    for (int number = 0; number < workload.size(); ++number) {
        Stage stage = workload[number];
        if (stage.isComputed()) {
            // A reduction's implied cast moves to an epilogue, so that it still rounds.
            if (stage.reduction == Reduction::None)
                stage.body = cast(stage.type, stage.body);
            else if (stage.type != stage.accumulatorType())
                stage.epilogue = computedIn(ScalarType::F64, stage.storedValue());
            stage.body = computedIn(ScalarType::F64, stage.body);
        }
        stage.type = stage.type == ScalarType::F32 ? ScalarType::F64 : stage.type;
        workload.replace(number, std::move(stage));
    }
    return workload;
}

/// Works out a workload's outputs for one set of data after another, the cheapest sound way.
class Solver {
public:
    Solver(const Program& workload, double budgetSeconds)
        : m_workload(workload), m_outputs(workload.withRole(Role::Output)),
          m_budgetSeconds(budgetSeconds) {
        if (totalPoints(workload) < pointsWorthCompiling)
            return;
        m_plain = plainTrace(widenedToF64(workload), hostTarget()).result();
        m_seconds =
            estimateSeconds(*m_plain, hostTarget()) + externalBytes(workload) * secondsToDrawAByte;
        for (const int output : m_outputs)
            m_elementPoints[output] = pointsOfOneElement(workload, output);
    }

    /// The `first` data gets the whole budget, and the interpreter confirms its compiled result.
    Outputs solve(const TestData& data, bool first) {
        Interpreter interpreter(m_workload, data.reader());
        const double share = first ? 1 : furtherShare;
        const double points = shareOf(samplePoints) * share;
        const bool tooSlow = m_seconds > m_budgetSeconds * share;
        const bool sampling =
            m_plain && tooSlow && std::ranges::all_of(m_outputs, [&](int output) {
                return m_elementPoints.at(output) * fewestSamples <= shareOf(samplePoints);
            });
        TensorValues compiled = m_plain && !sampling ? runCompiled(data) : TensorValues();
        Outputs outputs;
        for (const int number : m_outputs) {
            const Stage& output = m_workload[number];
            if (sampling) {
                outputs.emplace(number, interpretSample(interpreter, number, output, points));
            } else if (m_plain) {
                if (first)
                    spotCheck(interpreter, data, number, compiled.at(number).data());
                outputs.emplace(number, expected(number, std::move(compiled.at(number))));
            } else {
                outputs.emplace(number, interpretAll(interpreter, number, output));
            }
        }
        return outputs;
    }

private:
    [[nodiscard]] double shareOf(double points) const { return points / countOf(m_outputs); }

    /// The outputs, as elements of their types in `m_plain`, packed into vectors of doubles.
    TensorValues runCompiled(const TestData& data) {
        const Target host = hostTarget();
        if (!m_kernel)
            m_kernel = backendOf(host).compile(*m_plain, host);
        TensorValues inputs;
        TensorValues outputs;
        std::vector<void*> tensors;
        for (const int number : externalTensors(m_workload)) {
            const bool given = m_workload[number].role != Role::Output;
            const ScalarType type = (*m_plain)[number].type;
            std::vector<double>& memory = (given ? inputs : outputs)[number];
            memory.resize(ceilDiv(bytesOf(type, m_workload[number].elementCount()), 8));
            if (given)
                data.store(number, type, memory.data());
            tensors.push_back(memory.data());
        }
        runOnHost(*m_kernel, tensors);
        return outputs;
    }

    [[nodiscard]] ExpectedOutput expected(int number, std::vector<double> memory) const {
        const Stage& output = m_workload[number];
        if ((*m_plain)[number].type == ScalarType::F64)
            return {output, std::move(memory)};
        std::string elements(tensorBytes(output), '\0');
        std::memcpy(elements.data(), memory.data(), elements.size());
        return ExpectedOutput::ofStored(output, std::move(elements));
    }

    /// The compiled reference shares its lowering with the candidates; the interpreter does not.
    void spotCheck(Interpreter& interpreter, const TestData& data, int number,
                   const void* got) const {
        if (m_elementPoints.at(number) > pointsOfOneSpotCheck)
            return;
        Stage output = m_workload[number];
        output.type = (*m_plain)[number].type;
        ErrorLimits limits{.tolerance = spotCheckTolerance,
                           .sensitivity = sensitivitiesOf(m_workload)[number]};
        RoundingBounds bounds(m_workload, data.reader(),
                              [](ScalarType type) { return traitsOf(type).tolerance; });
        bounds.allowPoints(static_cast<Int>(spotCheckPoints));
        limits.boundsOf = [&](Int offset) { return bounds.element(number, offset); };
        const std::string mismatch =
            interpretSample(interpreter, number, output, shareOf(spotCheckPoints))
                .mismatch(got, limits);
        if (!mismatch.empty())
            throw Error("two ways of computing it in f64 disagree: " + mismatch,
                        "either the order of its additions decides its result, which another "
                        "'range' for its inputs may cure, or Hone has a bug");
    }

    const Program& m_workload;
    std::vector<int> m_outputs;
    double m_budgetSeconds;
    std::optional<Program> m_plain; ///< None if the workload is small enough to interpret whole.
    double m_seconds = 0;           ///< To draw its tensors in f64, and to run it.
    std::map<int, double> m_elementPoints; ///< By output.
    std::optional<CompiledKernel> m_kernel;
};

/// How many points the rounding bounds of one output may evaluate. It is enough for the longest
/// sum, but grows no faster than the tensors' bytes, which a run's timeout allows for.
Int pointsOfBounds(const Program& workload) {
    constexpr double leastPoints = 5e6;
    double longest = 0;
    for (int number = 0; number < workload.size(); ++number) {
        const Stage& stage = workload[number];
        longest = std::max(longest, stage.pointCount() / static_cast<double>(stage.elementCount()));
    }
    return static_cast<Int>(
        std::max(leastPoints, std::min(2 * longest, externalBytes(workload) / 2)));
}

using Family = TestData::Family;

/// Random data for a task whose outputs may be all zero on the usual kind, likeliest first.
constexpr std::array<TestData::Recipe, 10> informativeRecipes{{{Family::Spread, 0},
                                                               {Family::Spread, 1},
                                                               {Family::Spread, 2, 16},
                                                               {Family::Spread, 3, -16},
                                                               {Family::SameSigned, 0, 16},
                                                               {Family::SameSigned, 0, -16},
                                                               {Family::Spread, 4, 1e4},
                                                               {Family::SameSigned, 0, 1e8},
                                                               {Family::SameSigned, 0, -1e8},
                                                               {Family::Spread, 5, 1e-4}}};

} // namespace

Reference::Reference(const MeasureTask& task, TestData data, Outputs outputs, std::string label)
    : m_data(std::move(data)), m_outputs(std::move(outputs)), m_label(std::move(label)),
      m_points(pointsOfBounds(task.workload)), m_sensitivities(sensitivitiesOf(task.workload)) {
    // Where ties are usual, a wrong element need not be among the worst.
    for (const auto& [number, expected] : m_outputs) {
        const ScalarType type = task.workload[number].type;
        const Sensitivity& own = m_sensitivities[number];
        if (own.hasFloats && (own.drift > 0 || own.picks || isNarrow(type) || isWhole(type)))
            m_suspects[number] = static_cast<std::size_t>(
                spotCheckPoints / std::max(4.0, pointsOfOneElement(task.workload, number)));
    }
    // A tolerance below the default applies to the task's own data only. Hard data would fail it.
    m_tolerance = [wanted = task.tolerance, own = m_label.empty()](double usual) {
        return std::max(wanted.value_or(usual), own ? 0 : usual);
    };
    m_bounds = std::make_unique<RoundingBounds>(
        task.workload, m_data.reader(),
        [tolerance = m_tolerance](ScalarType type) { return tolerance(traitsOf(type).tolerance); });
}

bool Reference::isInformative() const {
    return std::ranges::any_of(m_outputs,
                               [](const auto& one) { return one.second.isInformative(); });
}

std::string Reference::mismatch(int output, ScalarType type, const void* got) const {
    m_bounds->allowPoints(m_points);
    ErrorLimits limits{m_tolerance(m_sensitivities[output].toleranceAs(type)),
                       [&](Int offset) { return m_bounds->element(output, offset); },
                       m_label.empty(), m_sensitivities[output]};
    if (const auto more = m_suspects.find(output); more != m_suspects.end())
        limits.suspects = std::max(limits.suspects, more->second);
    const std::string fault = m_outputs.at(output).mismatch(got, limits);
    return fault.empty() || m_label.empty() ? fault : m_label + ", " + fault;
}

References computeReferences(const MeasureTask& task, bool keepsNonFinite, double budgetSeconds) {
    Solver solver(task.workload, budgetSeconds);
    const auto solved = [&](TestData::Recipe recipe, const std::string& label) {
        const TestData data(task.workload, recipe, label.empty() ? task.inputs : GivenInputs());
        return Reference(task, data, solver.solve(data, label.empty()), label);
    };
    References references;
    std::vector<Reference>& first = references.forCandidates;
    first.push_back(solved({}, ""));
    const std::string random = "on random values";
    for (std::size_t next = task.inputs.empty() ? 1 : 0; !first.back().isInformative(); ++next) {
        if (next == informativeRecipes.size())
            throw Error(
                "every element of its outputs is zero or not finite, on random inputs of "
                "either sign and of any size",
                "give the inputs a range that suits it, as in 'in X: f32[N] range(0.1, 2)'");
        if (Reference other = solved(informativeRecipes[next], random); other.isInformative())
            first.push_back(std::move(other));
    }
    std::vector<Reference>& further = references.forLeaders;
    if (!task.inputs.empty() && first.size() == 1)
        further.push_back(solved({}, random));
    // These have the constants of the random data, which then need not be drawn again.
    further.push_back(solved({keepsNonFinite ? Family::Outliers : Family::FiniteOutliers},
                             "on values with a few outliers"));
    further.push_back(solved({Family::SameSigned}, "on values of one sign"));
    return references;
}

Int drawOffset(const std::vector<Int>& shape, bool onEdges, std::mt19937_64& random) {
    Int offset = 0;
    for (const Int extent : shape) {
        const auto any = static_cast<Int>(random() % extent);
        const std::array<Int, 3> coordinates{any, 0, extent - 1};
        offset = offset * extent + coordinates[onEdges ? random() % coordinates.size() : 0];
    }
    return offset;
}

} // namespace hone
