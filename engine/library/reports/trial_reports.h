#pragma once
/// Reports on stored trials, and on experiments that time them side by side.
#include "engine/library/best_trial.h"
#include "engine/library/experiments.h"
#include "engine/library/reports/report.h"

namespace hone {

class KnobGuide;

/// Nothing for an imported workload whose log does not tell.
[[nodiscard]] std::optional<double> flopsOf(const WorkloadRecord& workload);

[[nodiscard]] std::optional<double> gigaflopsOf(std::optional<double> flops,
                                                std::optional<double> seconds);

/// "87.3", or "-" without a time.
[[nodiscard]] std::string gigaflopsText(std::optional<double> flops, std::optional<double> seconds);

/// "3.07 ms (3.05 ms to 3.11 ms)" if it was re-timed, "3.07 ms" if not, or else its status.
[[nodiscard]] std::string timeText(const TuningRecord& trial);

/// Its workload, target, outcome, speed and decisions.
[[nodiscard]] std::string trialText(Database& database, const TuningRecord& trial);

/// The same under the name and parameters of `workload`, not of the trial's run. With a
/// `guide`, each decision has its sentence.
[[nodiscard]] std::string trialText(Database& database, const TuningRecord& trial,
                                    const WorkloadRecord& workload,
                                    const KnobGuide* guide = nullptr);

/// The keys `executed_flops`, `executed_bytes`, `limit` and `of_limit`; null where not known.
[[nodiscard]] Json limitJson(Database& database, const std::optional<TuningRecord>& trial);

/// Its `gflops` are those of useful work.
[[nodiscard]] Json trialJson(const TuningRecord& trial, std::optional<double> flops);

[[nodiscard]] Json comparisonJson(const Comparison& comparison);

/// "Trial 9 is 22% faster than trial 4 (25% faster to 19% faster): faster.", as a line.
[[nodiscard]] std::string comparisonText(const Comparison& comparison);

/// The keys `input_runs` and `pins`.
[[nodiscard]] Json conditionsJson(const Conditions& conditions);

/// Adds the keys `why` and `conditions`.
void addWhy(Json& json, const std::string& why, const Conditions& conditions);

[[nodiscard]] Report trialReport(Database& database, RecordId id);
/// The stored times of two trials, and the decisions in which they differ.
[[nodiscard]] Report diffReport(Database& database, RecordId firstId, RecordId secondId);
[[nodiscard]] Report explanationReport(const Explanation& explanation);
[[nodiscard]] Report sweepReport(const Sweep& sweep);

} // namespace hone
