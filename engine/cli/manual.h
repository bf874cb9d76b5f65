#pragma once
#include "engine/cli/command.h"

#include <span>

namespace hone::cli {

/// What `hone --manual` prints: the sections of the manual page that describe the commands and
/// their options, in roff. packaging/man/hone.1.in has the rest.
[[nodiscard]] std::string manualSections(std::span<const Command> commands,
                                         std::span<const Option> common);

} // namespace hone::cli
