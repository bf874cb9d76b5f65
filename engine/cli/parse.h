#pragma once
#include "engine/cli/command.h"

#include <span>

namespace hone::cli {

/// A command to run, or else the help or version text that was asked for.
struct Invocation {
    const Command* command = nullptr;
    Arguments arguments;
    std::string text;
};

/// `words` lacks the program's name. `common` options may stand before or after the command's
/// name. Throws UsageError.
[[nodiscard]] Invocation parseCommandLine(const std::vector<std::string>& words,
                                          std::span<const Command> commands,
                                          std::span<const Option> common);

} // namespace hone::cli
