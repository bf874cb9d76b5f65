// Divides a workload into dispatches, before any of them has loops.
#include "engine/space/gpu/questions.h"
#include "engine/space/rules.h"
#include "engine/support/lists.h"

#include <algorithm>
#include <ranges>

namespace hone::space {

const KnobKind fuseRowsKnob{
    "STAGE.fuse_rows",
    "Whether STAGE computes the reductions of its own rows, as in a softmax or a norm: fewer "
    "passes over memory against fewer workgroups.",
    {{"yes", "Has each workgroup reduce its own rows and then finish them, in one dispatch."},
     {"no", "Gives each reduction that STAGE reads a dispatch of its own."}}};

const KnobKind joinAxesKnob{
    "STAGE.flatten",
    "The axes of STAGE that are joined before it is tiled. It has one decision.",
    {{"fixed",
      "Joins the reduction's axes and, in a contraction, the axes that the same operands use."}}};

const KnobKind partsKnob{
    "STAGE.split_reduction",
    "Whether the reduction of STAGE is cut into parts: work for more workgroups against a second "
    "dispatch.",
    {{"none", "Reduces each element of STAGE within one workgroup."},
     {"N", "Reduces N parts side by side. A second dispatch combines them in a fixed order, so "
           "results repeat exactly."},
     {"fixed", "Cuts the reduction into parts that keep within the device's limit on loops."}}};

namespace {

/// A window of up to this many points keeps its axes, to be unrolled.
constexpr Int largestWindow = 64;
constexpr int mostRowReductions = 6;

/// Adds the steps that join `axes` of a stage, which are in order, into the first of them.
void addFlattening(int stage, const std::vector<int>& axes, std::vector<Step>& steps) {
    for (int at = 1; at < countOf(axes); ++at)
        steps.push_back({"flatten", {AxisRef{stage, axes[0]}, AxisRef{stage, axes[at] - at + 1}}});
}

std::vector<int> reductionAxes(const Stage& stage) {
    return numbersBetween(stage.rank(), countOf(stage.axes));
}

/// The spatial axes that have more than one value.
std::vector<int> longAxes(const Stage& stage) {
    std::vector<int> axes = numbersBetween(0, stage.rank());
    std::erase_if(axes, [&](int axis) { return stage.axes[axis].extent == 1; });
    return axes;
}

/// Joins the axes that the same operands use, which makes a convolution a matrix product.
std::vector<Step> contractionFlattening(const Stage& stage, int number) {
    const std::vector<Expr> reads = readsOf(stage.body);
    std::vector<Step> steps;
    addFlattening(number, reductionAxes(stage), steps);
    std::vector<int> present = numbersBetween(0, stage.rank());
    for (const int first : longAxes(stage)) {
        const auto usedAlike = [&](int axis) {
            return std::ranges::all_of(
                reads, [&](const Expr& read) { return uses(read, axis) == uses(read, first); });
        };
        const auto usesFirst = [&](const Expr& read) { return uses(read, first); };
        const auto from = std::ranges::find(present, first);
        if (from == present.end() || std::ranges::all_of(reads, usesFirst))
            continue;
        std::vector<int> group;
        for (auto axis = from; axis != present.end(); ++axis) {
            if (stage.axes[*axis].extent > 1 && usedAlike(*axis))
                group.push_back(static_cast<int>(axis - present.begin()));
        }
        addFlattening(number, group, steps);
        for (const int joined : group | std::views::drop(1) | std::views::reverse)
            present.erase(present.begin() + joined);
    }
    return steps;
}

/// The reader's axes that index `read`, a value per row. Nothing unless each index is a plain axis.
std::optional<std::vector<int>> rowAxesOf(const Program& program, const Stage& reader,
                                          const Expr& read) {
    const Stage& source = program[read->source];
    std::vector<int> axes;
    for (const int axis : longAxes(source)) {
        int match = axes.empty() ? 0 : axes.back() + 1;
        while (match < reader.rank() && read->indices[axis] != Index::variable(match))
            ++match;
        if (match == reader.rank() || reader.axes[match].extent != source.axes[axis].extent)
            return std::nullopt;
        axes.push_back(match);
    }
    return read->outside ? std::nullopt : std::optional(axes);
}

/// Finds the reductions that a host's workgroups can compute for their own rows.
class RowFinder {
public:
    RowFinder(const Program& program, const GpuMachine& machine, int host)
        : m_program(program), m_machine(machine), m_host(host) {
        std::vector<int> candidates;
        addCandidates(host, mostRowReductions, candidates);
        for (const int number : candidates | std::views::reverse) {
            if (countOf(attached) < mostRowReductions && mayJoin(number))
                tryToAdd(number);
        }
    }

