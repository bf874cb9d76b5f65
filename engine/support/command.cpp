#include "engine/support/command.h"

#include "db/error.h"
#include "engine/support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace hone {
namespace {

std::string readToEnd(int descriptor) {
    std::string text;
    std::array<char, 4096> block{};
    for (;;) {
        const ssize_t count = read(descriptor, block.data(), block.size());
        if (count > 0)
            text.append(block.data(), count);
        else if (count == 0 || errno != EINTR)
            return text;
    }
}

} // namespace

std::vector<std::string> splitCommand(std::string_view line) {
    std::vector<std::string> words;
    bool inWord = false;
    char quote = 0;
    for (std::size_t at = 0; at < line.size(); ++at) {
        const char next = line[at];
        if (!quote && std::string_view(" \t\r\n").find(next) != std::string_view::npos) {
            inWord = false;
            continue;
        }
        if (!inWord)
            words.emplace_back();
        inWord = true;
        const bool escapes = next == '\\' && at + 1 < line.size() && quote != '\'' &&
                             (!quote || line[at + 1] == '"' || line[at + 1] == '\\');
        if (escapes)
            words.back() += line[++at];
        else if (quote && next == quote)
            quote = 0;
        else if (!quote && (next == '\'' || next == '"'))
            quote = next;
        else
            words.back() += next;
    }
    if (quote)
        throw Error(fmt::format("a quote is not closed in the command: {}", line));
    if (words.empty())
        throw Error("the command is empty");
    return words;
}

std::string runCommand(const std::vector<std::string>& words) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        failToStart(words[0], errno);
    const Descriptor reading(ends[0]);
    Descriptor writing(ends[1]);
    const pid_t child =
        startProcess(words, {.output = ends[1], .errors = ends[1]}, ProcessGroup::Shared);
    writing = Descriptor();
    std::string output = readToEnd(reading.get());
    const int status = waitForProcess(child);
    if (status == 0)
        return output;
    const std::string how = WIFEXITED(status)
                                ? fmt::format("failed with status {}", WEXITSTATUS(status))
                                : fmt::format("was ended by signal {}", WTERMSIG(status));
    output.erase(output.find_last_not_of('\n') + 1);
    throw Error(fmt::format("'{}' {}{}{}", words[0], how, output.empty() ? "" : ":\n", output));
}

} // namespace hone
