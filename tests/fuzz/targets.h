#pragma once
/// The ways into Hone's parsers, for libFuzzer and for the test that replays their seeds.
#include <string>
#include <string_view>
#include <vector>

namespace hone::fuzz {

struct Parser {
    std::string_view name;
    /// Throws Error to refuse `input`. Any other exception is a fault, as is a crash.
    void (*read)(std::string_view input);
    /// Inputs that it accepts, made from the repository's files.
    std::vector<std::string> (*seeds)();
};

[[nodiscard]] const std::vector<Parser>& parsers();

/// The `schedule` parser takes a workload's text, and then from this word on a schedule for it.
inline constexpr std::string_view scheduleStart = "hone-schedule";

} // namespace hone::fuzz
