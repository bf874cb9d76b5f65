#include "engine/measure/protocol.h"

#include "db/error.h"
#include "engine/ir/printer.h"
#include "engine/schedule/trace_json.h"
#include "engine/space/space.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>
#include <llvm/Support/Base64.h>
#include <nlohmann/json.hpp>

namespace hone {
namespace {

using Json = nlohmann::json;

constexpr int protocolVersion = 1;

std::string lineOf(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Bounds the nesting, because printing and comparing JSON recurse.
Json parseLine(std::string_view line) {
    return Json::parse(line, [](int depth, Json::parse_event_t, const Json&) {
        if (depth > 16)
            throw Error("it is nested too deeply");
        return true;
    });
}

template <typename Read>
auto readLine(std::string_view line, const char* what, const Read& read) {
    try {
        return read(parseLine(line));
    } catch (const std::exception& error) {
        throw Error(fmt::format("malformed {}: {:.200}", what, error.what()));
    }
}

template <typename Item>
std::vector<Item> listOf(const Json& json, Item (*read)(const Json&)) {
    std::vector<Item> items;
    for (const Json& item : json.get_ref<const Json::array_t&>())
        items.push_back(read(item));
    return items;
}

double readPositive(const Json& json) {
    if (json.get<double>() <= 0)
        throw Error("a time is not positive");
    return json.get<double>();
}

Int readBytes(const Json& json) {
    if (!json.is_number_unsigned() || json.get<std::uint64_t>() > std::uint64_t{1} << 48)
        throw Error("a size is out of range");
    return json.get<Int>();
}

std::string readBase64(const Json& json) {
    std::vector<char> bytes;
    if (llvm::Error error = llvm::decodeBase64(json.get_ref<const std::string&>(), bytes))
        throw Error(llvm::toString(std::move(error)));
    return {bytes.begin(), bytes.end()};
}

Json write(const TaskText& task) {
    Json json{{"workload", task.workload}, {"target", Json::parse(toJson(task.target))}};
    if (task.tolerance)
        json["tolerance"] = *task.tolerance;
    return json;
}

TaskText readTask(const Json& json) {
    TaskText task{json.at("workload").get<std::string>(), targetFromJson(json.at("target").dump())};
    if (json.contains("tolerance"))
        task.tolerance = json.at("tolerance").get<double>();
    return task;
}

Json write(const CompiledKernel& kernel) {
    return {{"object", llvm::encodeBase64(kernel.object)},
            {"persistent_bytes", kernel.persistentBytes},
            {"scratch_bytes", kernel.scratchBytes},
            {"used_by_compute", kernel.usedByCompute}};
}

CompiledKernel readKernel(const Json& json) {
    return {.object = readBase64(json.at("object")),
            .persistentBytes = readBytes(json.at("persistent_bytes")),
            .scratchBytes = readBytes(json.at("scratch_bytes")),
            .usedByCompute = json.at("used_by_compute").get<std::vector<bool>>()};
}

Json write(const TimedKernel& timed) {
    return {{"kernel", write(timed.kernel)}, {"seconds", timed.seconds}};
}

TimedKernel readTimedKernel(const Json& json) {
    return {readKernel(json.at("kernel")), readPositive(json.at("seconds"))};
}

Json write(const RunResult& result) {
    Json json{{"status", nameOf(result.status)},
              {"message", result.message},
              {"samples", result.samples},
              {"seconds", result.seconds},
              {"incumbent_samples", result.incumbentSamples}};
    if (result.ratio)
        json["ratio"] = *result.ratio;
    return json;
}

RunResult readRunResult(const Json& json) {
    const auto status = trialStatusNamed(json.at("status").get<std::string>());
    if (!status)
        throw Error("the status is not known");
    RunResult result{.status = *status, .message = json.at("message").get<std::string>()};
    if (result.status != TrialStatus::Ok)
        return result;
    result.samples = listOf(json.at("samples"), readPositive);
    result.seconds = readPositive(json.at("seconds"));
    result.incumbentSamples = listOf(json.at("incumbent_samples"), readPositive);
    if (json.contains("ratio"))
        result.ratio = readPositive(json.at("ratio"));
    return result;
}

Json write(const LeaderTime& time) {
    return {{"seconds", time.seconds},
            {"low", time.low},
            {"high", time.high},
            {"relative", time.relative},
            {"samples", time.samples}};
}

LeaderTime readLeaderTime(const Json& json) {
    return {.seconds = readPositive(json.at("seconds")),
            .low = readPositive(json.at("low")),
            .high = readPositive(json.at("high")),
            .relative = readPositive(json.at("relative")),
            .samples = listOf(json.at("samples"), readPositive)};
}

template <typename Item>
Json write(const std::vector<Item>& items) {
    Json json = Json::array();
    for (const Item& item : items)
        json.push_back(write(item));
    return json;
}

Json write(const Prepared& /*nothing*/) {
    return Json::object();
}

Json write(const Roof& roof) {
    return Json::parse(toJson(roof));
}

struct RequestWriter {
    Json operator()(const BuildRequest& request) const {
        return {
            {"do", "build"}, {"task", write(request.task)}, {"steps", stepsToJson(request.steps)}};
    }
    Json operator()(const PrepareRequest& request) const {
        return {{"do", "prepare"}, {"task", write(request.task)}};
    }
    Json operator()(const RunRequest& request) const {
        Json json{
            {"do", "run"}, {"task", write(request.task)}, {"candidate", write(request.candidate)}};
        if (request.incumbent)
            json["incumbent"] = write(*request.incumbent);
        return json;
    }
    Json operator()(const RetimeRequest& request) const {
        return {{"do", "retime"},
                {"task", write(request.task)},
                {"leaders", write(request.leaders)},
                {"budget_seconds", request.budgetSeconds}};
    }
    Json operator()(const BlasRequest& request) const {
        return {{"do", "blas"}, {"task", write(request.task)}};
    }
    Json operator()(const RoofRequest& request) const {
        return {{"do", "roof"}, {"target", Json::parse(toJson(request.target))}};
    }
};

Request readRequest(const Json& json) {
    const auto kind = json.at("do").get<std::string>();
    if (kind == "build")
        return BuildRequest{readTask(json.at("task")), stepsFromJson(json.at("steps"))};
    if (kind == "prepare")
        return PrepareRequest{readTask(json.at("task"))};
    if (kind == "run") {
        RunRequest request{readTask(json.at("task")), readKernel(json.at("candidate"))};
        if (json.contains("incumbent"))
            request.incumbent = readTimedKernel(json.at("incumbent"));
        return request;
    }
    if (kind == "retime")
        return RetimeRequest{readTask(json.at("task")), listOf(json.at("leaders"), readTimedKernel),
                             json.at("budget_seconds").get<double>()};
    if (kind == "blas")
        return BlasRequest{readTask(json.at("task"))};
    if (kind == "roof")
        return RoofRequest{targetFromJson(json.at("target").dump())};
    throw Error(fmt::format("a worker cannot '{}'", kind));
}

struct ReplyWriter {
    Json operator()(const Failure& failure) const {
        return {{"error", failure.cause}, {"hint", failure.hint}};
    }
    Json operator()(const auto& result) const { return {{"result", write(result)}}; }
};

struct ResultReader {
    const Json& result;

    Reply operator()(const BuildRequest& /*request*/) const { return readKernel(result); }
    Reply operator()(const PrepareRequest& /*request*/) const { return Prepared{}; }
    Reply operator()(const RunRequest& /*request*/) const { return readRunResult(result); }
    Reply operator()(const RetimeRequest& request) const {
        if (result.size() != request.leaders.size())
            throw Error("there is not one time for each kernel");
        return listOf(result, readLeaderTime);
    }
    Reply operator()(const BlasRequest& /*request*/) const {
        return listOf(result, readLeaderTime);
    }
    Reply operator()(const RoofRequest& /*request*/) const { return roofFromJson(result.dump()); }
};

} // namespace

TaskText toText(const MeasureTask& task) {
    return {printWorkload(task.workload), task.target, task.tolerance};
}

std::string greeting() {
    return lineOf({{"hone_worker", protocolVersion}, {"generator", generatorVersion}});
}

void checkGreeting(std::string_view line) {
    if (!readLine(line, "greeting", [](const Json& json) {
            return json.at("hone_worker") == protocolVersion &&
                   json.at("generator") == generatorVersion;
        }))
        throw Error("it belongs to another version of Hone");
}

std::string encodeRequest(const Request& request) {
    return lineOf(std::visit(RequestWriter{}, request));
}

Request decodeRequest(std::string_view line) {
    return readLine(line, "request", readRequest);
}

std::string encodeReply(const Reply& reply) {
    return lineOf(std::visit(ReplyWriter{}, reply));
}

Reply decodeReply(std::string_view line, const Request& request) {
    return readLine(line, "reply", [&](const Json& json) -> Reply {
        if (json.contains("error"))
            return Failure{json.at("error").get<std::string>(), json.value("hint", "")};
        return std::visit(ResultReader{json.at("result")}, request);
    });
}

} // namespace hone
