#include "db/process_identity.h"

#include <unistd.h>

#include <charconv>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>

namespace hone {
namespace {

std::mutex abandonedRunsMutex;
std::set<std::uint64_t> abandonedRuns;

std::string firstLineOf(const std::string& path) {
    std::ifstream file(path);
    std::string line;
    std::getline(file, line);
    return line;
}

/// Field 22 of proc_pid_stat(5); empty for a process that is gone or only waits to be reaped.
std::string startTimeOf(pid_t process) {
    const std::string stat = firstLineOf("/proc/" + std::to_string(process) + "/stat");
    // Field 2, the command, is in parentheses and may hold spaces.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    std::string field;
    if (!(fields >> field) || field == "Z")
        return {};
    for (int number = 4; number <= 22; ++number)
        fields >> field;
    return field;
}

std::string identityOf(pid_t process) {
    return std::to_string(process) + " " + startTimeOf(process) + " " +
           firstLineOf("/proc/sys/kernel/random/boot_id");
}

} // namespace

std::string currentProcessIdentity() {
    return identityOf(getpid());
}

bool isProcessAlive(const std::string& identity) {
    pid_t process = 0;
    std::from_chars(identity.data(), identity.data() + identity.size(), process);
    return identityOf(process) == identity;
}

void setRunAbandoned(std::uint64_t uid, bool abandoned) {
    const std::scoped_lock lock(abandonedRunsMutex);
    if (abandoned)
        abandonedRuns.insert(uid);
    else
        abandonedRuns.erase(uid);
}

bool isRunAbandoned(std::uint64_t uid) {
    const std::scoped_lock lock(abandonedRunsMutex);
    return abandonedRuns.contains(uid);
}

} // namespace hone
