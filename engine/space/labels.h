#pragma once
/// Keeps the `# knob` labels of hand-edited schedule text true to the steps below them.
#include "engine/space/space.h"

namespace hone {

/// Prefers each decision that `read`, a trace from schedule text, names in a label.
[[nodiscard]] Assignment labelsOf(const Trace& read);

/// The walk that `labels` stand for; an empty trace if the space has none.
[[nodiscard]] Trace walkOfLabels(const Program& workload, const Target& target,
                                 const Assignment& labels);

/// `walk` if `read` has its steps. Otherwise `read`, where a labelled decision whose steps are
/// neither those of `walk` nor of `parent` gets a name of its own, such as `256-custom-3fa2c1`.
[[nodiscard]] Trace withTrueLabels(const Trace& read, const Trace& walk,
                                   const Trace* parent = nullptr);

} // namespace hone
