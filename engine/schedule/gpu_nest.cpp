#include "engine/schedule/gpu_nest.h"

#include "engine/ir/conditions.h"
#include "engine/ir/limits.h"
#include "engine/schedule/step.h"
#include "engine/support/error.h"
#include "engine/support/interruption.h"
#include "engine/support/lists.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace hone {
namespace {

/// Every Vulkan device supports workgroups of this size.
constexpr Int spreadThreads = 128;

/// Counts saturate here, far beyond any limit and short of overflow.
constexpr Int largestCount = Int{1} << 52;

Int cappedProduct(Int a, Int b) {
    return a > largestCount / b ? largestCount : a * b;
}

bool isBound(const Loop& loop) {
    return loop.kind == LoopKind::Workgroup || loop.kind == LoopKind::Thread;
}

class NestBuilder {
public:
    NestBuilder(const Program& program, const Dataflow& dataflow, int host)
        : m_program(program), m_dataflow(dataflow), m_host(program[host]) {
        m_nest.host = shapeOf(host, wholeRegion(m_host), -1);
    }

    GpuNest build() && {
        placeAttached();
        account(m_nest.host);
        for (GpuStage& producer : m_nest.attached)
            account(producer);
        m_nest.tensors.push_back(m_nest.host.stage);
        return std::move(m_nest);
    }

private:
    [[noreturn]] void refuse(int stage, std::string_view cause,
                             const std::string& hint = {}) const {
        throw Error(fmt::format("'{}' {}", m_program[stage].name, cause), hint);
    }

    void checkLoop(const GpuStage& shape, int position) const {
        const Stage& stage = m_program[shape.stage];
        const Loop& loop = stage.loops[position];
        const auto fail = [&](std::string_view cause, const std::string& hint) {
            const LoopRef name{shape.stage, loop.axis, loop.step};
            throw Error(fmt::format("'{}' {}", toText(name, m_program), cause), hint);
        };
        if (loop.kind == LoopKind::Parallel)
            fail("is parallel, which is for a CPU", "use bind_workgroups and bind_threads");
        if (loop.kind == LoopKind::Workgroup && shape.site >= 0)
            fail("cannot be bound to workgroups: its stage is computed inside one", "");
        if (loop.kind == LoopKind::Workgroup && position > 0 &&
            stage.loops[position - 1].kind != LoopKind::Workgroup)
            fail("is bound to workgroups, so only such loops may stand outside it", "reorder it");
        if (loop.kind == LoopKind::Serial && !stage.axes[loop.axis].reduces &&
            position > shape.firstReduction && shape.trips[position] > 1)
            fail("runs inside a reduction loop, whose results stay in registers",
                 "unroll it, bind it to threads, or move it outside");
    }

    GpuStage shapeOf(int number, Box region, int site) {
        const Stage& stage = m_program[number];
        GpuStage shape{.stage = number, .site = site, .region = std::move(region)};
        shape.extents = listOf(withReductionAxes(stage, shape.region), &Span::extent);
        shape.spread = stage.loops == defaultLoops(stage.axes);
        if (!stage.prefetches.empty())
            refuse(number, "has a prefetch, which is for a CPU", "use share and fetch_ahead");
        shape.firstReduction = countOf(stage.loops);
        std::vector<Int> extents = shape.extents;
        Int unrolled = 1;
        for (int position = 0; position < countOf(stage.loops); ++position) {
            const Loop& loop = stage.loops[position];
            const bool reduces = stage.axes[loop.axis].reduces;
            const Int trips = ceilDiv(std::exchange(extents[loop.axis], loop.step), loop.step);
            shape.trips.push_back(trips);
            if (reduces && loop.kind != LoopKind::Thread)
                shape.firstReduction = std::min(shape.firstReduction, position);
            checkLoop(shape, position);
            const auto count = [&](Int& product, bool counts) {
                product = cappedProduct(product, counts ? trips : 1);
            };
            count(m_nest.workgroups, loop.kind == LoopKind::Workgroup);
            count(shape.threads, loop.kind == LoopKind::Thread);
            count(shape.reducingThreads, loop.kind == LoopKind::Thread && reduces);
            count(unrolled, isUnrolled(loop.kind));
            count(shape.accumulators,
                  isUnrolled(loop.kind) && !reduces && position > shape.firstReduction);
        }
        if (unrolled > limits::maxShaderPoints)
            refuse(number, fmt::format("unrolls into more than {} points", limits::maxShaderPoints),
                   "split long loops before unrolling or vectorizing them");
        if (!shape.spread && std::ranges::none_of(stage.loops, isBound) && site < 0 &&
            stage.rank() > 0)
            refuse(number, "has its loops arranged, but none is bound to the GPU",
                   "use bind_workgroups and bind_threads");
        if (shape.spread && site >= 0) {
            shape.threads = m_nest.host.threads;
        } else if (shape.spread) {
            shape.threads = std::min(spreadThreads, stage.elementCount());
            m_nest.workgroups = ceilDiv(stage.elementCount(), shape.threads);
        }
        return shape;
    }

