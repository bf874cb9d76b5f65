#pragma once
#include "engine/export/schedule_file.h"
#include "engine/frontend/network.h"

namespace hone {

class Session;

/// What an export does about a task that has no valid trial.
enum class Untuned : std::uint8_t {
    Refuse,
    Formula, ///< Checks, times and stores the schedule that the formula chooses.
    Omit,    ///< The manifest lists its nodes as not covered.
};

struct NetworkExport {
    std::vector<std::filesystem::path> files;
    int kernels = 0;
    std::vector<std::string> untuned; ///< The names of the tasks that had no valid trial.
    /// Of the kernels, each as often as it occurs. Nothing if they were not timed on the target.
    std::optional<double> estimatedSeconds;
    Target target; ///< With the threads that the library has.
};

/// The refusal of tasks that have no valid trial.
class UntunedTasks : public Error {
public:
    using Error::Error;
};

/// Writes one library with the best kernel of each task, as NAME_TASK_create and so on, and a
/// manifest that maps nodes to kernels. `session` works on `database`. The workload, trace and
/// seconds of `settings` are not read. Throws Error, also if stopped, and then writes nothing.
/// `schedules`, if there are any, stand in for the trials. A cross export refuses no task, and
/// takes the formula's schedule untimed.
NetworkExport exportNetwork(const Network& network, const ExportRequest& settings, Untuned untuned,
                            const std::filesystem::path& database, Session& session,
                            const NetworkSchedules& schedules = {});

} // namespace hone
