#pragma once
#include "engine/library/study.h"
#include "gui/figures/speed.h"

namespace hone::gui {

/// The best speed along `axis`, in `quantity`, or without one as a share of the machine's limit.
/// A mark's id is one more than the place of its point. Of many curves it draws the longest, and
/// the one through the point with the id `current`.
[[nodiscard]] Figure studyFigure(const Study& study, const StudyAxis& axis,
                                 std::optional<Quantity> quantity, qint64 current);

} // namespace hone::gui