    /// What all threads together cover in one iteration of the host's loop at `site`.
    [[nodiscard]] Box boxAt(int site) const {
        Box box(m_host.axes.size());
        for (int position = 0; position < countOf(m_host.loops); ++position) {
            const Loop& loop = m_host.loops[position];
            Span& span = box[loop.axis];
            if (position > site || loop.kind == LoopKind::Thread)
                span.extent += (m_nest.host.trips[position] - 1) * loop.step;
            else if (m_nest.host.trips[position] > 1)
                span.base = span.base + Index::variable(position) * loop.step;
        }
        return box;
    }

    void placeAttached() {
        Regions regions;
        const auto ranges =
            listOf(m_nest.host.trips, [](Int trips) { return Interval{0, trips - 1}; });
        for (int position = 0; position < countOf(m_host.loops); ++position) {
            const LoopPlace place{m_nest.host.stage, position};
            const std::vector<int> attached = m_dataflow.stagesAt(place);
            if (!attached.empty())
                narrowRegions(m_program, m_dataflow, place, boxAt(position), ranges, regions);
            for (const int number : attached) {
                m_nest.attached.push_back(shapeOf(number, regions.at(number), position));
                checkProducer(m_nest.attached.back());
            }
        }
    }

    void checkProducer(const GpuStage& producer) const {
        const Stage& stage = m_program[producer.stage];
        const std::string site = toText(stage.site.loop, m_program);
        const bool beforeWorkgroups = producer.site + 1 < countOf(m_host.loops) &&
                                      m_host.loops[producer.site + 1].kind == LoopKind::Workgroup;
        if (m_nest.host.spread || beforeWorkgroups)
            refuse(producer.stage,
                   fmt::format("is shared at '{}', outside any one workgroup", site),
                   "choose the innermost loop that is bound to workgroups, or one inside it");
        if (producer.threads > m_nest.host.threads)
            refuse(producer.stage, fmt::format("binds {} threads, and a workgroup of '{}' has {}",
                                               producer.threads, m_host.name, m_nest.host.threads));
        for (const GpuStage& other : m_nest.attached) {
            if (other.site == producer.site && m_program[other.stage].staging != stage.staging)
                refuse(producer.stage,
                       fmt::format("and '{}' are both shared at '{}', but not staged alike",
                                   m_program[other.stage].name, site),
                       "give both or neither fetch_ahead or double_buffer");
        }
        const bool inEpilogue =
            std::ranges::any_of(readsOf(m_host.epilogue),
                                [&](const Expr& read) { return read->source == producer.stage; });
        for (int loop = m_nest.host.firstReduction; inEpilogue && loop <= producer.site; ++loop) {
            if (m_nest.host.trips[loop] > 1 && m_host.loops[loop].kind != LoopKind::Thread)
                refuse(producer.stage,
                       fmt::format("is shared at '{}', but read when the reduction is over", site),
                       "choose a loop outside the reduction");
        }
        if (isPipelined(stage.staging))
            checkPipelined(producer);
    }

    void checkPipelined(const GpuStage& producer) const {
        const Stage& stage = m_program[producer.stage];
        const auto fail = [&](std::string_view cause) {
            refuse(producer.stage, fmt::format("cannot be fetched ahead: {}", cause));
        };
        if (isBound(m_host.loops[producer.site]))
            fail("the iterations of its loop run side by side");
        if (stage.reduction != Reduction::None)
            fail("it is a reduction");
        for (const Expr& read : stage.reads()) {
            if (m_nest.findAttached(read->source))
                fail("it reads shared memory");
        }
        for (int position = 0; !producer.spread && position < countOf(stage.loops); ++position) {
            if (stage.loops[position].kind == LoopKind::Serial && producer.trips[position] > 1)
                fail("each of its loops must be unrolled or bound to threads");
        }
    }

    /// Checks how the threads of `shape` combine results, and adds up the memory that it uses.
    void account(GpuStage& shape) {
        const Stage& stage = m_program[shape.stage];
        const Int threads = m_nest.host.threads;
        if (shape.reducingThreads > 1 && shape.threads != threads)
            refuse(shape.stage,
                   fmt::format("reduces across threads, so it must bind all {}, not {}", threads,
                               shape.threads));
        if (stage.subgroupReduction && shape.reducingThreads != threads)
            refuse(shape.stage,
                   "cannot reduce by subgroups: its threads work on different elements",
                   "bind only loops of the reduction to threads");
        if (stage.subgroupReduction && stage.accumulatorType() == ScalarType::I64)
            refuse(shape.stage, "cannot reduce by subgroups: they do not take i64",
                   "leave out subgroup_reduce");
        if (shape.reducingThreads > 1)
            shape.partialElements = roundUp(cappedProduct(shape.accumulators, threads),
                                            widestAccess(stage.accumulatorType()));
        if (shape.site >= 0)
            shape.tileElements =
                roundUp(gpuLayout(stage, shape.region).elementCount(), widestAccess(stage.type));
        const Int buffers = stage.staging == Staging::DoubleBuffered ? 2 : 1;
        const Int bytes = buffers * shape.tileElements * bytesOf(promoted(stage.type)) +
                          shape.partialElements * bytesOf(stage.accumulatorType());
        m_nest.sharedBytes = std::min(largestCount, m_nest.sharedBytes + bytes);
        for (const Expr& read : stage.reads()) {
            if (!m_nest.findAttached(read->source) &&
                std::ranges::count(m_nest.tensors, read->source) == 0)
                m_nest.tensors.push_back(read->source);
        }
    }