    std::vector<int> attached;
    std::vector<int> lineAxes; ///< The host's axes that run along a row.

private:
    /// Adds the reductions that feed `stage` through at most `depth` others, producers first.
    void addCandidates(int stage, int depth, std::vector<int>& candidates) const {
        for (const int source : m_program.sources(stage)) {
            if (depth == 0 || m_program[source].reduction == Reduction::None ||
                std::ranges::count(candidates, source) > 0)
                continue;
            addCandidates(source, depth - 1, candidates);
            candidates.push_back(source);
        }
    }

    [[nodiscard]] bool isMember(int stage) const {
        return stage == m_host || std::ranges::count(attached, stage) > 0;
    }

    [[nodiscard]] bool mayJoin(int number) const {
        const Stage& stage = m_program[number];
        return stage.role == Role::Intermediate && reductionSteps(stage) > 1 &&
               reductionSteps(stage) <= m_machine.longestReduction / (countOf(attached) + 2) &&
               !m_program.isConstant(number) && !isContraction(stage) && !hasHints(stage) &&
               std::ranges::all_of(m_program.consumers(number),
                                   [&](int consumer) { return isMember(consumer); });
    }

    [[nodiscard]] Int bufferCountWith(int number) const {
        std::set<int> tensors{m_host};
        std::vector<int> members = attached;
        members.insert(members.end(), {m_host, number});
        for (const int member : members) {
            for (const Expr& read : m_program[member].reads()) {
                if (!isMember(read->source) && read->source != number)
                    tensors.insert(read->source);
            }
        }
        return countOf(tensors);
    }

    void tryToAdd(int number) {
        const Stage& host = m_program[m_host];
        std::optional<std::vector<int>> rows = m_rows;
        for (const int consumer : m_program.consumers(number)) {
            const Stage& reader = m_program[consumer];
            for (const Expr& read : reader.reads()) {
                if (read->source != number)
                    continue;
                const auto axes = rowAxesOf(m_program, reader, read);
                rows = rows ? rows : axes;
                if (!axes || *axes != (consumer == m_host ? *rows : longAxes(reader)))
                    return;
            }
        }
        std::vector<int> line = longAxes(host);
        std::erase_if(line, [&](int axis) { return std::ranges::count(*rows, axis) > 0; });
        if (host.reduction != Reduction::None) {
            if (!line.empty())
                return;
            line = reductionAxes(host);
        }
        const Int length = productOver<Int>(line, [&](int axis) { return host.axes[axis].extent; });
        if (length != reductionSteps(m_program[number]) ||
            bufferCountWith(number) > m_machine.gpu.storageBuffers)
            return;
        attached.push_back(number);
        m_rows = std::move(rows);
        lineAxes = std::move(line);
    }

