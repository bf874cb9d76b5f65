#pragma once
#include "engine/measure/child_process.h"
#include "engine/measure/protocol.h"

namespace hone {

/// The near end of one worker, which it starts when needed and again after it is lost.
class WorkerClient {
public:
    /// `command` is that of WorkerOptions.
    explicit WorkerClient(std::vector<std::string> command) : m_command(std::move(command)) {}

    /// The reply, or nothing if interrupted. A worker that crashes, overruns or breaks the protocol
    /// is ended, and the reply is a Failure. Throws Error if no worker can be started.
    [[nodiscard]] std::optional<Reply> ask(const Request& request, double timeoutSeconds,
                                           const Interruption& interruption);

    /// Whether the next request will reach the worker that answered the last one.
    [[nodiscard]] bool isRunning() const { return m_process && m_process->isWaiting(); }

private:
    bool start(const Interruption& interruption);

    std::vector<std::string> m_command;
    std::unique_ptr<ChildProcess> m_process;
};

} // namespace hone
