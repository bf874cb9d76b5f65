#pragma once
/// Who leads a run, on a machine whose speed drifts.
///
/// Each valid trial has two times. Its *score* comes from paired ratios alone, so scores compare
/// across the whole run, and they decide. Its *seconds* are for people and the database: a new best
/// has what the clock showed, so that lucky ratios cannot compound, and any other trial the
/// incumbent's times its ratio. The incumbent has the lowest of both.
#include "engine/measure/runner.h"

namespace hone {

struct Contender {
    RecordId trial = 0;
    TimedKernel timed;
    double score = 0;
    std::string codeHash;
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
    /// Best first, each with its own code.
    [[nodiscard]] const std::vector<Contender>& leaders() const { return m_leaders; }

    /// Whether `result` would make a new best, and so must be timed again first.
    [[nodiscard]] static bool challenges(const RunResult& result);
    /// Places a valid result, given the second timing of one that challenges.
    [[nodiscard]] Placing place(const RunResult& result, const RunResult* confirmation) const;
    /// Places a time from an earlier run behind the incumbent.
    [[nodiscard]] Placing placeBehind(double seconds) const;
    /// Keeps `contender` if it is among the leaders.
    void admit(Contender contender);

private:
    [[nodiscard]] Placing behindBy(double ratio) const;

    std::vector<Contender> m_leaders;
};

} // namespace hone
