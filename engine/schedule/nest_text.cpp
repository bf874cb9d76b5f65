#include "engine/schedule/nest_text.h"

#include "engine/ir/printer.h"
#include "engine/ir/region.h"
#include "engine/ir/spelling.h"
#include "engine/schedule/gpu_nest.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace hone {
namespace {

struct NestLine {
    int depth = 0;
    std::string code;
    std::string comment;
    int stage = -1;    ///< -1 on a heading.
    int position = -1; ///< As `CodePlace::loop`.
    std::optional<LoopRef> loop;
};

std::string_view keywordOf(LoopKind kind) {
    constexpr std::array keywords{"for", "parallel", "unrolled", "vector", "workgroups", "threads"};
    return keywords.at(static_cast<std::size_t>(kind));
}

std::string tripText(const Loop& loop, Int extent) {
    const Int count = ceilDiv(extent, loop.step);
    if (loop.kind == LoopKind::Vector && count > 1)
        return fmt::format("{} lanes", count);
    if (loop.kind == LoopKind::Workgroup || loop.kind == LoopKind::Thread)
        return fmt::format("{} side by side", count);
    if (count == 1)
        return "once";
    if (extent % loop.step == 0)
        return fmt::format("{} times", count);
    return fmt::format("{} times, the last {} of {}", count, extent % loop.step, loop.step);
}

/// Follows each loop's first, full iteration, so sizes are those of a whole block.
class NestWriter {
public:
    explicit NestWriter(const Program& program)
        : m_program(program), m_dataflow(program), m_sized(canBeLowered(program)),
          m_forGpu(isForGpu(program)) {
        if (!m_sized || !m_forGpu)
            return;
        for (const GpuNest& nest : gpuNestsOf(program)) {
            for (const GpuStage& producer : nest.attached)
                m_tiles[producer.stage] = producer.region;
        }
    }

    std::vector<NestLine> write() && {
        writeSection("at creation",
                     [&](int stage) { return m_program[stage].site.kind == Site::Kind::Creation; });
        writeSection("each call",
                     [&](int stage) { return m_program[stage].site.kind == Site::Kind::Root; });
        writeSection("at loops that do not run",
                     [&](int stage) { return !m_written.contains(stage); });
        return std::move(m_lines);
    }

private:
    void writeSection(const std::string& heading, const std::function<bool(int)>& belongs) {
        if (std::ranges::any_of(m_dataflow.order(), belongs))
            m_lines.push_back({.code = heading + ":"});
        for (const int stage : m_dataflow.order()) {
            if (belongs(stage))
                writeStage(stage, {}, 1);
        }
    }

    /// Bounds inference needs a schedule that can be lowered.
    [[nodiscard]] bool hasSizes(int stage) const {
        return m_sized || m_program[stage].site.kind != Site::Kind::InLoop;
    }

    void writeStage(int number, Regions regions, int depth) {
        if (!m_written.insert(number).second)
            return;
        const Stage& stage = m_program[number];
        if (const auto tile = m_tiles.find(number); tile != m_tiles.end())
            regions[number] = tile->second;
        if (stage.role == Role::Intermediate)
            m_lines.push_back({depth, bufferText(stage), sizeText(number, regions), number});
        Box box = withReductionAxes(stage, regionOf(m_program, regions, number));
        const int outerDepth = depth;
        int epilogueDepth = 0;
        for (int position = 0; position < countOf(stage.loops); ++position) {
            const Loop& loop = stage.loops[position];
            const LoopRef name{number, loop.axis, loop.step};
            Span& span = box[loop.axis];
            if (epilogueDepth == 0 && stage.axes[loop.axis].reduces)
                epilogueDepth = depth;
            m_lines.push_back(
                {depth++, fmt::format("{} {}", keywordOf(loop.kind), toText(name, m_program)),
                 hasSizes(number) ? tripText(loop, span.extent) : "", number, position, name});
            m_ranges.push_back({0, std::max<Int>(span.extent / loop.step - 1, 0)});
            span = {span.base + Index::variable(countOf(m_ranges) - 1) * loop.step,
                    m_forGpu ? loop.step : std::min(span.extent, loop.step)};
            writeAttached({number, position}, box, regions, depth);
        }
        writeStatements(number, depth, epilogueDepth == 0 ? depth : epilogueDepth);
        if (stage.guard)
            m_lines.push_back({outerDepth, "guard " + stage.name,
                               "where magnitudes lie far apart, again by the direct sum", number});
    }

