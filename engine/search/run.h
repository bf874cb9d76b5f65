#pragma once
#include "engine/search/session.h"
#include "engine/search/standings.h"

namespace hone {

using Clock = std::chrono::steady_clock;

/// The tolerance that a task's trials are stored with.
[[nodiscard]] double toleranceOf(const MeasureTask& task);

/// One stored run: it turns proposals into trials, and in the end re-times the leaders.
class Run {
public:
    struct Context {
        Database& database;
        Builder& builder;
        Runner& runner;
        MeasureTask task;
        Pins pins;
        RunEvents events;
        Clock::time_point began;
    };

    Run(Context context, const RunStart& start);

    /// What earlier runs have shown.
    struct Preloaded {
        std::vector<Observation> observations;
        /// Former leaders whose check no longer counts: by another generator, or more lenient.
        std::vector<Proposal> stale;
    };
    /// Rebuilds the best earlier trials as the leaders, and announces the start.
    Preloaded preload(const Interruption& interruption);

    /// Builds all of `proposals`, then checks, times and stores them one by one, until the
    /// interruption or until `wanted` says no.
    std::vector<Observation> measure(const std::vector<Proposal>& proposals,
                                     const Interruption& interruption,
                                     const std::function<bool()>& wanted = {});

    /// The least time that `retime` needs.
    [[nodiscard]] double shortestRetiming() const;
    /// Times the leaders side by side, perhaps with the latest trial, and stores their figures.
    void retime(double budgetSeconds, bool withLatest = false);

    /// Stores the end of the run. The result is `trial`, or else the winner.
    RunOutcome finish(RunState state, const std::string& reason,
                      std::optional<RecordId> trial = {});

    [[nodiscard]] Int trials() const { return m_outcome.trials; }
    [[nodiscard]] Int trialsSinceBest() const { return m_outcome.trials - m_bestAtTrial; }
    /// Since the best time last fell by more than the noise.
    [[nodiscard]] Int trialsOnPlateau() const { return m_outcome.trials - m_gainAtTrial; }
    [[nodiscard]] bool hasResult() const { return m_standings.incumbent() != nullptr; }
    [[nodiscard]] const std::string& firstFailure() const { return m_firstFailure; }
    [[nodiscard]] double elapsedSeconds() const;

private:
    struct Timing {
        RunResult result;
        Placing placing;
        std::string note;
        ClockedTime clocked;
    };

    [[nodiscard]] bool stillCounts(const TuningRecord& record) const;
    [[nodiscard]] std::vector<Trace::Entry> entriesOf(const TuningRecord& record);
    [[nodiscard]] std::optional<Trace> replay(const TuningRecord& record);
    void reviveLeaders(Preloaded& preloaded, const Interruption& interruption);
    [[nodiscard]] std::optional<Timing> time(const BuildResult& build,
                                             const Interruption& interruption);
    Observation store(const Proposal& proposal, const BuildResult& build, const Timing& timing);
    void tally(const TuningRecord& record, const Placing& placing);

    Context m_context;
    RunOutcome m_outcome;
    Standings m_standings;
    /// The best earlier trial if it breaks a pin. It cannot win, but the database ranks by the
    /// latest re-timing, so it takes part in that.
    std::optional<Contender> m_outsider;
    std::optional<Contender> m_latest;
    std::optional<RecordId> m_winner;
    /// By code hash: the valid trial that has this code, and its score.
    std::map<std::string, std::pair<RecordId, double>> m_timedCode;
    std::map<std::string, std::shared_ptr<const Knob>> m_knobs; ///< By their JSON.
    std::string m_firstFailure;
    Int m_bestAtTrial = 0;
    Int m_gainAtTrial = 0;
    double m_scoreAtGain = 0;
};

} // namespace hone
