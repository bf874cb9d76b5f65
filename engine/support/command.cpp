#include "engine/support/command.h"

#include "db/error.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace hone {
namespace {

/// Returns 0 or an error number.
int spawn(std::vector<std::string>& words, int output, pid_t& child) {
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const int fault =
        posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return fault;
}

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

Error cannotStart(const std::string& program, int fault) {
    return Error(
        fmt::format("cannot start '{}': {}", program, std::generic_category().message(fault)));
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

std::string runCommand(std::vector<std::string> words) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        throw cannotStart(words[0], errno);
    pid_t child = 0;
    const int fault = spawn(words, ends[1], child);
    close(ends[1]);
    std::string output = readToEnd(ends[0]);
    close(ends[0]);
    if (fault != 0)
        throw cannotStart(words[0], fault);

    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status == 0)
        return output;
    const std::string how = WIFEXITED(status)
                                ? fmt::format("failed with status {}", WEXITSTATUS(status))
                                : fmt::format("was ended by signal {}", WTERMSIG(status));
    output.erase(output.find_last_not_of('\n') + 1);
    throw Error(fmt::format("'{}' {}{}{}", words[0], how, output.empty() ? "" : ":\n", output));
}

} // namespace hone