    /// Writes the stages computed at `place`, and narrows `regions` for the loops inside it.
    void writeAttached(LoopPlace place, const Box& box, Regions& regions, int depth) {
        const std::vector<int> attached = m_dataflow.stagesAt(place);
        if (attached.empty())
            return;
        if (m_sized && !m_forGpu)
            narrowRegions(m_program, m_dataflow, place, box, m_ranges, regions);
        for (const int stage : attached)
            writeStage(stage, regions, depth);
    }

    void writeStatements(int number, int depth, int epilogueDepth) {
        const Stage& stage = m_program[number];
        for (const auto& [source, bytes] : stage.prefetches) {
            m_lines.push_back({depth, fmt::format("prefetch {} +{}", m_program[source].name, bytes),
                               "bytes ahead", number, countOf(stage.loops)});
        }
        const auto axes = listOf(std::span(stage.axes).first(stage.rank()), &Axis::name);
        const std::string element = fmt::format("{}[{}]", stage.name, fmt::join(axes, ", "));
        const std::string_view update =
            stage.reduction == Reduction::Sum ? "+" : spellingOf(stage.reduction);
        m_lines.push_back({depth,
                           fmt::format("{} {}= {}", stage.epilogue ? "acc" : element, update,
                                       toText(stage.body, stage, m_program)),
                           "", number, countOf(stage.loops)});
        if (stage.subgroupReduction)
            m_lines.push_back(
                {epilogueDepth, "combine by subgroups", "", number, loopAroundTile(stage)});
        if (stage.epilogue) {
            m_lines.push_back({epilogueDepth,
                               element + " = " + toText(stage.epilogue, stage, m_program),
                               "each finished element", number, loopAroundTile(stage)});
        }
    }

    [[nodiscard]] static std::string bufferText(const Stage& stage) {
        std::string text = (stage.staging == Staging::None ? "buffer " : "shared ") + stage.name +
                           (stage.storage.levels.empty() ? "" : " as");
        for (const auto& [axis, step] : stage.storage.levels)
            text += fmt::format(" {}:{}", stage.axes[axis].name, step);
        if (stage.storage.rowPadding > 0)
            text += fmt::format(", rows padded by {}", stage.storage.rowPadding);
        if (isPipelined(stage.staging))
            text += stage.staging == Staging::Prefetched ? ", fetched ahead" : ", double-buffered";
        return text;
    }

    [[nodiscard]] std::string sizeText(int stage, const Regions& regions) const {
        const auto extents = listOf(regionOf(m_program, regions, stage), &Span::extent);
        return hasSizes(stage)
                   ? fmt::format("{}[{}]", nameOf(m_program[stage].type), fmt::join(extents, ", "))
                   : "";
    }

    const Program& m_program;
    Dataflow m_dataflow;
    bool m_sized;
    bool m_forGpu;
    std::map<int, Box> m_tiles; ///< The regions of the stages in a GPU's shared memory.
    std::vector<Interval> m_ranges;
    std::set<int> m_written;
    std::vector<NestLine> m_lines;
};

bool namesLoop(const Step& step, LoopRef loop) {
    return std::ranges::any_of(step.arguments, [&](const Argument& argument) {
        return argument == Argument(loop) || argument == Argument(AxisRef{loop.stage, loop.axis});
    });
}

LinkedListing nestWithoutAccesses(const Program& program) {
    LinkedListing listing;
    for (const NestLine& line : NestWriter(program).write()) {
        listing.add(fmt::format("{}{}{}{}\n", std::string(std::size_t{2} * line.depth, ' '),
                                line.code, line.comment.empty() ? "" : "  # ", line.comment),
                    {line.stage, line.position});
    }
    return listing;
}

} // namespace

std::string printNest(const Program& program) {
    return nestWithoutAccesses(program).text;
}

LinkedListing linkedNest(const Program& program) {
    LinkedListing listing = nestWithoutAccesses(program);
    listing.findAccesses([&](std::string_view name) { return program.find(name); });
    return listing;
}

std::vector<int> nestLinesOf(const Step& step, const Program& before, const Program& after) {
    std::set<std::string> known;
    for (NestLine& line : NestWriter(before).write())
        known.insert(std::move(line.code));
    const std::vector<NestLine> lines = NestWriter(after).write();
    std::vector<int> numbers;
    for (int at = 0; at < countOf(lines); ++at) {
        const NestLine& line = lines[at];
        if (line.stage < 0)
            continue;
        const bool isNew = line.stage >= before.size() || !known.contains(line.code);
        // A buffer's storage levels are spelt like loops, but are not loops.
        if (isNew || before[line.stage].site != after[line.stage].site ||
            (line.loop && before[line.stage].storage == after[line.stage].storage &&
             namesLoop(step, *line.loop)))
            numbers.push_back(at + 1);
    }
    return numbers;
}

} // namespace hone
