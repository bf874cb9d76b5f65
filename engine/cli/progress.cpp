#include "engine/cli/progress.h"

#include "engine/ir/structure.h"
#include "engine/support/units.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace hone::cli {
namespace {

constexpr int barWidth = 20;

bool errorIsTerminal() {
    const char* kind = std::getenv("TERM");
    return isatty(STDERR_FILENO) == 1 && !(kind && std::string_view(kind) == "dumb");
}

std::string decisionsOf(const TuningRecord& trial) {
    std::string text;
    for (const DecisionRecord& decision : trial.trace)
        text += fmt::format(" {}={}", decision.knob, decision.decision);
    return text;
}

} // namespace

Progress::Progress(const Arguments& arguments, const Workload& workload, const Target& target,
                   std::optional<Int> trialBudget)
    : m_quiet(arguments.has("--quiet")), m_verbose(arguments.has("--verbose")),
      m_terminal(!m_quiet && errorIsTerminal()),
      m_title(fmt::format("{} on {}", describe(workload), describe(target))),
      m_flops(flopCount(workload.program)), m_trialBudget(trialBudget) {}

RunEvents Progress::events() {
    if (m_quiet)
        return {};
    return {.started = [this](const RunStart& start) { onStart(start); },
            .trial = [this](const TuningRecord& trial) { onTrial(trial); },
            .newBest = [this](const TuningRecord& trial) { onNewBest(trial); },
            .retiming = [this] { drawBar("re-timing the leaders"); }};
}

void Progress::onStart(const RunStart& start) {
    m_timeBudget = start.budgetSeconds;
    printLine(start.preloaded == 0
                  ? m_title
                  : fmt::format("{}; earlier trials: {}", m_title, start.preloaded));
}

void Progress::onTrial(const TuningRecord& trial) {
    ++m_trials;
    if (m_verbose) {
        printLine(fmt::format("{:6.1f} s  trial {}: {}; estimate {};{}{}", trial.elapsedSeconds,
                              trial.id, speedOf(trial), formatSeconds(trial.estimate.value_or(0)),
                              decisionsOf(trial), trial.note.empty() ? "" : "; " + trial.note));
    }
    drawProgress(trial.elapsedSeconds);
}

void Progress::drawProgress(double seconds) const {
    double done = m_timeBudget ? seconds / *m_timeBudget : 0;
    if (m_trialBudget)
        done = std::max(done, static_cast<double>(m_trials) / static_cast<double>(*m_trialBudget));
    const auto filled = static_cast<std::size_t>(std::min(done, 1.0) * barWidth);
    drawBar(fmt::format("[{:.<{}}] {:.0f} s, trials: {}{}", std::string(filled, '#'), barWidth,
                        seconds, m_trials, m_best));
}

void Progress::onNewBest(const TuningRecord& trial) {
    m_best = ", best " + speedOf(trial);
    if (m_verbose || !m_terminal) {
        printLine(fmt::format("{:6.1f} s  new best, trial {}: {}", trial.elapsedSeconds, trial.id,
                              speedOf(trial)));
    }
    drawProgress(trial.elapsedSeconds);
}

std::string Progress::speedOf(const TuningRecord& trial) const {
    if (!trial.seconds)
        return fmt::format("{} ({})", nameOf(trial.status), trial.message);
    return fmt::format("{}, {} GFLOP/s", formatSeconds(*trial.seconds),
                       formatFigure(gigaflops(m_flops, *trial.seconds)));
}

void Progress::printLine(const std::string& line) const {
    drawBar({});
    std::fputs((line + '\n').c_str(), stderr);
}

void Progress::drawBar(const std::string& text) const {
    // Wrapping is off while it is drawn, so that a narrow terminal keeps it on one line.
    if (m_terminal)
        std::fputs(fmt::format("\r\x1b[K\x1b[?7l{}\x1b[?7h", text).c_str(), stderr);
}

} // namespace hone::cli
