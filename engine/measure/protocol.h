#pragma once
// What a worker and its client say to each other: one JSON object a line. The worker greets, then
// answers each request with one reply. A request holds all that it needs, so a new worker can take
// over at any point; what a worker keeps between requests is only a cache.
//   greeting  {"hone_worker": protocol version, "generator": generator version}
//   request   {"do": "build" | "prepare" | "run" | "retime" | "roof" | "blas", ...}
//   reply     {"result": ...} | {"error": cause, "hint": ...}
#include "engine/measure/runner.h"
#include "engine/schedule/step.h"

namespace hone {

inline constexpr std::size_t maxMessageBytes = std::size_t{64} << 20;

/// A MeasureTask as it travels.
struct TaskText {
    std::string workload;
    Target target;
    std::optional<double> tolerance;
    bool operator==(const TaskText&) const = default;
};

[[nodiscard]] TaskText toText(const MeasureTask& task);

/// Answered by a CompiledKernel.
struct BuildRequest {
    TaskText task;
    std::vector<Step> steps;
};
/// Answered by Prepared.
struct PrepareRequest {
    TaskText task;
};
/// Answered by a RunResult.
struct RunRequest {
    TaskText task;
    CompiledKernel candidate;
    std::optional<TimedKernel> incumbent;
};
/// Answered by a LeaderTime for each leader.
struct RetimeRequest {
    TaskText task;
    std::vector<TimedKernel> leaders;
    double budgetSeconds = 0;
};
/// Answered by a Roof.
struct RoofRequest {
    Target target;
};
/// Answered by OpenBLAS's LeaderTime, or by an empty list if it has none.
struct BlasRequest {
    TaskText task;
};
using Request =
    std::variant<BuildRequest, PrepareRequest, RunRequest, RetimeRequest, RoofRequest, BlasRequest>;

struct Prepared {};
/// May answer any request.
struct Failure {
    std::string cause;
    std::string hint;
    bool timedOut = false; ///< Only the client can tell.
};
using Reply =
    std::variant<Failure, CompiledKernel, Prepared, RunResult, std::vector<LeaderTime>, Roof>;

// Lines come and go without their newline. Each reader throws Error for a line that breaks the
// protocol.

[[nodiscard]] std::string greeting();
void checkGreeting(std::string_view line);

[[nodiscard]] std::string encodeRequest(const Request& request);
[[nodiscard]] Request decodeRequest(std::string_view line);

[[nodiscard]] std::string encodeReply(const Reply& reply);
/// A Failure, or the alternative that answers `request`.
[[nodiscard]] Reply decodeReply(std::string_view line, const Request& request);

} // namespace hone
