#pragma once
/// Keeps the `# knob` labels of hand-edited schedule text consistent with the steps below them.
#include "engine/space/space.h"

namespace hone {

/// "256" for "256-custom-3fa2c1", and any other decision as it is.
[[nodiscard]] std::string withoutCustomMark(std::string_view decision);

/// Prefers each decision that `read`, a trace from schedule text, names in a label.
[[nodiscard]] Assignment labelsOf(const Trace& read);

/// The trace that `labels` select in the space, or an empty trace if the walk is refused.
[[nodiscard]] Trace walkOfLabels(const Program& workload, const Target& target,
                                 const Assignment& labels);

/// Returns `walk` if `read` has the same steps. Otherwise returns `read`, renaming each labelled
/// decision whose steps match neither `walk` nor `parent` to something like `256-custom-3fa2c1`.
[[nodiscard]] Trace withTrueLabels(const Trace& read, const Trace& walk,
                                   const Trace* parent = nullptr);

/// Whether `decision` has such a name of its own, as its steps were edited.
[[nodiscard]] bool isCustomDecision(std::string_view decision);

} // namespace hone
