#include "engine/measure/reference.h"

#include "db/error.h"
#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/host.h"
#include "engine/backend/cpu/loaded_kernel.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/task.h"
#include "engine/space/estimate.h"
#include "engine/space/space.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <set>
#include <utility>

namespace hone {
namespace {

using Outputs = std::map<int, ExpectedOutput>;

constexpr int draws = 16;

// Budgets in points, of which the interpreter evaluates some ten million a second.
constexpr double pointsWorthCompiling = 2e5;
constexpr double spotCheckPoints = 2e5;
constexpr double pointsOfOneSpotCheck = 4e6;
constexpr double samplePoints = 8e6;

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
        double volume = 1;
        for (const Interval& side : box)
            volume *= static_cast<double>(side.size());
        points += std::min(volume, stage.pointCount());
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

/// As many elements of `output` as `points` pay for, and at least one. `output` gives their type.
ExpectedOutput interpretSample(Interpreter& interpreter, int number, const Stage& output,
                               double points) {
    std::mt19937_64 random(number);
    std::set<Int> seen;
    std::vector<Int> offsets;
    std::vector<double> values;
    const Int limit = interpreter.pointsEvaluated() + static_cast<Int>(points);
    const Int turns = std::min(mostSamples, 4 * output.elementCount());
    for (Int turn = 0; turn < turns && interpreter.pointsEvaluated() <= limit; ++turn) {
        if (const Int offset = sampleOffset(output, turn, random); seen.insert(offset).second) {
            offsets.push_back(offset);
            values.push_back(interpreter.element(number, offset));
        }
    }
    return {output, std::move(values), std::move(offsets)};
}

Program widenedToF64(Program workload) {
    for (int number = 0; number < workload.size(); ++number) {
        Stage stage = workload[number];
        stage.type = ScalarType::F64;
        workload.replace(number, std::move(stage));
    }
    return workload;
}

/// Works out a workload's outputs for one draw of inputs after another, the cheapest sound way.
class Solver {
public:
    Solver(const Program& workload, double budgetSeconds)
        : m_workload(workload), m_outputs(workload.withRole(Role::Output)) {
        if (totalPoints(workload) < pointsWorthCompiling)
            return;
        m_plain = plainTrace(widenedToF64(workload), hostTarget()).result();
        m_sampling = estimateSeconds(*m_plain, hostTarget()) > budgetSeconds &&
                     std::ranges::all_of(m_outputs, [&](int output) {
                         return pointsOfOneElement(workload, output) * fewestSamples <=
                                shareOf(samplePoints);
                     });
    }

    Outputs solve(TensorValues& inputs) {
        Interpreter interpreter(m_workload, inputs);
        TensorValues compiled = m_plain && !m_sampling ? runCompiled(inputs) : TensorValues();
        Outputs outputs;
        for (const int number : m_outputs) {
            const Stage& output = m_workload[number];
            if (m_sampling) {
                outputs.emplace(
                    number, interpretSample(interpreter, number, output, shareOf(samplePoints)));
            } else if (m_plain) {
                spotCheck(interpreter, number, compiled.at(number));
                outputs.try_emplace(number, output, std::move(compiled.at(number)));
            } else {
                outputs.try_emplace(number, output, interpreter.tensor(number));
            }
        }
        return outputs;
    }

private:
    [[nodiscard]] double shareOf(double points) const { return points / countOf(m_outputs); }

    TensorValues runCompiled(TensorValues& inputs) {
        const Target host = hostTarget();
        if (!m_kernel)
            m_kernel = compileForCpu(*m_plain, host);
        TensorValues outputs;
        for (const int number : m_outputs)
            outputs[number].resize(m_workload[number].elementCount());
        std::vector<void*> tensors;
        for (const int number : externalTensors(m_workload))
            tensors.push_back((inputs.contains(number) ? inputs : outputs).at(number).data());

        const LoadedKernel code(m_kernel->object);
        const Block persistent = Block::forState(m_kernel->persistentBytes);
        const Block scratch = Block::forState(m_kernel->scratchBytes);
        const ThreadPool pool = makeThreadPool(host.threads);
        const hone_call call{tensors.data(), persistent.data(), scratch.data(), hone_pool_run,
                             pool.get()};
        code.prepare(call);
        code.compute(call);
        return outputs;
    }

    /// The compiled reference shares its lowering with the candidates; the interpreter does not.
    void spotCheck(Interpreter& interpreter, int number, const std::vector<double>& values) const {
        if (pointsOfOneElement(m_workload, number) > pointsOfOneSpotCheck)
            return;
        Stage output = m_workload[number];
        output.type = ScalarType::F64;
        const std::string mismatch =
            interpretSample(interpreter, number, output, shareOf(spotCheckPoints))
                .mismatch(values.data(), spotCheckTolerance);
        if (!mismatch.empty())
            throw Error("two ways of computing it in f64 disagree: " + mismatch,
                        "either the order of its additions decides its result, which another "
                        "'range' for its inputs may cure, or Hone has a bug");
    }

    const Program& m_workload;
    std::vector<int> m_outputs;
    std::optional<Program> m_plain; ///< None if the workload is small enough to interpret whole.
    bool m_sampling = false;
    std::optional<CompiledKernel> m_kernel;
};

} // namespace

TensorValues drawInputs(const Program& workload, int draw, const GivenInputs& given) {
    std::mt19937_64 random(draw);
    TensorValues inputs;
    for (const int number : externalTensors(workload)) {
        const Stage& stage = workload[number];
        if (stage.role == Role::Output)
            continue;
        std::vector<double>& values = inputs[number];
        values.resize(stage.elementCount());
        withElementType(stage.type, [&](auto zero) {
            for (double& value : values) {
                const double share =
                    static_cast<double>(static_cast<Int>(random() >> 11)) * 0x1p-53;
                value = static_cast<decltype(zero)>(stage.testMin * (1 - share) +
                                                    stage.testMax * share);
            }
        });
    }
    for (const auto& [slot, tensor] : given) {
        const std::vector<int> stages = externalTensors(workload);
        if (slot >= countOf(stages) || !inputs.contains(stages[slot]) ||
            std::ssize(*tensor.bytes) != tensorBytes(workload[stages[slot]]))
            throw Error("a given input does not fit the workload");
        withElementType(workload[stages[slot]].type, [&](auto element) {
            const char* next = tensor.bytes->data();
            for (double& value : inputs[stages[slot]]) {
                std::memcpy(&element, std::exchange(next, next + sizeof element), sizeof element);
                value = element;
            }
        });
    }
    return inputs;
}

Reference computeReference(const MeasureTask& task) {
    return computeReference(task.workload, 1, task.inputs);
}

Reference computeReference(const Program& workload, double budgetSeconds,
                           const GivenInputs& given) {
    Solver solver(workload, budgetSeconds);
    for (int draw = 0; draw < draws; ++draw) {
        Reference reference{drawInputs(workload, draw, given)};
        reference.outputs = solver.solve(reference.inputs);
        for (const auto& [number, output] : reference.outputs)
            if (output.isTelling())
                return reference;
        if (given.size() == reference.inputs.size())
            break;
    }
    if (!given.empty())
        throw Error("on the given inputs, every element of its outputs is zero or not finite",
                    "a broken kernel could match that, so give other data");
    throw Error("on random inputs, every element of its outputs is zero or not finite",
                "give the inputs a range that suits it, as in 'in X: f32[N] range(0.1, 2)'");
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
