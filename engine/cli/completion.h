#pragma once
#include "engine/cli/command.h"

#include <span>

namespace hone::cli {

/// What `hone --complete WORDS...` prints for the scripts of packaging/completion. The last of
/// `words` is the one being typed. Each line is a whole word that begins like it, a tab and a
/// description; a last line `:files` asks the shell to offer file names too.
[[nodiscard]] std::string completions(std::span<const std::string> words,
                                      std::span<const Command> commands,
                                      std::span<const Option> common);

} // namespace hone::cli
