#pragma once
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace hone {

class WorkerPool;

/// Hears what the user should know about the machines that measure: one is busy, lost or left out.
/// It may be empty, and is called from any thread.
using MachineWarning = std::function<void(const std::string& message)>;

/// How the Builder and the Runner start their worker processes.
struct WorkerOptions {
    /// A program and its arguments. Empty means `hone worker`, from beside the running program.
    std::vector<std::string> command;
    double buildTimeoutSeconds = 20;
    /// What running a kernel may take on top of the time that its work justifies.
    double graceSeconds = 5;
    MachineWarning warn;
    /// With one, kernels run on its workers and never on this machine.
    std::shared_ptr<WorkerPool> pool;
};

/// The body of `hone worker`: answers requests on standard input until that ends, on standard
/// output, and returns the exit status. It takes over the process, so call nothing after it.
[[nodiscard]] int runWorker();

} // namespace hone
