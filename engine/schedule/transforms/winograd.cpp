// A three-tap correlation of m outputs is At * ((G * taps) . (Bt * inputs)), with m + 2 products
// where the direct form has 3m. Each axis gets one stage for each of the three matrices.
#include "engine/schedule/transforms/editing.h"
#include "engine/schedule/transforms/transforms.h"
#include "engine/schedule/transforms/winograd_guard.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone::transforms {
namespace {

constexpr Int tapCount = 3;

struct Matrices {
    std::vector<double> input;  ///< Bt: m + 2 by m + 2.
    std::vector<double> taps;   ///< G: m + 2 by 3.
    std::vector<double> output; ///< At: m by m + 2.
};

/// Toom-Cook matrices for the points 0, 1, -1, infinity and, for four outputs, 2 and -1/2. The
/// usual -2 would save four terms, but in two dimensions its worst error is about three times as
/// large.
Matrices matricesFor(Int outputs) {
    // clang-format off
    if (outputs == 2)
        return {{1,  0, -1,  0,
                 0,  1,  1,  0,
                 0, -1,  1,  0,
                 0,  1,  0, -1},
                {1, 0, 0,   0.5, 0.5, 0.5,   0.5, -0.5, 0.5,   0, 0, 1},
                {1, 1,  1,  0,
                 0, 1, -1, -1}};
    return {{1,  1.5, -2,   -1.5,  1,   0,
             0,  1,    2.5,  0.5, -1,   0,
             0,  1,    0.5, -2.5,  1,   0,
             0, -0.5, -1,    0.5,  1,   0,
             0,  2,   -1,   -2,    1,   0,
             0,  1,    1.5, -2,   -1.5, 1},
            {1, 0, 0,   1. / 3, 1. / 3, 1. / 3,   1. / 3, -1. / 3, 1. / 3,
             1. / 15, 2. / 15, 4. / 15,   -16. / 15, 8. / 15, -4. / 15,   0, 0, 1},
            {1, 1,  1, 1,  1,     0,
             0, 1, -1, 2, -0.5,   0,
             0, 1,  1, 4,  0.25,  0,
             0, 1, -1, 8, -0.125, 1}};
    // clang-format on
}

int appendTable(Program& program, const std::string& name, ScalarType type, Int rows,
                std::vector<double> values) {
    const Int columns = countOf(values) / rows;
    return program.append({.name = freshStageName(program, name),
                           .role = Role::Table,
                           .type = type,
                           .axes = {{.extent = rows}, {.extent = columns}},
                           .values = std::move(values),
                           .sparse = true});
}

bool isWindow(const Expr& data, const Expr& weights, const std::vector<Pair>& pairs) {
    return data->op == Op::Read && weights->op == Op::Read && !isGather(*data) &&
           !isGather(*weights) && std::ranges::all_of(pairs, [&](const Pair& pair) {
               return !uses(weights, pair.position) && uses(data, pair.position) &&
                      uses(weights, pair.tap) &&
                      std::ranges::all_of(data->indices, [&](const Index& index) {
                          return index.isLinearIn(pair.position) && index.isLinearIn(pair.tap) &&
                                 index.coefficientOf(pair.position) ==
                                     index.coefficientOf(pair.tap);
                      });
           });
}

/// Builds the new stages over the axes of the rewritten stage, whose extents it changes as it goes.
class Chain {
public:
    Chain(Program& program, const Stage& stage)
        : m_program(program), m_stage(stage), m_axes(stage.axes) {}

    void setExtent(int axis, Int extent) { m_axes[axis].extent = extent; }

    /// Adds a stage that multiplies `value` along `axis` by `table`, and returns a read of it.
    /// `whole` lists the axes of a tile, which blocks must not cut.
    Expr transform(const std::string& suffix, const Expr& value, int axis, int table,
                   const std::vector<int>& whole, const std::vector<int>& dimensions) {
        const int summed = countOf(m_axes);
        std::vector<Index> values = variables(summed);
        values[axis] = Index::variable(summed);
        const Expr body = operation(
            Op::Multiply, {readOf(m_program, table, {Index::variable(axis), values[axis]}),
                           substitute(value, values)});
        m_axes.push_back({.name = freshAxisName(m_axes, "w"),
                          .extent = m_program[table].axes[1].extent,
                          .simplifyConstIndices = true});
        m_axes[axis].extent = m_program[table].axes[0].extent;
        const std::vector<Axis> unhinted = m_axes;
        for (const int other : whole)
            m_axes[other].noSplitAtInner = true;
        m_axes[axis].simplifyConstIndices = true;
        Expr read = reduce(suffix, body, dimensions, {summed});
        m_axes.assign(unhinted.begin(), unhinted.end() - 1);
        return read;
    }

