#include "db/records.h"

#include "db/trial_list.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <span>
#include <system_error>

namespace hone {
namespace {

// In the order of their enumerations.
constexpr auto statusNames =
    std::to_array<std::string_view>({"ok", "build error", "run error", "wrong output", "timeout"});
constexpr auto stateNames =
    std::to_array<std::string_view>({"running", "finished", "stopped", "failed", "interrupted"});

template <class Enum>
std::optional<Enum> valueNamed(std::span<const std::string_view> names, std::string_view name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
        return std::nullopt;
    return static_cast<Enum>(found - names.begin());
}

template <class Trial>
std::optional<double> secondsToReport(const Trial& trial) {
    const std::optional<double> seconds = trial.retimed ? trial.retimed->seconds : trial.seconds;
    if (trial.status != TrialStatus::Ok || !seconds || !std::isfinite(*seconds) || *seconds <= 0)
        return std::nullopt;
    return seconds;
}

} // namespace

std::optional<double> reportedSeconds(const TuningRecord& trial) {
    return secondsToReport(trial);
}

std::optional<double> reportedSeconds(const TrialRow& trial) {
    return secondsToReport(trial);
}

bool isImported(const TargetRecord& target) {
    return target.key.starts_with("tvm:");
}

RecordUid newUid() {
    // No generator of our own, whose state a forked process would repeat.
    // std::random_device has other sources in each build of the C++ library.
    RecordUid uid = 0;
    while (uid == 0) {
        if (getentropy(&uid, sizeof uid) != 0)
            throw std::system_error(errno, std::generic_category(), "getentropy");
    }
    return uid;
}

std::string nameOf(TrialStatus status) {
    return std::string(statusNames.at(static_cast<std::size_t>(status)));
}

std::optional<TrialStatus> trialStatusNamed(std::string_view name) {
    return valueNamed<TrialStatus>(statusNames, name);
}

std::string nameOf(RunState state) {
    return std::string(stateNames.at(static_cast<std::size_t>(state)));
}

std::optional<RunState> runStateNamed(std::string_view name) {
    return valueNamed<RunState>(stateNames, name);
}

std::string describe(const WorkloadRecord& workload) {
    std::string text = workload.name;
    for (const ParameterRecord& parameter : workload.parameters)
        text += " " + parameter.name + "=" + parameter.value;
    return text;
}

} // namespace hone
