#include "engine/measure/protocol.h"

#include "engine/ir/printer.h"
#include "engine/schedule/trace_json.h"
#include "engine/space/space.h"
#include "engine/support/lists.h"
#include "engine/support/version.h"
#include "engine/target/target_json.h"

#include <llvm/Support/Base64.h>

#include <unistd.h>

namespace hone {
namespace {

constexpr int protocolVersion = 4;
/// Another machine gets tighter bounds than a file.
constexpr JsonLimits messageLimits{.depth = 16, .values = 500'000};
/// Times and ratios stay within these, so that sums and products of them are finite.
constexpr double leastTime = 1e-15;
constexpr double mostTime = 1e15;
constexpr std::size_t longestSeries = 20'000;
constexpr double mostShare = 1 + 1e-9; ///< Sums of shares are rounded.
constexpr Int largestSize = Int{1} << 48;

/// In the order of the alternatives of Request.
constexpr std::array requestNames{"build", "prepare",  "run",   "retime", "roof",
                                  "blas",  "describe", "input", "profile"};
static_assert(requestNames.size() == std::variant_size_v<Request>);

constexpr JsonCodec<std::string> base64{
    [](const std::string& bytes) { return Json(llvm::encodeBase64(bytes)); },
    [](const JsonValue& json) {
        std::vector<char> bytes;
        if (llvm::Error error = llvm::decodeBase64(json.text(), bytes))
            json.refuse("is not base64: " + llvm::toString(std::move(error)));
        return std::string(bytes.begin(), bytes.end());
    }};

/// Text that is safe to print once it is read.
template <std::size_t Length = 2000>
constexpr JsonCodec<std::string> printable{
    [](const std::string& text) { return Json(text); },
    [](const JsonValue& json) { return printableExcerpt(json.text(), Length); }};

template <typename Read>
auto readMessage(std::string_view line, const char* what, const Read& read) {
    try {
        return read(JsonReader(messageLimits).read(line));
    } catch (const Error& error) {
        throw Error(fmt::format("malformed {}: {}", what, printableExcerpt(error.cause(), 200)));
    }
}

constexpr JsonCodec<std::vector<double>> timedSamples{
    [](const std::vector<double>& times) { return jsonFrom(times); },
    [](const JsonValue& json) {
        auto times = json.as<std::vector<double>>();
        if (times.empty() || times.size() > longestSeries)
            throw Error("a time has no samples, or too many");
        if (!std::ranges::all_of(times,
                                 [](double time) { return time >= leastTime && time <= mostTime; }))
            throw Error("a time is not positive, or out of range");
        return times;
    }};

void checkPrintable(const Target& target) {
    for (const std::string& name : {target.model, target.triple, target.cpu, driverOf(target)}) {
        if (name != printableExcerpt(name, 300))
            throw Error("a name is too long, or not printable");
    }
    if (target.features != printableExcerpt(target.features, 20'000))
        throw Error("the features are too long, or not printable");
}

/// The client knows whose series they are, so only their samples travel.
constexpr JsonCodec<std::vector<Sitting::Series>> unnamedSeries{
    [](const std::vector<Sitting::Series>& all) {
        return jsonFrom(listOf(all, &Sitting::Series::samples));
    },
    [](const JsonValue& json) {
        return listOf(json.items(), [](const JsonValue& item) {
            return Sitting::Series{"", timedSamples.read(item)};
        });
    }};

struct Greeting {
    int protocol = 0;
    int generator = 0;
    bool terminal = false;
    std::string version = "of an earlier release";
};

void jsonFields(Greeting& greeting, JsonFields& field) {
    field("hone_worker", greeting.protocol);
    field.optional("generator", greeting.generator);
    field.optional("terminal", greeting.terminal);
    field.optional("version", greeting.version, printable<100>);
}

template <std::size_t Position = 0>
Request readRequest(const JsonValue& json) {
    if constexpr (Position == requestNames.size())
        throw Error(fmt::format("a worker cannot '{}'", json["do"].text()));
    else if (json["do"].is(requestNames[Position]))
        return json.as<std::variant_alternative_t<Position, Request>>();
    else
        return readRequest<Position + 1>(json);
}

} // namespace

static std::string nameOf(Failure::Kind kind) {
    return std::array{"refused", "crashed", "killed", "timed out"}.at(
        static_cast<std::size_t>(kind));
}

static std::string nameOf(Note::Kind kind) {
    return kind == Note::Kind::Waiting ? "waiting" : "busy";
}

static void jsonFields(TaskText& task, JsonFields& field) {
    field("workload", task.workload);
    field("target", task.target);
    field.optional("tolerance", task.tolerance);
    field.optional("inputs", task.inputs);
}

static void jsonFields(CompiledKernel& kernel, JsonFields& field) {
    field("object", kernel.object, base64);
    field.within("persistent_bytes", kernel.persistentBytes, 0, largestSize);
    field.within("scratch_bytes", kernel.scratchBytes, 0, largestSize);
    field("used_by_compute", kernel.usedByCompute);
}

static void jsonFields(TimedKernel& timed, JsonFields& field) {
    field("kernel", timed.kernel);
    field.within("seconds", timed.seconds, leastTime, mostTime);
}

static void jsonFields(RunResult& result, JsonFields& field) {
    using enum TrialStatus;
    field.oneOf("status", result.status, {Ok, RunError, WrongOutput, Timeout});
    field("message", result.message, printable<>);
    if (result.status != Ok)
        return;
    field("samples", result.samples, timedSamples);
    field.within("incumbent_samples", result.incumbentSamples, leastTime, mostTime);
    field("busy", result.busy);
    field("contends", result.contends);
}

static void jsonFields(Sitting& sitting, JsonFields& field) {
    field("samples", sitting.series, unnamedSeries);
    field("busy", sitting.busy);
}

static void jsonFields(CodePlace& place, JsonFields& field) {
    field("stage", place.stage);
    field("loop", place.loop);
    field("tensor", place.tensor);
}

static void jsonFields(HotLoop::Instruction& instruction, JsonFields& field) {
    using enum InstructionKind;
    field("text", instruction.text, printable<200>);
    field.oneOf("kind", instruction.kind,
                {MultiplyAdd, Arithmetic, Division, Load, Gather, Shuffle, Store, Spill, Overhead});
    field("touches_stack", instruction.touchesStack);
    field.within("vector_bytes", instruction.vectorBytes, 0, 1 << 16);
    field("place", instruction.place);
    field.within("share", instruction.share, 0.0, mostShare);
}

static void jsonFields(HotLoop& loop, JsonFields& field) {
    field("place", loop.place);
    field.within("share", loop.share, 0.0, mostShare);
    field("is_loop", loop.isLoop);
    field("instructions", loop.instructions);
    field.within("accumulators", loop.accumulators, 0, 1 << 16);
    field("model", loop.model, printable<100>);
    field.within("cycles", loop.cycles, 0.0, mostTime);
    field.within("throughput_cycles", loop.throughputCycles, 0.0, mostTime);
    field.within("multiply_add_cycles", loop.multiplyAddCycles, 0.0, mostTime);
    field("busiest_unit", loop.busiestUnit, printable<100>);
}

static void jsonFields(DispatchProfile& dispatch, JsonFields& field) {
    field("stages", dispatch.stages);
    field.within("share", dispatch.share, 0.0, mostShare);
    field.within("workgroups", dispatch.workgroups, 0, largestSize);
    field.within("threads", dispatch.threads, 0, largestSize);
    field.within("shared_bytes", dispatch.sharedBytes, 0, largestSize);
    if (field.isUsed("registers", dispatch.registers.has_value()))
        field.within("registers", dispatch.registers, 0, largestSize);
    if (field.isUsed("occupancy", dispatch.occupancy.has_value()))
        field.within("occupancy", dispatch.occupancy, 0.0, mostShare);
    field("occupancy_limit", dispatch.occupancyLimit, printable<100>);
    field("statistics", dispatch.statistics);
    if (!field.isReading())
        return;
    for (auto& [name, value] : dispatch.statistics)
        name = printableExcerpt(name, 300), value = printableExcerpt(value, 100);
}

static void jsonFields(KernelProfile::PlaceShare& part, JsonFields& field) {
    field("place", part.place);
    field.within("share", part.share, 0.0, mostShare);
}

static void jsonFields(KernelProfile::ThreadShare& thread, JsonFields& field) {
    field.within("working", thread.working, 0.0, mostShare);
    field("working_in", thread.workingIn);
}

static void jsonFields(KernelProfile::Counter& counter, JsonFields& field) {
    field("name", counter.name, printable<100>);
    field.within("per_call", counter.perCall, 0.0, mostTime);
}

static void jsonFields(KernelProfile& profile, JsonFields& field) {
    field.within("seconds", profile.seconds, leastTime, mostTime);
    field.within("samples", profile.samples, 0, largestSize);
    field("busy", profile.busy);
    field("places", profile.places);
    field("threads", profile.threads);
    field("hot_loops", profile.hotLoops);
    field("dispatches", profile.dispatches);
    field("counters", profile.counters);
}

static void jsonFields(Prepared& /*nothing*/, JsonFields& /*field*/) {}
/// Any value will do, so that a reply that is not wanted can be read as this.
static void readJson(const JsonValue& /*json*/, Prepared& /*nothing*/) {}

static void jsonFields(Machine& machine, JsonFields& field) {
    field("version", machine.version, printable<100>);
    field("compiler", machine.compiler, printable<100>);
    field("cpu", machine.cpu);
    field("devices", machine.devices);
    if (!field.isReading())
        return;
    checkPrintable(machine.cpu);
    std::ranges::for_each(machine.devices, checkPrintable);
    if (machine.cpu.backend != hostBackend || machine.devices.size() > 64 ||
        std::ranges::count(machine.devices, machine.cpu.backend, &Target::backend) > 0)
        throw Error("it does not describe one CPU and a few devices");
}

static void jsonFields(BuildRequest& request, JsonFields& field) {
    field("task", request.task);
    field("steps", request.steps);
}

static void jsonFields(PrepareRequest& request, JsonFields& field) {
    field("task", request.task);
}

static void jsonFields(RunRequest& request, JsonFields& field) {
    field("task", request.task);
    field("candidate", request.candidate);
    field.optional("incumbent", request.incumbent);
}

static void jsonFields(RetimeRequest& request, JsonFields& field) {
    field("task", request.task);
    field("leaders", request.leaders);
    field("budget_seconds", request.budgetSeconds);
}

static void jsonFields(BlasRequest& request, JsonFields& field) {
    field("task", request.task);
}

static void jsonFields(RoofRequest& request, JsonFields& field) {
    field("target", request.target);
}

static void jsonFields(DescribeRequest& request, JsonFields& field) {
    field("with_devices", request.withDevices);
}

static void jsonFields(InputRequest& request, JsonFields& field) {
    field("digest", request.digest);
    field.within("offset", request.offset, 0, largestSize);
    field("bytes", request.bytes, base64);
}

static void jsonFields(Terms& terms, JsonFields& field) {
    if (field.isUsed("limit_seconds", terms.limitSeconds.has_value()))
        field.within("limit_seconds", terms.limitSeconds, leastTime, mostTime);
    field.optional("supervised", terms.supervised);
}

static void jsonFields(Failure& failure, JsonFields& field) {
    using enum Failure::Kind;
    field("error", failure.cause, printable<>);
    field.optional("hint", failure.hint, printable<>);
    if (field.isUsed("kind", true))
        field.oneOf("kind", failure.kind, {Refused, Crashed, Killed, TimedOut});
}

static void jsonFields(Note& note, JsonFields& field) {
    field.oneOf("note", note.kind, {Note::Kind::Waiting, Note::Kind::Busy});
    if (field.isUsed("cores", true))
        field.within("cores", note.cores, 0.0, 1e6);
}

/// Reads the result that answers `request`.
template <typename Asked>
static Reply readAnswer(const JsonValue& result, const Asked& request) {
    if constexpr (std::same_as<Asked, RetimeRequest>) {
        if (result["samples"].items().size() != request.leaders.size())
            throw Error("there is not one time for each kernel");
    }
    auto answer = result.as<typename Asked::Answer>();
    if constexpr (std::same_as<Asked, RunRequest>) {
        if (answer.incumbentSamples.size() > (request.incumbent ? longestSeries : 0))
            throw Error("it has samples of no kernel, or too many");
    }
    return answer;
}

TaskText toText(const MeasureTask& task) {
    TaskText text{printWorkload(task.workload), task.target, task.tolerance};
    for (const auto& [slot, tensor] : task.inputs)
        text.inputs[slot] = tensor.digest;
    return text;
}

std::string printableExcerpt(std::string_view text, std::size_t mostBytes) {
    std::string excerpt(text.substr(0, mostBytes));
    std::ranges::replace_if(
        excerpt, [](unsigned char next) { return next < ' ' || next == 127; }, ' ');
    return text.size() > mostBytes ? excerpt + "..." : excerpt;
}

std::string greeting() {
    return storedJson(Greeting{protocolVersion, generatorVersion, isatty(STDIN_FILENO) == 1,
                               std::string(honeVersion())});
}

bool checkGreeting(std::string_view line) {
    // A banner need not end its last line.
    const std::size_t key = line.find("\"hone_worker\"");
    const std::size_t start = key == line.npos ? key : line.rfind('{', key);
    if (start == line.npos)
        return false;
    const Greeting theirs = readMessage(line.substr(start), "greeting",
                                        [](const JsonValue& json) { return json.as<Greeting>(); });
    if (theirs.protocol != protocolVersion || theirs.generator != generatorVersion) {
        throw Error(fmt::format("it belongs to another version of Hone: {} (protocol {}, generator "
                                "{}), and this is {} (protocol {}, generator {})",
                                theirs.version, theirs.protocol, theirs.generator, honeVersion(),
                                protocolVersion, generatorVersion),
                    "install the same version on both machines");
    }
    if (theirs.terminal)
        throw Error("it runs in a terminal, which garbles messages",
                    "leave out ssh's -t, or srun's --pty");
    return true;
}

std::string encodeRequest(const Request& request, const Terms& terms) {
    Json json = std::visit([](const auto& each) { return jsonFrom(each); }, request);
    json["do"] = requestNames.at(request.index());
    json.update(jsonFrom(terms));
    return jsonText(json);
}

Order decodeRequest(std::string_view line) {
    return readMessage(line, "request", [](const JsonValue& json) {
        return Order{readRequest(json), json.as<Terms>()};
    });
}

std::string encodeReply(const Reply& reply) {
    Json json = std::visit([](const auto& each) { return jsonFrom(each); }, reply);
    const bool isResult =
        !std::holds_alternative<Failure>(reply) && !std::holds_alternative<Note>(reply);
    return jsonText(isResult ? Json{{"result", std::move(json)}} : std::move(json));
}

Reply decodeReply(std::string_view line, const Request& request) {
    return readMessage(line, "reply", [&](const JsonValue& json) -> Reply {
        if (json.has("hone_worker"))
            throw Error("a second worker has greeted, and a command may start only one");
        if (json.has("note"))
            return json.as<Note>();
        if (json.has("error"))
            return json.as<Failure>();
        return std::visit([&](const auto& asked) { return readAnswer(json["result"], asked); },
                          request);
    });
}

} // namespace hone