    /// Adds a stage over `dimensions` that sums `body` over `summed`, and returns a read of it.
    Expr reduce(const std::string& suffix, const Expr& body, const std::vector<int>& dimensions,
                const std::vector<int>& summed) {
        std::vector<Axis> axes;
        std::vector<Index> values(m_axes.size());
        std::vector<Index> indices;
        for (const std::vector<int>* group : {&dimensions, &summed}) {
            for (const int axis : *group) {
                values[axis] = Index::variable(countOf(axes));
                axes.push_back(m_axes[axis]);
                axes.back().reduces = group == &summed;
                if (group == &dimensions)
                    indices.push_back(Index::variable(axis));
            }
        }
        const int stage =
            appendStage(m_program, m_stage.name + suffix, axes, substitute(body, values),
                        summed.empty() ? Reduction::None : Reduction::Sum);
        return readOf(m_program, stage, indices);
    }

private:
    Program& m_program;
    const Stage& m_stage;
    std::vector<Axis> m_axes;
};

/// Factors each position into tiles, and flattens the axes that only the data uses.
std::vector<Pair> makeTiles(Program& program, int number, Int outputs, std::vector<Pair> pairs,
                            int dataSide) {
    for (int index = 0; index < countOf(pairs); ++index) {
        const int whole = pairs[index].position;
        factor(program, {number, whole}, outputs);
        for (Pair& pair : pairs) {
            pair.position += pair.position >= whole ? 1 : 0;
            ++pair.tap;
        }
    }
    int tiles = -1;
    for (int axis = 0; axis < program[number].rank(); ++axis) {
        const std::vector<Expr>& factors = program[number].body->operands;
        if (!uses(factors[dataSide], axis) || uses(factors[1 - dataSide], axis) ||
            std::ranges::count(pairs, axis, &Pair::position) > 0)
            continue;
        if (tiles < 0) {
            tiles = axis;
            continue;
        }
        flatten(program, {number, tiles}, {number, axis});
        for (Pair& pair : pairs) {
            pair.position -= pair.position > axis ? 1 : 0;
            --pair.tap;
        }
        --axis;
    }
    Stage stage = program[number];
    if (tiles >= 0)
        stage.axes[tiles].name = freshAxisName(stage.axes, "tile");
    program.replace(number, std::move(stage));
    return pairs;
}

/// The pairs that `axes` name, and which factor of the body is the data.
std::pair<std::vector<Pair>, int> checkWindow(const Stage& stage, Int outputs,
                                              const std::vector<AxisRef>& axes) {
    bool fits = !stage.guard && (outputs == 2 || outputs == 4) && axes.size() % 2 == 0 &&
                stage.reduction == Reduction::Sum && stage.body->op == Op::Multiply &&
                isFloat(stage.accumulatorType());
    std::vector<Pair> pairs;
    for (int index = 0; fits && index < countOf(axes); ++index) {
        const AxisRef axis = axes[index];
        fits = axis.stage == axes.front().stage && std::ranges::count(axes, axis) == 1 &&
               stage.axes[axis.axis].reduces == (index % 2 == 1) &&
               (index % 2 == 0 || stage.axes[axis.axis].extent == tapCount);
        if (index % 2 == 1)
            pairs.push_back({axes[index - 1].axis, axis.axis});
    }
    for (int side = 0; fits && side < 2; ++side) {
        if (isWindow(stage.body->operands[side], stage.body->operands[1 - side], pairs))
            return {pairs, side};
    }
    throw Error(fmt::format("cannot apply Winograd's algorithm to '{}' in this way", stage.name),
                "it takes 2 or 4 outputs a tile, then pairs of a spatial axis and a reduction axis "
                "of extent 3, in a sum of data[position + tap] * weights[tap]");
}

/// The axes that `read` uses, less the `absent` ones. Axes that `inner` accepts come last, after
/// `points`, so that they are contiguous in memory.
std::vector<int> dimensionsOf(const Stage& stage, const Expr& read, const std::vector<int>& absent,
                              const std::vector<int>& points,
                              const std::function<bool(int)>& inner) {
    std::vector<int> dimensions;
    std::vector<int> last;
    for (int axis = 0; axis < countOf(stage.axes); ++axis) {
        if ((!read || uses(read, axis)) && std::ranges::count(absent, axis) == 0 &&
            std::ranges::count(points, axis) == 0)
            (inner(axis) ? last : dimensions).push_back(axis);
    }
    dimensions.insert(dimensions.end(), points.begin(), points.end());
    dimensions.insert(dimensions.end(), last.begin(), last.end());
    return dimensions;
}

} // namespace

