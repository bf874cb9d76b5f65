#pragma once
/// The answers to questions that Session settles by timing kernels side by side. Each is
/// stored with its sitting, and reads back as it was.
#include "engine/library/queries.h"

namespace hone {

struct Comparison {
    struct Side {
        RecordId trial = 0;
        double seconds = 0;
        std::vector<double> samples; ///< Of the longest sitting that the two share, if any.
    };
    Side first;
    Side second;
    PairedRatio ratio; ///< The second's time over the first's.
    /// The times are of both kernels on one set of data, which is not that of both trials.
    bool onOtherData = false;
};

inline constexpr const char* otherDataNote =
    "Both were timed on the same data, which is not that of both trials' own times.";

/// What the store knows of two valid trials of one task, now. If they have not met on their own
/// data, that includes their sittings on the data of one of them, or on random values.
[[nodiscard]] Comparison storedComparison(Database& database, const TuningRecord& first,
                                          const TuningRecord& second);

/// One move on the way from one trial to another.
struct ExplainStep {
    /// The knobs that change, several if they cannot change alone.
    std::vector<DecisionDifference> changes;
    RecordId trial = 0;      ///< The schedule after the move.
    double seconds = 0;      ///< Its time.
    double deltaSeconds = 0; ///< Its time less the time before the move.
    /// Its share of the whole difference. Shares add up to 1; none if the ends cannot be told
    /// apart.
    std::optional<double> share;
    PairedRatio ratio; ///< After the move over before it.
    std::string note;  ///< Why the move is larger than planned, if a step on the way failed.
};

struct Explanation {
    RecordId run = 0; ///< Holds the steps' trials. 0 if no step lay between the two.
    Comparison ends;
    std::vector<ExplainStep> steps; ///< The last arrives at the second trial. None if they agree.
};

/// One decision of a swept knob.
struct SweepPoint {
    std::string decision;
    std::optional<RecordId> trial;    ///< None if no schedule has it with the rest held.
    std::optional<double> seconds;    ///< None without a valid trial; `message` then says why.
    std::optional<PairedRatio> ratio; ///< Over the time of the trial that the sweep began from.
    std::string message;
    std::vector<DecisionDifference> alsoChanged; ///< Later knobs that could not be held.
};

struct Sweep {
    RecordId run = 0;
    RecordId trial = 0; ///< The trial that it began from, whose decision is among the points.
    std::string knob;
    std::vector<SweepPoint> points; ///< In the order of the decisions' coordinates.
};

/// For `SittingRecord::report`.
[[nodiscard]] std::string reportOf(Database& database, Sweep sweep);
[[nodiscard]] std::string reportOf(Database& database, Explanation explanation);

/// Those of one workload and target whose trials are all stored, oldest first.
struct StoredExperiments {
    std::vector<Sweep> sweeps;
    std::vector<Explanation> explanations;
};
[[nodiscard]] StoredExperiments storedExperiments(Database& database, RecordId workload,
                                                  RecordId target);

} // namespace hone
