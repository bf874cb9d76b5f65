#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hone::tvm {

/// What a module is like from outside. A record of MetaSchedule's shows part of its own module's.
struct ModuleOutline {
    struct Argument {
        std::string type;
        std::vector<std::optional<std::int64_t>> shape; ///< Nothing for a size that is left open.
    };
    std::optional<std::vector<Argument>> arguments;
    std::vector<std::string> blocks;
    int relayouts = 0; ///< Of a record: so many of its arguments may have been repacked.
};

} // namespace hone::tvm
