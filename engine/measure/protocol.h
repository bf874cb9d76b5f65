#pragma once
// What a worker and its client say to each other: one JSON object a line. The worker greets, then
// answers each request with any number of notes and one reply. A request holds all that it needs
// but the user's own inputs, so a new worker can take over at any point.
//   greeting  {"hone_worker": protocol version, "generator": its version, "version": Hone's, ...}
//   request   {"do": "build" | "prepare" | "run" | "retime" | "roof" | "blas" | "describe" |
//              "input" | "profile", "limit_seconds": ..., "supervised": ..., ...}
//   note      {"note": "waiting" | "busy", "cores": ...}
//   reply     {"result": ...} | {"error": cause, "hint": ..., "kind": ...}
// A worker passes over empty lines. Any further input makes it give up a supervised request.
#include "engine/measure/machine.h"
#include "engine/measure/runner.h"
#include "engine/schedule/step.h"

namespace hone {

inline constexpr std::size_t maxMessageBytes = std::size_t{64} << 20;

/// A MeasureTask as it travels.
struct TaskText {
    std::string workload;
    Target target;
    std::optional<double> tolerance;
    std::map<int, std::string> inputs; ///< Digests, by the tensor's place in `externalTensors`.
    bool operator==(const TaskText&) const = default;
};

[[nodiscard]] TaskText toText(const MeasureTask& task);

/// The answer of a request that has nothing to report.
struct Prepared {};

struct BuildRequest {
    using Answer = CompiledKernel;
    TaskText task;
    std::vector<Step> steps;
};
struct ProfileRequest : BuildRequest {
    using Answer = KernelProfile;
};
struct PrepareRequest {
    using Answer = Prepared;
    TaskText task;
};
struct RunRequest {
    using Answer = RunResult;
    TaskText task;
    CompiledKernel candidate;
    std::optional<TimedKernel> incumbent;
};
struct RetimeRequest {
    using Answer = Sitting; ///< Of the leaders.
    TaskText task;
    std::vector<TimedKernel> leaders;
    double budgetSeconds = 0;
};
struct RoofRequest {
    using Answer = Roof;
    Target target;
};
struct BlasRequest {
    using Answer = Sitting; ///< Of OpenBLAS alone, and empty if that is not installed.
    TaskText task;
};
struct DescribeRequest {
    using Answer = Machine;
    bool withDevices = false;
};
/// The next piece of a tensor that later tasks name by its digest.
struct InputRequest {
    using Answer = Prepared;
    std::string digest;
    Int offset = 0;
    std::string bytes;
};
using Request = std::variant<BuildRequest, PrepareRequest, RunRequest, RetimeRequest, RoofRequest,
                             BlasRequest, DescribeRequest, InputRequest, ProfileRequest>;

/// How a request is to be carried out.
struct Terms {
    /// Waiting for a turn does not count. Without it, the work may take for ever.
    std::optional<double> limitSeconds;
    /// In a process of its own, so that the connection outlives a crash or a hang.
    bool supervised = false;
};

struct Order {
    Request request;
    Terms terms;
};

/// May answer any request.
struct Failure {
    /// All but Refused mean that the worker's process ended. Killed means from outside.
    enum class Kind : std::uint8_t { Refused, Crashed, Killed, TimedOut };
    std::string cause;
    std::string hint;
    Kind kind = Kind::Refused;
};
/// Comes before the reply.
struct Note {
    enum class Kind : std::uint8_t {
        Waiting, ///< For its turn. The request's time counts from the last of these.
        Busy,    ///< Other programs took `cores` while kernels were timed.
    };
    Kind kind = Kind::Waiting;
    double cores = 0;
};
using Reply = std::variant<Failure, CompiledKernel, Prepared, RunResult, Sitting, Roof, Machine,
                           Note, KernelProfile>;

// Lines come and go without their newline. Each reader throws Error for a line that breaks the
// protocol.

[[nodiscard]] std::string greeting();
/// False for a line of something else, such as a login banner. Throws Error for the greeting of a
/// worker that cannot be used.
bool checkGreeting(std::string_view line);

[[nodiscard]] std::string encodeRequest(const Request& request, const Terms& terms = {});
[[nodiscard]] Order decodeRequest(std::string_view line);

[[nodiscard]] std::string encodeReply(const Reply& reply);
/// A Failure, a Note, or the alternative that answers `request`. Its text is safe to print.
[[nodiscard]] Reply decodeReply(std::string_view line, const Request& request);

/// At most `mostBytes` of another program's words, with spaces for its control characters.
[[nodiscard]] std::string printableExcerpt(std::string_view text, std::size_t mostBytes = 2000);

} // namespace hone
