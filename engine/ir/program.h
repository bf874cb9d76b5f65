#pragma once
#include "engine/ir/expr.h"
#include "engine/ir/shared_list.h"

namespace hone {

enum class Role : std::uint8_t { Input, Constant, Table, Intermediate, Output };
enum class Reduction : std::uint8_t { None, Sum, Max, Min };
/// What a reduction of nothing would give.
[[nodiscard]] double identityOf(Reduction reduction);
/// One step of a reduction, and its operation.
[[nodiscard]] Expr combined(Reduction reduction, Expr a, Expr b);
[[nodiscard]] Op combinerOf(Reduction reduction);

struct Axis {
    std::string name; ///< Empty on inputs, constants and tables.
    Int extent = 1;
    bool reduces = false;
    bool alwaysUnrollInner = false; ///< The three hints of the workload language.
    bool noSplitAtInner = false;
    bool simplifyConstIndices = false;
    bool operator==(const Axis&) const = default;
};

/// On a GPU, the iterations of a Workgroup or Thread loop are workgroups, or the threads of one.
enum class LoopKind : std::uint8_t { Serial, Parallel, Unrolled, Vector, Workgroup, Thread };

/// Walks `axis` by `step` inside the enclosing loop of the same axis. A step divides the steps
/// outside it but need not divide the extent. Each axis ends in a loop of step 1.
struct Loop {
    int axis = 0;
    Int step = 1;
    LoopKind kind = LoopKind::Serial;
    bool operator==(const Loop&) const = default;
};

struct StageRef {
    int stage = 0;
    bool operator==(const StageRef&) const = default;
};
struct AxisRef {
    int stage = 0;
    int axis = 0;
    bool operator==(const AxisRef&) const = default;
};
struct LoopRef {
    int stage = 0;
    int axis = 0;
    Int step = 1;
    bool operator==(const LoopRef&) const = default;
};

/// Where a stage is computed.
struct Site {
    enum class Kind : std::uint8_t {
        Root,
        Creation, ///< Once, from constants alone.
        InLoop,   ///< At the start of each iteration of `loop`: what that iteration needs.
    };
    Kind kind = Kind::Root;
    LoopRef loop;
    bool operator==(const Site&) const = default;
};

/// The memory layout of an intermediate. Levels nest like loops, outermost first: j:16, k:1, j:1
/// stores panels of 16 columns. No levels means row-major.
struct Storage {
    struct Level {
        int axis = 0;
        Int step = 1;
        bool operator==(const Level&) const = default;
    };
    std::vector<Level> levels;
    Int rowPadding = 0; ///< On a GPU: unused elements after each run of the innermost level.
    bool operator==(const Storage&) const = default;
};

/// Where the elements of an output go once its axes are no longer the declared ones.
struct View {
    Index offset;              ///< In elements.
    std::vector<Index> inside; ///< Where any of these is negative, the element is padding.
    Int elementCount = 0;      ///< As declared.
    bool operator==(const View&) const = default;
};

/// Prefetches the memory `bytes` beyond each of the stage's reads of `source`.
struct Prefetch {
    int source = 0;
    Int bytes = 0;
    bool operator==(const Prefetch&) const = default;
};

/// How a stage that is computed in a loop reaches a GPU's shared memory.
enum class Staging : std::uint8_t {
    None,
    Shared,
    Prefetched,     ///< The next iteration's values wait in registers.
    DoubleBuffered, ///< They go on to a second buffer, which saves a barrier.
};

struct Stage;

/// The run-time check of a rewritten sum that is accurate on most data, but not on all. Monitor
/// stages test the operands, and where the test fails, the original sum recomputes the elements.
/// These stages join the Program only in lowering, so no step can refer to them or remove them.
struct Guard {
    /// The monitors, then the original sum over the guarded stage's spatial axes.
    std::vector<Stage> stages;
    /// A monitor's value at the spatial axes: 1 where the rewrite cannot be trusted, else 0.
    Expr fails;

    /// Converts a monitor's place in `stages` to the `source` that reads it, and back.
    [[nodiscard]] static int sourceOf(int monitor) { return -1 - monitor; }
    /// This guard after a change to the axes of `owner`. `oldAxes` gives the old in terms of the
    /// new.
    [[nodiscard]] Guard movedTo(const Stage& owner, std::span<const Index> oldAxes) const;
    bool operator==(const Guard& other) const;
};

/// A tensor, with its definition and schedule if it is computed.
struct Stage {
    std::string name;
    Role role = Role::Intermediate;
    ScalarType type = ScalarType::F32; ///< As stored. A result of another type is cast to it.
    std::vector<Axis>
        axes; ///< The spatial axes, which are the tensor's shape, then reduction axes.
    Reduction reduction = Reduction::None;
    Expr body;                  ///< Empty on inputs, constants and tables.
    std::vector<double> values; ///< A table's elements, row-major.
    double testMin = -1;        ///< The range of an input's or constant's test values.
    double testMax = 1;

