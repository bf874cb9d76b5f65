#pragma once
#include "engine/schedule/trace.h"
#include "engine/support/error.h"

namespace hone {

/// The line for `step`, with the names that `program` has before it.
[[nodiscard]] std::string stepText(const Step& step, const Program& program);

/// `hone-schedule 1`, then for each decision a `# knob NAME = DECISION` comment and its steps.
[[nodiscard]] std::string printSchedule(const Trace& trace);

/// Applies schedule text to `workload`, giving a trace of one-choice knobs. The steps from a
/// `# knob NAME = DECISION` comment to the next one or a blank line keep that label; any other
/// step is a knob of its own, `step.N`. Throws Error, placed in `file`, for bad syntax, an unknown
/// name, an illegal step and a schedule that cannot be lowered.
[[nodiscard]] Trace parseSchedule(std::string_view text, const Program& workload,
                                  const std::string& file = "schedule");

/// Parses the schedule file at `path`.
[[nodiscard]] Trace loadSchedule(const std::string& path, const Program& workload);

/// `step.N`, for the Nth step of a schedule.
[[nodiscard]] std::string unlabelledKnobName(int step);
/// False for the knob `step.N` of a step without a label, whose decision is the step itself.
[[nodiscard]] bool isLabelled(const Knob& knob);

/// Schedule text as an editor needs it: step by step, up to the first error.
struct ScheduleReading {
    struct ReadStep {
        Place place;
        Step step;
        Program after;
    };
    std::vector<ReadStep> steps; ///< The steps that could be applied.
    std::optional<Trace> trace;  ///< Empty if there is an `error`.
    /// What `parseSchedule` would throw. If the schedule cannot be lowered, the error is placed at
    /// the step that follows the last state that could.
    std::optional<Error> error;
};

[[nodiscard]] ScheduleReading readSchedule(std::string_view text, const Program& workload);

} // namespace hone
