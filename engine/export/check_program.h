#pragma once
#include "engine/export/bundle.h"
#include "engine/export/c_text.h"

namespace hone {

/// The C source that verifies and times the library whose header `interface` filled in. It holds
/// the expected values of at most `elementLimit` elements of each output.
[[nodiscard]] std::string checkProgram(const ExportRequest& request, Fields interface,
                                       Int elementLimit);

} // namespace hone
