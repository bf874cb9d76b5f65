#pragma once
#include <sys/types.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace hone {

/// Owns a file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : m_number(number) {}
    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor();

    [[nodiscard]] int get() const { return m_number; }

private:
    int m_number;
};

/// Ctrl-C does not reach a process that has a group of its own. A detached one also has no
/// terminal.
enum class ProcessGroup : std::uint8_t { Shared, Own, Detached };

struct StandardStreams {
    int input = -1; ///< -1 means none.
    int output = -1;
    int errors = -1;
};

/// Starts a program from PATH with its arguments, and no shell. Throws Error if it cannot.
[[nodiscard]] pid_t startProcess(std::vector<std::string> words, StandardStreams streams,
                                 ProcessGroup group);

/// Throws the Error that says why `program` cannot be started. `code` is an `errno`.
[[noreturn]] void failToStart(const std::string& program, int code);

/// Waits until the process has ended, and returns its status as `waitpid` gives it.
int waitForProcess(pid_t process);

} // namespace hone
