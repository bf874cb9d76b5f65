#include "engine/ir/program.h"

#include "engine/support/lists.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace hone {
namespace {

std::vector<int> sourcesOf(const Stage& stage) {
    std::vector<int> sources;
    const auto collect = [&](const Expr& node) {
        if (node->op == Op::Read && std::ranges::find(sources, node->source) == sources.end())
            sources.push_back(node->source);
    };
    forEachNode(stage.body, collect);
    forEachNode(stage.epilogue, collect);
    return sources;
}

/// Whether the two have the very same expressions, and so the same sources.
bool sharesDefinition(const Stage& a, const Stage& b) {
    return a.body.operator->() == b.body.operator->() &&
           a.epilogue.operator->() == b.epilogue.operator->();
}

} // namespace

double identityOf(Reduction reduction) {
    const double infinity = std::numeric_limits<double>::infinity();
    return reduction == Reduction::Sum ? 0 : reduction == Reduction::Max ? -infinity : infinity;
}

Expr combined(Reduction reduction, Expr a, Expr b) {
    return operation(combinerOf(reduction), {std::move(a), std::move(b)});
}

Op combinerOf(Reduction reduction) {
    return reduction == Reduction::Sum ? Op::Add : reduction == Reduction::Max ? Op::Max : Op::Min;
}

Guard Guard::movedTo(const Stage& owner, std::span<const Index> oldAxes) const {
    Guard moved = *this;
    Stage& direct = moved.stages.back();
    const int oldRank = direct.rank();
    std::vector<Index> values(oldAxes.begin(), oldAxes.begin() + oldRank);
    std::vector<Axis> axes;
    for (const Axis& axis : std::span(owner.axes).first(owner.rank()))
        axes.push_back({axis.name, axis.extent});
    for (const Axis& summed : std::span(direct.axes).subspan(oldRank)) {
        values.push_back(Index::variable(countOf(axes)));
        axes.push_back(summed);
    }
    direct.axes = std::move(axes);
    direct.body = substitute(direct.body, values);
    moved.fails = substitute(fails, values);
    return moved;
}

bool Guard::operator==(const Guard& other) const {
    return stages == other.stages && fails == other.fails;
}

Expr Stage::storedValue() const {
    return cast(type, epilogue ? epilogue : accumulator(accumulatorType()));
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
    return productOver<Int>(axes, [](const Axis& axis) { return axis.reduces ? 1 : axis.extent; });
}

double Stage::pointCount() const {
    return productOver(axes, &Axis::extent);
}

std::vector<Interval> Stage::axisRanges() const {
    return listOf(axes, [](const Axis& axis) { return Interval{0, axis.extent - 1}; });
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
    return listOf(std::views::iota(0, countOf(axes)), [](int axis) { return Loop{axis}; });
}

int Program::append(Stage stage) {
    const int number = size();
    m_stages.set(number, {.role = Role::Input});
    m_links.set(number, {});
    replace(number, std::move(stage));
    return number;
}

void Program::replace(int number, Stage stage) {
    const Stage& old = m_stages[number];
    const bool relinks = old.role != stage.role || !sharesDefinition(old, stage);
    const bool wasLive = isLive(number);
    if (old.site != stage.site && old.site.kind == Site::Kind::InLoop)
        setMember(old.site.loop.stage, &Links::attached, number, false);
    if (stage.site.kind == Site::Kind::InLoop)
        setMember(stage.site.loop.stage, &Links::attached, number, true);
    m_stages.set(number, std::move(stage));
    if (relinks) {
        setSources(number, sourcesOf(m_stages[number]), wasLive);
        updateConstancy(number);
    }
    if (m_stages[number].guard)
        addWatcher(number);
}

void Program::addWatcher(int stage) {
    const auto watch = [&](const Expr& node) {
        if (node->op == Op::Read && node->source >= 0)
            setMember(node->source, &Links::watchers, stage, true);
    };
    forEachNode(m_stages[stage].epilogue, watch);
    for (const Stage& part : m_stages[stage].guard->stages)
        forEachNode(part.body, watch);
}

