#include "engine/measure/worker_client.h"

#include "db/error.h"

#include <fmt/core.h>

#include <filesystem>

namespace hone {
namespace {

using Outcome = ChildProcess::Outcome;

constexpr double startSeconds = 30;

std::vector<std::string> defaultCommand() {
    std::error_code ignored; // An empty path leaves "hone" to be found on the PATH.
    const auto running = std::filesystem::read_symlink("/proc/self/exe", ignored);
    return {(running.parent_path() / "hone").string(), "worker"};
}

/// The line in `answer`. Throws Error if there is none.
const std::string& lineIn(const ChildProcess::Answer& answer, ChildProcess& process,
                          double timeoutSeconds) {
    if (answer.outcome == Outcome::Ended)
        throw Error("the worker " + process.finish());
    if (answer.outcome == Outcome::TooLong)
        throw Error(fmt::format("the worker's answer is over {} MiB", maxMessageBytes >> 20));
    if (answer.outcome == Outcome::TimedOut)
        throw Error(fmt::format("the worker did not finish within {:.1f} s", timeoutSeconds));
    return answer.line;
}

} // namespace

std::optional<Reply> WorkerClient::ask(const Request& request, double timeoutSeconds,
                                       const Interruption& interruption) {
    if (interruption.isDue() || (!isRunning() && !start(interruption)))
        return std::nullopt;
    // The process is kept only if it answers in good order.
    auto process = std::move(m_process);
    const auto answer =
        process->exchange(encodeRequest(request) + '\n', timeoutSeconds, interruption);
    if (answer.outcome == Outcome::Interrupted)
        return std::nullopt;
    try {
        Reply reply = decodeReply(lineIn(answer, *process, timeoutSeconds), request);
        m_process = std::move(process);
        return reply;
    } catch (const Error& error) {
        return Failure{.cause = error.cause(), .timedOut = answer.outcome == Outcome::TimedOut};
    }
}

bool WorkerClient::start(const Interruption& interruption) {
    const std::vector<std::string> command = m_command.empty() ? defaultCommand() : m_command;
    m_process.reset();
    auto process = std::make_unique<ChildProcess>(command, maxMessageBytes);
    const auto answer = process->exchange({}, startSeconds, interruption);
    if (answer.outcome == Outcome::Interrupted)
        return false;
    try {
        checkGreeting(lineIn(answer, *process, startSeconds));
    } catch (const Error& error) {
        throw Error(fmt::format("cannot use '{}' as a worker: {}", command[0], error.cause()));
    }
    m_process = std::move(process);
    return true;
}

} // namespace hone