    const Program& m_program;
    const Dataflow& m_dataflow;
    const Stage& m_host;
    GpuNest m_nest;
};

} // namespace

bool isForGpu(const Program& program) {
    for (int number = 0; number < program.size(); ++number) {
        const Stage& stage = program[number];
        if (stage.staging != Staging::None || stage.subgroupReduction ||
            std::ranges::any_of(stage.loops, isBound))
            return true;
    }
    return false;
}

Int GpuStage::strideOf(const Stage& definition, int loop) const {
    Int stride = 1;
    for (int inner = loop + 1; inner < countOf(trips); ++inner)
        stride *= definition.loops[inner].kind == definition.loops[loop].kind ? trips[inner] : 1;
    return stride;
}

const GpuStage* GpuNest::findAttached(int stage) const {
    const auto found = std::ranges::find(attached, stage, &GpuStage::stage);
    return found == attached.end() ? nullptr : &*found;
}

std::vector<GpuNest> gpuNestsOf(const Program& program) {
    const Dataflow dataflow(program);
    std::vector<GpuNest> nests;
    for (const int number : dataflow.order()) {
        interruptionPoint();
        const Stage& stage = program[number];
        const std::optional<LoopPlace> site = siteOf(program, number);
        if (site && stage.staging == Staging::None)
            throw Error(fmt::format("'{}' is computed in a loop, but is not shared", stage.name),
                        "on a GPU, use share in place of compute_at");
        if (!site && stage.staging != Staging::None)
            throw Error(fmt::format("'{}' cannot be both shared and precomputed", stage.name));
        if (site && siteOf(program, site->stage))
            throw Error(fmt::format("'{}' is shared at a loop of '{}', which is itself shared",
                                    stage.name, program[site->stage].name),
                        "choose a loop of the stage that binds the workgroups");
        if (!site)
            nests.push_back(NestBuilder(program, dataflow, number).build());
    }
    return nests;
}

Int mostThreads(const Gpu& gpu) {
    return std::min(gpu.invocations, gpu.workgroupSize[0]);
}

void checkLimits(const Program& program, const GpuNest& nest, const Gpu& gpu) {
    const Stage& host = program[nest.host.stage];
    const auto check = [](const Stage& stage, Int needed, Int allowed, std::string_view what) {
        if (needed > allowed)
            throw Error(fmt::format("'{}' needs {} {}, and this device allows {}", stage.name,
                                    needed, what, allowed));
    };
    if (!hasType(gpu, host.type))
        throw Error(
            fmt::format("'{}' is of {}, which this device lacks", host.name, nameOf(host.type)),
            "use types of 32 bits or fewer, or choose another target");
    check(host, nest.host.threads, mostThreads(gpu), "threads in a workgroup");
    check(host, nest.sharedBytes, gpu.sharedBytes, "bytes of shared memory");
    check(host, countOf(nest.tensors), gpu.storageBuffers, "buffers in one shader");
    for (const int tensor : nest.tensors)
        check(program[tensor], gpuBytes(program[tensor]), gpu.bufferBytes, "bytes in one buffer");
    bool bySubgroups = host.subgroupReduction;
    for (const GpuStage& producer : nest.attached)
        bySubgroups = bySubgroups || program[producer.stage].subgroupReduction;
    if (bySubgroups && !gpu.subgroupArithmetic)
        throw Error(
            fmt::format("'{}' needs subgroup arithmetic, which this device lacks", host.name),
            "leave out subgroup_reduce");
}

Layout gpuLayout(const Stage& stage, const Box& region) {
    return {stage, region, Layout::Pitch::Stated};
}

Int gpuBytes(const Stage& stage) {
    // An output's axes may have been padded, but its buffer ends at its last declared element.
    const Int elements =
        stage.view ? stage.view->elementCount : gpuLayout(stage, wholeRegion(stage)).elementCount();
    return bytesOf(stage.type, elements);
}

Address addressOf(const Program& program, const Expr& read, Ranges ranges) {
    const Stage& source = program[read->source];
    Address address{gpuLayout(source, wholeRegion(source)).offsetOf(read->indices, ranges),
                    guardsOf(program, read, ranges)};
    std::ranges::copy(paddingGuards(source, read->indices, ranges),
                      std::back_inserter(address.guards));
    return address;
}

Index reducedGuard(const Index& guard) {
    Int factor = 0;
    for (const Term& term : guard.terms())
        factor = std::gcd(factor, term.coefficient);
    return factor > 1 ? floorDiv(guard, factor) : guard;
}

} // namespace hone
