#pragma once
#include "engine/export/library.h"

namespace hone {

/// The option of every runtime that gives `elementLimit`, and its value, which may throw Error.
[[nodiscard]] RuntimeOption checkElementsOption();
[[nodiscard]] Int checkElementsOf(const Runtime& runtime);

/// The C source that verifies and times each kernel of a library, which `needs` what `headerOf` was
/// told. It holds the expected values of at most `elementLimit` elements of each output.
[[nodiscard]] std::string checkProgram(const Library& library, const std::string& needs,
                                       Int elementLimit);

} // namespace hone
