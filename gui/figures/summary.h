#pragma once
/// What the Summary tab says about a run.
#include "gui/figures/facts.h"
#include "gui/figures/speed.h"

namespace hone::gui {

/// The result that the run ended with, or else its best trial, with its time and interval.
[[nodiscard]] Fact resultOf(const RunDetails& run, const TrialSet& trials);

/// A warning if that time is disturbed or very uncertain; else nothing.
[[nodiscard]] QString cautionOf(const RunDetails& run, const TrialSet& trials);

/// What has changed since that result, and which trial is the workload's best if it is another.
[[nodiscard]] QString standingOf(const RunDetails& run, const TrialSet& trials);

/// The best trial beside the roof, the untuned kernel and OpenBLAS, as far as they are known, and
/// then the search's effort.
[[nodiscard]] std::vector<Fact> factsOf(const RunDetails& run, const TrialSet& trials);

/// Each `meaning` names a property of the machine.
[[nodiscard]] std::vector<Fact> machineFactsOf(const RunDetails& run);

/// Whether more tuning would find a faster kernel.
struct Outlook {
    enum class Answer : std::uint8_t { Unknown, Likely, Perhaps, Unlikely };
    Answer answer = Answer::Unknown;
    QString reason;

    [[nodiscard]] QString headline() const;
};

[[nodiscard]] Outlook outlookOf(const RunDetails& run, const TrialSet& trials);

/// Bars of speed, fastest first: the best trial, its limit, the median trial and the baseline
/// kernels. Nothing without a valid trial, or for a workload whose speed is not known.
[[nodiscard]] std::optional<Figure> contestFigure(const RunDetails& run, const TrialSet& trials);

/// The best trial and the baseline kernels under the machine's ceilings. A workload without
/// arithmetic has no place on a roofline, and gets bars beside the measured bandwidths.
[[nodiscard]] Figure rooflineFigure(const RunDetails& run, const TrialSet& trials);

} // namespace hone::gui