void Program::setMember(int stage, std::vector<int> Links::* list, int member, bool belongs) {
    if (std::ranges::binary_search(m_links[stage].*list, member) == belongs)
        return;
    Links links = m_links[stage];
    const auto place = std::ranges::lower_bound(links.*list, member);
    if (belongs)
        (links.*list).insert(place, member);
    else
        (links.*list).erase(place);
    m_links.set(stage, std::move(links));
}

/// A stage that thereby becomes live or dead passes that on to its own sources.
void Program::setConsumer(int source, int consumer, bool consumes) {
    for (std::vector<std::pair<int, int>> edges{{source, consumer}}; !edges.empty();) {
        const auto [from, to] = edges.back();
        edges.pop_back();
        const bool wasLive = isLive(from);
        setMember(from, &Links::consumers, to, consumes);
        if (isLive(from) == wasLive)
            continue;
        for (const int further : sources(from))
            edges.emplace_back(further, from);
    }
}

void Program::setSources(int stage, std::vector<int> sources, bool wasLive) {
    Links links = m_links[stage];
    if (links.sources == sources && isLive(stage) == wasLive)
        return;
    const std::vector<int> old = std::exchange(links.sources, sources);
    m_links.set(stage, std::move(links));
    // New sources are added first, so that a source of both the old and the new stays live.
    for (const int source : sources) {
        setMember(source, &Links::readers, stage, true);
        setConsumer(source, stage, isLive(stage));
    }
    std::ranges::sort(sources);
    for (const int source : old) {
        if (std::ranges::binary_search(sources, source))
            continue;
        setMember(source, &Links::readers, stage, false);
        setConsumer(source, stage, false);
    }
}

void Program::updateConstancy(int stage) {
    for (std::vector<int> open{stage}; !open.empty();) {
        const int next = open.back();
        open.pop_back();
        const bool constant =
            m_stages[next].role != Role::Input && m_stages[next].role != Role::Output &&
            std::ranges::all_of(sources(next), [&](int from) { return m_links[from].constant; });
        if (constant == m_links[next].constant)
            continue;
        Links links = m_links[next];
        links.constant = constant;
        open.insert(open.end(), links.readers.begin(), links.readers.end());
        m_links.set(next, std::move(links));
    }
}

bool Program::isLive(int stage) const {
    return m_stages[stage].role == Role::Output || !consumers(stage).empty();
}

bool Program::isConstant(int stage) const {
    return m_links[stage].constant && isLive(stage);
}

int Program::find(std::string_view name) const {
    for (int stage = 0; stage < size(); ++stage) {
        if (m_stages[stage].name == name)
            return stage;
    }
    return -1;
}

std::vector<int> Program::withRole(Role role) const {
    std::vector<int> stages;
    for (int stage = 0; stage < size(); ++stage) {
        if (m_stages[stage].role == role)
            stages.push_back(stage);
    }
    return stages;
}

bool Program::operator==(const Program& other) const {
    return size() == other.size() && std::ranges::all_of(changedSince(other), [&](int stage) {
               return m_stages[stage] == other[stage];
           });
}

std::vector<int> externalTensors(const Program& program) {
    std::vector<int> stages;
    for (int stage = 0; stage < program.size(); ++stage) {
        if (program[stage].role != Role::Table && program[stage].role != Role::Intermediate)
            stages.push_back(stage);
    }
    return stages;
}

std::vector<Int> shapeInNumPy(const Stage& stage) {
    std::vector<Int> shape = stage.shape();
    if (!isNibble(stage.type))
        return shape;
    if (shape.empty() || shape.back() % 2 != 0)
        return {tensorBytes(stage)};
    shape.back() /= 2;
    return shape;
}

Expr readOf(const Program& program, int stage, std::vector<Index> indices) {
    return readOf(stage, program[stage].type, std::move(indices));
}

Expr resultOf(const Program& program, int stage) {
    return readOf(program, stage, variables(program[stage].rank()));
}

} // namespace hone