void winograd(Program& program, Int outputs, const std::vector<AxisRef>& axes) {
    const int number = axes.front().stage;
    const auto [wholePairs, dataSide] = checkWindow(program[number], outputs, axes);
    Stage stage = program[number];
    stage.guard = winogradGuard(program, stage, outputs, wholePairs, dataSide);
    program.replace(number, stage);
    // From here on, a pair's position axis runs within a tile.
    const std::vector<Pair> pairs = makeTiles(program, number, outputs, wholePairs, dataSide);
    stage = program[number];
    const int rank = stage.rank();
    const Matrices matrices = matricesFor(outputs);
    const Int points = outputs + tapCount - 1;
    const ScalarType type = stage.accumulatorType();
    const int inputTable = appendTable(program, stage.name + "_Bt", type, points, matrices.input);
    const int tapTable = appendTable(program, stage.name + "_G", type, points, matrices.taps);
    const int outputTable =
        appendTable(program, stage.name + "_At", type, outputs, matrices.output);

    // From here on, each position axis stands for the points of a tile, and so do the taps.
    const std::vector<int> positions = listOf(pairs, &Pair::position);
    const std::vector<int> taps = listOf(pairs, &Pair::tap);
    std::vector<Index> tapsAtZero = variables(countOf(stage.axes));
    std::vector<Index> tapsAsPositions = tapsAtZero;
    for (const Pair& pair : pairs) {
        tapsAtZero[pair.tap] = 0;
        tapsAsPositions[pair.tap] = Index::variable(pair.position);
    }
    const Expr weightRead = stage.body->operands[1 - dataSide];
    Expr data = substitute(stage.body->operands[dataSide], tapsAtZero);
    Expr weights = substitute(weightRead, tapsAsPositions);
    const auto isChannel = [&](int axis) { return uses(weightRead, axis); };
    const auto dataAxes = dimensionsOf(stage, data, taps, positions, isChannel);
    auto weightAxes = dimensionsOf(stage, weights, taps, positions, [](int) { return true; });
    std::stable_partition(weightAxes.begin() + countOf(positions), weightAxes.end(),
                          [&](int axis) { return axis >= rank; });
    std::vector<int> summed = numbersBetween(rank, countOf(stage.axes));
    const auto productAxes = dimensionsOf(stage, {}, summed, positions, isChannel);
    std::erase_if(summed, [&](int axis) { return std::ranges::count(taps, axis) > 0; });

    Chain chain(program, stage);
    for (const int axis : positions)
        chain.setExtent(axis, tapCount);
    for (const int axis : positions)
        weights = chain.transform("_weights", weights, axis, tapTable, positions, weightAxes);
    for (const int axis : positions)
        data = chain.transform("_inputs", data, axis, inputTable, positions, dataAxes);
    Expr value =
        chain.reduce("_products", operation(Op::Multiply, {data, weights}), productAxes, summed);
    for (int index = 0; index + 1 < countOf(positions); ++index)
        value = chain.transform("_outputs", value, positions[index], outputTable, positions,
                                productAxes);

    // The last output transform is the stage itself, which keeps its epilogue.
    std::vector<Index> values = variables(rank);
    values[positions.back()] = Index::variable(rank);
    stage.axes.resize(rank);
    stage.axes.push_back({.name = freshAxisName(stage.axes, "w"),
                          .extent = points,
                          .reduces = true,
                          .simplifyConstIndices = true});
    for (const int axis : positions)
        stage.axes[axis].noSplitAtInner = true;
    stage.axes[positions.back()].simplifyConstIndices = true;
    const Expr coefficient =
        readOf(program, outputTable, {Index::variable(positions.back()), Index::variable(rank)});
    stage.body = operation(Op::Multiply, {coefficient, substitute(value, values)});
    stage.loops = defaultLoops(stage.axes);
    program.replace(number, std::move(stage));
}

} // namespace hone::transforms
