#pragma once
/// How a workload's best speed varies with its sizes, its threads and the machine. A study is not
/// stored: it is a view of whatever runs the database holds.
#include "db/database.h"
#include "engine/library/machine_limit.h"

namespace hone {

/// The best known of one size on one target, as `bestOf` chooses it.
struct StudyPoint {
    WorkloadRecord workload; ///< With the name and parameters of the family.
    TargetRecord target;
    std::string machine; ///< The target without its threads: "AMD EPYC (avx2)".
    int threads = 0;     ///< 0 where the schedule sets them, or they are unknown.
    std::int64_t trials = 0;
    RecordId trial = 0;
    RecordId run = 0; ///< Of that trial.
    MeasuredTime time;
    std::optional<MachineLimit> limit;
    std::optional<MeasuredTime> untuned; ///< These two only if they have been timed.
    std::optional<MeasuredTime> openBlas;
    bool running = false; ///< A run may yet improve it.

    /// From 0 to 1.
    [[nodiscard]] std::optional<double> ofLimit() const;
};

/// The points that differ only along an axis.
struct StudyCurve {
    struct Stop {
        double x = 0;
        std::size_t point = 0; ///< Its place in `Study::points`.
    };
    /// What tells it from the other curves: "K=64, 2 threads". Empty if there is no other.
    std::string label;
    std::vector<Stop> stops; ///< By `x`. Of several points at one place, only the fastest.
};

/// Something to plot speed against.
struct StudyAxis {
    enum class Kind : std::uint8_t {
        Size,    ///< One parameter, or several that are equal.
        Work,    ///< The operations of a call, or its bytes if it has none. It fits any sizes.
        Threads, ///< Each curve is one size on one machine.
        Machine, ///< `x` is a place in `categories`.
    };
    Kind kind = Kind::Size;
    std::string title; ///< "M=N=K", "Operations", "Threads" or "Machine".
    std::vector<std::string> categories;
    std::vector<StudyCurve> curves;
};

struct Study {
    std::vector<StudyPoint> points; ///< By machine, then threads, then sizes.
    /// Those along which some curve has two points or more. The most telling comes first.
    std::vector<StudyAxis> axes;
};

/// Of every stored workload that is the text of `family` at some sizes, on every target.
[[nodiscard]] Study studyOf(Database& database, const WorkloadRecord& family);
/// The same from lists that have been read already; `tasks` are those of `tasksWithBests`. A limit
/// costs a replay, so those of `before` are kept for trials that are still the best.
[[nodiscard]] Study studyOf(Database& database, const WorkloadRecord& family,
                            std::span<const RunSummary> runs, std::span<const TaskSummary> tasks,
                            const Study& before = {});

/// "M=512 N=512 K=512".
[[nodiscard]] std::string sizesOf(const WorkloadRecord& workload);

} // namespace hone
