#pragma once
#include "engine/measure/task.h"
#include "engine/support/process.h"

namespace hone {

/// A program that takes lines on its standard input and gives lines on its standard output.
/// It has a process group of its own, so Ctrl-C does not reach it, and is killed with this object.
class ChildProcess {
public:
    enum class Outcome : std::uint8_t { Line, Ended, TooLong, TimedOut, Interrupted };
    struct Answer {
        Outcome outcome = Outcome::Line;
        std::string line;
    };

    /// Throws Error if `command`, a program and its arguments, cannot be started.
    ChildProcess(const std::vector<std::string>& command, std::size_t maxLineBytes);
    ~ChildProcess();

    /// Sends `text`, which may be empty, and waits for a line.
    [[nodiscard]] Answer exchange(std::string_view text, double timeoutSeconds,
                                  const Interruption& interruption);

    /// False if it has ended, or has spoken unasked.
    [[nodiscard]] bool isWaiting() const;

    /// Ends it, if need be by force, and tells how it went and what it last wrote on standard
    /// error: "was killed by signal 11 (Segmentation fault): ...". Call it once, and last.
    [[nodiscard]] std::string finish();

private:
    void receiveDiagnostics();
    int killAndReap();

    pid_t m_id = 0;
    std::size_t m_maxLineBytes;
    Descriptor m_channel;
    Descriptor m_diagnostics;
    Descriptor m_stopEvent;
    std::string m_received;
    std::string m_diagnosticsTail;
};

} // namespace hone