    // Transforms set what follows; a parsed workload has only `loops`, from `defaultLoops`.
    Expr epilogue;           ///< What is stored, from the spatial axes and the Accumulator.
    bool sparse = false;     ///< A table whose zeros stand for absent terms.
    std::vector<Loop> loops; ///< Outermost first.
    Site site;
    Storage storage;
    std::optional<View> view;
    std::vector<Prefetch> prefetches;
    Staging staging = Staging::None;
    bool subgroupReduction = false; ///< Threads combine their results by subgroup operations.
    std::optional<Guard> guard;

    [[nodiscard]] bool isComputed() const { return bool(body); }
    /// The type in which a reduction combines its terms and keeps partial results: its body's.
    [[nodiscard]] ScalarType accumulatorType() const { return body->type; }
    /// Whether a reduction's partial results would change in the stage's own buffer.
    [[nodiscard]] bool roundsPartialResults() const {
        return reduction != Reduction::None && !keepsValues(accumulatorType(), type);
    }
    /// What a reduction stores, from its Accumulator: the epilogue if any, cast to `type`.
    [[nodiscard]] Expr storedValue() const;
    [[nodiscard]] int rank() const;
    [[nodiscard]] std::vector<Int> shape() const;
    [[nodiscard]] Int elementCount() const;
    /// Elements times reduction steps.
    [[nodiscard]] double pointCount() const;
    [[nodiscard]] std::vector<Interval> axisRanges() const;
    /// The distinct reads of the body, then those of the epilogue.
    [[nodiscard]] std::vector<Expr> reads() const;
    /// The position in `loops`, or -1.
    [[nodiscard]] int findLoop(int axis, Int step) const;
    bool operator==(const Stage&) const = default;
};

/// One serial loop for each axis, in order.
[[nodiscard]] std::vector<Loop> defaultLoops(const std::vector<Axis>& axes);

/// A list of stages with value semantics; copies share the stages that neither changes.
/// In a parsed workload a stage reads only earlier ones. Transforms append, and never
/// renumber: a stage that nothing reads any more stays, and is not computed.
/// It keeps track of who reads whom, so that no step or rule has to look at all stages.
class Program {
public:
    [[nodiscard]] int size() const { return m_stages.size(); }
    const Stage& operator[](int stage) const { return m_stages[stage]; }
    /// Returns the new stage's number.
    int append(Stage stage);
    void replace(int number, Stage stage);
    /// The number of the stage called `name`, or -1.
    [[nodiscard]] int find(std::string_view name) const;
    /// The numbers of the stages with `role`, in declared order.
    [[nodiscard]] std::vector<int> withRole(Role role) const;
    /// The stages that were appended or replaced since this was a copy of `earlier`.
    [[nodiscard]] std::vector<int> changedSince(const Program& earlier) const {
        return m_stages.unsharedWith(earlier.m_stages);
    }

    /// Whether `stage` is an output, or an output depends on it.
    [[nodiscard]] bool isLive(int stage) const;
    /// Whether it is live and known at creation. No output is: every call writes the outputs.
    [[nodiscard]] bool isConstant(int stage) const;

    // Any change to the Program may invalidate these lists. All but `sources` are sorted.
    /// The distinct stages that `stage` reads, in the order of its `reads`.
    [[nodiscard]] const std::vector<int>& sources(int stage) const {
        return m_links[stage].sources;
    }
    [[nodiscard]] const std::vector<int>& readers(int stage) const {
        return m_links[stage].readers;
    }
    /// The readers that are live.
    [[nodiscard]] const std::vector<int>& consumers(int stage) const {
        return m_links[stage].consumers;
    }
    /// The attached stages: those, live or not, whose sites are loops of `stage`.
    [[nodiscard]] const std::vector<int>& attached(int stage) const {
        return m_links[stage].attached;
    }
    /// The guarded stages, live or not, that may need `stage` for a monitor or a fallback.
    [[nodiscard]] const std::vector<int>& watchers(int stage) const {
        return m_links[stage].watchers;
    }

    bool operator==(const Program& other) const;

private:
    struct Links {
        std::vector<int> sources;
        std::vector<int> readers;
        std::vector<int> consumers;
        std::vector<int> attached;
        std::vector<int> watchers;
        bool constant = false;
    };

    void setMember(int stage, std::vector<int> Links::* list, int member, bool belongs);
    void setConsumer(int source, int consumer, bool consumes);
    void setSources(int stage, std::vector<int> sources, bool wasLive);
    void addWatcher(int stage);
    void updateConstancy(int stage);

    SharedList<Stage> m_stages;
    SharedList<Links> m_links;
};

/// The stages whose memory the caller of a kernel supplies: inputs, constants and outputs,
/// together in declared order. This is the order of `hone_call::tensors`.
[[nodiscard]] std::vector<int> externalTensors(const Program& program);

[[nodiscard]] inline Int tensorBytes(const Stage& stage) {
    return bytesOf(stage.type, stage.elementCount());
}

/// The shape of the array that holds a tensor. For a 4-bit type it counts bytes: the last axis is
/// halved or, if that is odd, the array is flat.
[[nodiscard]] std::vector<Int> shapeInNumPy(const Stage& stage);

/// A read of `stage`, in the type that it is stored in.
[[nodiscard]] Expr readOf(const Program& program, int stage, std::vector<Index> indices);
/// A read of `stage` at its own axes.
[[nodiscard]] Expr resultOf(const Program& program, int stage);

} // namespace hone
