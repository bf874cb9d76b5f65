#include "engine/measure/slurm.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <span>

namespace hone {

std::vector<std::string> withCoresOfWholeNode(std::vector<std::string> command) {
    constexpr auto aboutOtherThings = std::to_array<std::string_view>(
        {"--account", "--constraint", "--job-name", "--mem", "--partition", "--qos", "--time"});
    constexpr std::array settings{"SLURM_JOB_ID", "SLURM_NTASKS", "SRUN_CPUS_PER_TASK"};
    if (command.empty() || std::filesystem::path(command.front()).filename() != "srun" ||
        std::ranges::any_of(settings, [](const char* name) { return std::getenv(name); }))
        return command;
    std::string* oneTask = nullptr;
    bool exclusive = false;
    for (std::string& word : std::span(command).subspan(1)) {
        if (!word.starts_with('-'))
            break;
        const std::size_t equals = word.find('=');
        if (word == "--ntasks=1" || word == "-n1")
            oneTask = &word;
        else if (word == "--exclusive")
            exclusive = true;
        else if (equals == std::string::npos ||
                 std::ranges::count(aboutOtherThings, word.substr(0, equals)) == 0)
            return command;
    }
    if (oneTask && exclusive)
        *oneTask = "--nodes=1";
    return command;
}

} // namespace hone