    const Program& m_program;
    const GpuMachine& m_machine;
    int m_host;
    std::optional<std::vector<int>> m_rows;
};

RowGroup chooseRowFusion(Walk& walk, const GpuMachine& machine, const GpuJob& job) {
    const Program program = walk.program();
    const RowFinder found(program, machine, job.stage);
    if (found.attached.empty())
        return {};
    Offer fused{{"yes", {1}}};
    addFlattening(job.stage, found.lineAxes, fused.choice.steps);
    for (const int producer : found.attached)
        addFlattening(producer, reductionAxes(program[producer]), fused.choice.steps);
    // A few very long rows cannot fill the device with a workgroup each.
    const Stage& producer = program[found.attached.front()];
    const bool starves =
        4 * producer.elementCount() < machine.units && reductionSteps(producer) > 32768;
    const Offer apart{{"no", {2}}, {}, starves ? -1.0 : 1.0};
    if (Questions(walk, job).ask(fuseRowsKnob, {fused, apart}).name == "no")
        return {};
    return {found.attached, found.lineAxes.front()};
}

/// How many parts of a split reduction would fill the device.
double idealParts(const Stage& stage, const GpuMachine& machine) {
    const double steps = real(reductionSteps(stage));
    const double results = real(stage.elementCount());
    if (isTiledContraction(stage))
        return std::min(16 * machine.busyThreads / results, steps / 128);
    return std::min(4 * machine.busyThreads / (results * 256), steps / 4096);
}

Step splitInto(const Stage& stage, int number, Int parts) {
    const Int steps = reductionSteps(stage);
    // Parts that do not divide the reduction at least start on whole vectors.
    const Int length = steps % parts == 0 ? steps / parts : roundUp(ceilDiv(steps, parts), 4);
    return {"split_reduction", {AxisRef{number, stage.rank()}, length}};
}

Int fewestParts(const Stage& stage, const GpuMachine& machine) {
    return powerOfTwoAbove(ceilDiv(reductionSteps(stage), machine.longestReduction));
}

/// Returns whether it split the reduction, which has one axis. If so, the last stage is the parts.
bool chooseParts(Walk& walk, const GpuMachine& machine, const GpuJob& job) {
    const Stage stage = walk.program()[job.stage];
    const Int steps = reductionSteps(stage);
    const Int fewest = fewestParts(stage, machine);
    const double ideal = std::max(idealParts(stage, machine), 0.1);
    std::vector<Offer> offers;
    if (fewest == 1)
        offers.push_back({{"none", {1}}, {}, octaves(1, ideal)});
    for (Int parts = std::max<Int>(fewest, 2);
         parts == fewest || (real(parts) <= 4 * ideal && 32 * parts <= steps &&
                             real(parts) * sizeInBytes(stage) <= real(machine.gpu.bufferBytes));
         parts *= 2) {
        offers.push_back(
            sizeOffer(parts, octaves(real(parts), ideal) + (steps % parts ? 1 : 0.25)));
        offers.back().choice.steps = {splitInto(stage, job.stage, parts)};
    }
    return Questions(walk, job).ask(partsKnob, std::move(offers), 6).name != "none";
}

/// Adds the jobs that compute `job.stage`.
void addJobs(Walk& walk, const GpuMachine& machine, GpuJob job, std::vector<GpuJob>& jobs) {
    const int number = job.stage;
    const bool hinted = hasHints(walk.program()[number]);
    const bool contracts = isTiledContraction(walk.program()[number]);
    // Winograd's transforms pay where they stay in a cache; a GPU would write them to memory.
    if (!hinted && job.tuned && walk.program()[number].reduction != Reduction::None)
        chooseRewrite(walk, number, /*withWinograd=*/false);
    if (!hinted && !contracts)
        job.rows = chooseRowFusion(walk, machine, job);
    const Stage stage = walk.program()[number];
    const Int steps = reductionSteps(stage);
    std::vector<Step> flattening;
    if (contracts && !hinted)
        flattening = contractionFlattening(stage, number);
    else if (steps > (hinted ? machine.longestReduction / 4 : largestWindow))
        addFlattening(number, reductionAxes(stage), flattening);
    Questions(walk, job).settle(joinAxesKnob, std::move(flattening));

    const bool maySplit = job.rows.attached.empty() && steps > largestWindow &&
                          (!hinted || steps > machine.longestReduction);
    if (!maySplit || !chooseParts(walk, machine, job)) {
        jobs.push_back(std::move(job));
        return;
    }
    // The parts keep the stage's knob names, so that preferences hold with or without a split.
    const int parts = walk.program().size() - 1;
    jobs.push_back({parts, job.name, job.tuned});
    addJobs(walk, machine, {number, job.name + ".parts", false}, jobs);
}

} // namespace

std::vector<GpuJob> chooseDispatches(Walk& walk, const GpuMachine& machine) {
    // A stage with a smaller share of the work is not tuned: the analytic model picks its loops.
    constexpr double leastShare = 0.002;
    const Program program = walk.program();
    const Dataflow dataflow(program);
    double points = 0;
    for (const int number : dataflow.order())
        points += program.isConstant(number) ? 0 : program[number].pointCount();
    std::vector<GpuJob> jobs;
    std::set<int> attached;
    for (const int number : dataflow.order() | std::views::reverse) {
        if (attached.contains(number))
            continue;
        const Stage& stage = program[number];
        const bool tuned =
            !program.isConstant(number) &&
            (stage.role == Role::Output || stage.pointCount() >= leastShare * points);
        addJobs(walk, machine, {number, stage.name, tuned}, jobs);
        attached.insert(jobs.back().rows.attached.begin(), jobs.back().rows.attached.end());
    }
    return jobs;
}

void walkPlainGpuSchedule(Walk& walk) {
    const GpuMachine machine(*walk.target().gpu);
    const Dataflow dataflow(walk.program());
    for (const int number : dataflow.order()) {
        const Stage stage = walk.program()[number];
        // Each loop takes one pass more than it has iterations.
        double passes = 0;
        for (const int axis : reductionAxes(stage) | std::views::reverse)
            passes = real(stage.axes[axis].extent + 1) * (1 + passes);
        if (machine.gpu.loopLimit == 0 || passes < real(machine.gpu.loopLimit))
            continue;
        std::vector<Step> steps;
        addFlattening(number, reductionAxes(stage), steps);
        for (Int left = reductionSteps(stage); left > machine.longestReduction;
             left = ceilDiv(left, machine.longestReduction))
            steps.push_back(
                {"split_reduction", {AxisRef{number, stage.rank()}, machine.longestReduction}});
        walk.fix(partsKnob.of(stage.name), "fixed", std::move(steps));
    }
}

} // namespace hone::space
