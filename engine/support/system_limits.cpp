#include "engine/support/system_limits.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

namespace hone {
namespace {

namespace fs = std::filesystem;

thread_local int coresOfThisThread = 0;

/// The directories of this process's groups and all their ancestors that may hold `controller`'s
/// files. Some do not exist: a container sees its own group at the top.
std::vector<fs::path> groupDirectories(const fs::path& root, const std::string& controller) {
    std::vector<fs::path> directories;
    std::ifstream groups(root / "proc/self/cgroup");
    std::string number;
    std::string controllers;
    std::string group;
    while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
           std::getline(groups, group)) {
        if (!controllers.empty() &&
            ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
            continue;
        directories.push_back(root / "sys/fs/cgroup" / controllers);
        for (const fs::path& part : fs::path(group).relative_path())
            directories.push_back(directories.back() / part);
    }
    return directories;
}

/// The positive numbers that `file` begins with. "max" and -1 mean that there is no limit.
std::vector<double> numbersIn(const fs::path& file) {
    std::vector<double> numbers;
    std::ifstream stream(file);
    for (std::int64_t number = 0; stream >> number && number > 0;)
        numbers.push_back(static_cast<double>(number));
    return numbers;
}

void tighten(std::optional<double>& limit, double value) {
    limit = std::min(limit.value_or(value), value);
}

} // namespace

std::optional<double> cgroupCpuQuota(const fs::path& root) {
    std::optional<double> quota;
    for (const fs::path& directory : groupDirectories(root, "cpu")) {
        std::vector<double> quotaAndPeriod;
        for (const char* file : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
            std::ranges::copy(numbersIn(directory / file), std::back_inserter(quotaAndPeriod));
        if (quotaAndPeriod.size() == 2)
            tighten(quota, quotaAndPeriod[0] / quotaAndPeriod[1]);
    }
    return quota;
}

std::optional<double> cgroupMemoryBytes(const fs::path& root) {
    std::optional<double> limit;
    for (const fs::path& directory : groupDirectories(root, "memory"))
        for (const char* file : {"memory.max", "memory.limit_in_bytes"})
            for (const double bytes : numbersIn(directory / file))
                tighten(limit, bytes);
    return limit;
}

double usableMemoryBytes() {
    double bytes =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
        if (rlimit limit{}; getrlimit(resource, &limit) == 0)
            bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    return std::min(bytes, cgroupMemoryBytes().value_or(bytes));
}

CoreLimit::CoreLimit(int cores) : m_outer(std::exchange(coresOfThisThread, cores)) {}

CoreLimit::~CoreLimit() {
    coresOfThisThread = m_outer;
}

int CoreLimit::applyTo(int cores) {
    return coresOfThisThread > 0 ? std::min(cores, coresOfThisThread) : cores;
}

} // namespace hone
