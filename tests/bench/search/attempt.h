#pragma once
#include "engine/search/session.h"

namespace hone::bench {

/// A trial that led its run, or won it in the end.
struct Milestone {
    Int number = 0; ///< It was the run's trial of this number, counted from 1.
    std::vector<Step> steps;
    double seconds = 0; ///< As its run saw it.
    /// Its time over that of the fastest kernel that it was judged with; huge until then.
    double ratio = HUGE_VAL;
};

/// One tuning run, which may lie in the past.
struct Attempt {
    Int trials = 0;
    std::vector<Milestone> milestones; ///< The winner is last.

    [[nodiscard]] double ratio() const { return milestones.back().ratio; }
    /// How many trials it took to come within `ratio` of the fastest.
    [[nodiscard]] std::optional<Int> trialsToReach(double ratio) const;
};

/// Tunes into `database`, unless that has a finished run of these options already.
[[nodiscard]] Attempt attempt(const std::filesystem::path& database, const Workload& workload,
                              const Target& target, const TuneOptions& options);

/// Times the milestones of all `attempts` side by side, and sets their ratios. Returns the seconds
/// of the fastest.
double judge(const Workload& workload, const Target& target, const std::vector<Attempt*>& attempts);

} // namespace hone::bench
