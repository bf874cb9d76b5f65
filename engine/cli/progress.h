#pragma once
#include "engine/cli/command.h"
#include "engine/search/session.h"

namespace hone::cli {

/// Tells of a run on standard error: a bar on a terminal, and a line for each new best otherwise.
class Progress {
public:
    Progress(const Arguments& arguments, const Workload& workload, const Target& target,
             std::optional<Int> trialBudget);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress() { drawBar({}); }

    /// They refer to this object.
    [[nodiscard]] RunEvents events();

private:
    void onStart(const RunStart& start);
    void onTrial(const TuningRecord& trial);
    void onNewBest(const TuningRecord& trial);
    [[nodiscard]] std::string speedOf(const TuningRecord& trial) const;
    void printLine(const std::string& line) const;
    void drawProgress(double seconds) const;
    void drawBar(const std::string& text) const;

    bool m_quiet;
    bool m_verbose;
    bool m_terminal;
    std::string m_title;
    double m_flops;
    std::optional<Int> m_trialBudget;
    std::optional<double> m_timeBudget;
    Int m_trials = 0;
    std::string m_best;
};

} // namespace hone::cli
