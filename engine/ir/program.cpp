#include "engine/ir/program.h"

#include <algorithm>
#include <limits>

namespace hone {

int bytesOf(ScalarType type) {
    return type == ScalarType::F32 ? 4 : 8;
}

std::string nameOf(ScalarType type) {
    return type == ScalarType::F32 ? "f32" : "f64";
}

double identityOf(Reduction reduction) {
    const double infinity = std::numeric_limits<double>::infinity();
    return reduction == Reduction::Sum ? 0 : reduction == Reduction::Max ? -infinity : infinity;
}

Expr combined(Reduction reduction, Expr a, Expr b) {
    const Op op = reduction == Reduction::Sum   ? Op::Add
                  : reduction == Reduction::Max ? Op::Max
                                                : Op::Min;
    return operation(op, {std::move(a), std::move(b)});
}

int Stage::rank() const {
    return static_cast<int>(std::ranges::count(axes, false, &Axis::reduces));
}

std::vector<Int> Stage::shape() const {
    std::vector<Int> extents;
    for (const Axis& axis : axes) {
        if (!axis.reduces)
            extents.push_back(axis.extent);
    }
    return extents;
}

Int Stage::elementCount() const {
    Int count = 1;
    for (const Axis& axis : axes)
        count *= axis.reduces ? 1 : axis.extent;
    return count;
}

double Stage::pointCount() const {
    double count = 1;
    for (const Axis& axis : axes)
        count *= static_cast<double>(axis.extent);
    return count;
}

std::vector<Interval> Stage::axisRanges() const {
    std::vector<Interval> ranges;
    ranges.reserve(axes.size());
    for (const Axis& axis : axes)
        ranges.push_back({0, axis.extent - 1});
    return ranges;
}

std::vector<Expr> Stage::reads() const {
    std::vector<Expr> all = readsOf(body);
    for (const Expr& read : readsOf(epilogue)) {
        if (std::ranges::find(all, read) == all.end())
            all.push_back(read);
    }
    return all;
}

int Stage::findLoop(int axis, Int step) const {
    const auto found = std::ranges::find_if(
        loops, [&](const Loop& loop) { return loop.axis == axis && loop.step == step; });
    return found == loops.end() ? -1 : static_cast<int>(found - loops.begin());
}

std::vector<Loop> defaultLoops(const std::vector<Axis>& axes) {
    std::vector<Loop> loops;
    loops.reserve(axes.size());
    for (int axis = 0; axis < countOf(axes); ++axis)
        loops.push_back({.axis = axis});
    return loops;
}

int Program::append(Stage stage) {
    m_stages.push_back(std::make_shared<const Stage>(std::move(stage)));
    return size() - 1;
}

void Program::replace(int number, Stage stage) {
    m_stages[number] = std::make_shared<const Stage>(std::move(stage));
}

int Program::find(std::string_view name) const {
    for (int stage = 0; stage < size(); ++stage) {
        if (m_stages[stage]->name == name)
            return stage;
    }
    return -1;
}

std::vector<int> Program::withRole(Role role) const {
    std::vector<int> stages;
    for (int stage = 0; stage < size(); ++stage) {
        if (m_stages[stage]->role == role)
            stages.push_back(stage);
    }
    return stages;
}

bool Program::operator==(const Program& other) const {
    return std::ranges::equal(m_stages, other.m_stages,
                              [](const auto& a, const auto& b) { return a == b || *a == *b; });
}

std::vector<int> externalTensors(const Program& program) {
    std::vector<int> stages;
    for (int stage = 0; stage < program.size(); ++stage) {
        if (program[stage].role != Role::Table && program[stage].role != Role::Intermediate)
            stages.push_back(stage);
    }
    return stages;
}

Expr resultOf(const Program& program, int stage) {
    return readOf(stage, variables(program[stage].rank()));
}

} // namespace hone
