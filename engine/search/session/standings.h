#pragma once
/// Who leads a run, on a machine whose speed drifts.
///
/// Each valid trial has two times. Its *score* comes from paired ratios alone, so scores compare
/// across the whole run, and they decide. Its *seconds* are for people and the database: a new best
/// has what the clock showed, so that lucky ratios cannot compound, and any other trial the
/// incumbent's times its ratio. The incumbent has the lowest of both.
///
/// A stalled incumbent makes any rival look fast, so a ratio counts only as far as the rival's own
/// samples bear it out. A slow spell favours other kernels than a calm machine does, so a small
/// gain within one earns a place in the final re-timing, but not the lead.
#include "engine/measure/runner.h"

namespace hone {

/// One kernel's undisturbed time, from all the samples that a run has taken of it.
class ClockedTime {
public:
    void add(std::span<const double> samples);
    /// The 5th percentile of the best round. None without samples.
    [[nodiscard]] std::optional<double> seconds() const;

private:
    std::optional<double> m_bestRound;
    std::vector<double> m_openRound;
};

struct Contender {
    RecordId trial = 0;
    TimedKernel timed;
    double score = 0;
    std::string codeHash;
    ClockedTime clocked;
    std::optional<RetimedFigure> earlierFigure; ///< One that a re-timing may lower, but not raise.
};

struct Placing {
    double seconds = 0;
    double score = 0;
    bool leads = false;
};

class Standings {
public:
    /// Null until a trial is admitted.
    [[nodiscard]] const Contender* incumbent() const;
    /// Those who may win the re-timing: the close leaders and, in case the lead was lost in a slow
    /// spell, those whom the clock saw fastest and the run's first leader.
    [[nodiscard]] std::vector<const Contender*> finalists() const;

    /// Whether `result` would make a new best, and so must be timed again first.
    [[nodiscard]] bool challenges(const RunResult& result) const;
    /// Places a valid result, given the second timing of one that challenges.
    [[nodiscard]] Placing place(const RunResult& result, const RunResult* confirmation) const;
    /// Places a time from an earlier run behind the incumbent.
    [[nodiscard]] Placing placeBehind(double seconds) const;
    /// Places a trial that takes `ratio` times as long as the incumbent.
    [[nodiscard]] Placing behindBy(double ratio) const;
    /// Notes the incumbent's side of a paired timing.
    void clockIncumbent(const RunResult& result);
    /// Lowers the incumbent's seconds, and with them those of the trials to come.
    void lowerIncumbent(double seconds) { m_leaders.front().timed.seconds = seconds; }
    /// Keeps `contender` if it is among the leaders.
    void admit(Contender contender);

private:
    [[nodiscard]] double credibleRatio(const RunResult& result) const;
    [[nodiscard]] double doubtOf(const RunResult& result) const;
    [[nodiscard]] double incumbentSeconds() const;
    void keepIfQuickest(const Contender& contender);

    std::vector<Contender> m_leaders;  ///< Best first, each with its own code.
    std::vector<Contender> m_quickest; ///< By their own samples, whatever their scores.
    std::optional<Contender> m_firstLeader;
};

} // namespace hone
