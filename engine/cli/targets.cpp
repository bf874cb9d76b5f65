#include "engine/backend/vulkan/devices.h"
#include "engine/cli/common_options.h"
#include "engine/cli/report.h"
#include "engine/search/session.h"
#include "engine/support/units.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

constexpr double giga = 1e9;

void addPeaks(const Roof& roof, Json& entry, Rows& rows) {
    for (const auto& [type, rate] :
         {std::pair("f32", roof.f32FlopsPerSecond), std::pair("f64", roof.f64FlopsPerSecond)}) {
        entry["peak_gflops"][type] = rate / giga;
        rows.push_back({fmt::format("{} peak", type),
                        rate > 0 ? formatFigure(rate / giga) + " GFLOP/s" : "not supported"});
    }
}

Rows describeCpu(const Target& target, const Roof& roof, Json& entry) {
    entry["instruction_set"] = nameOf(target.instructionSet);
    entry["threads"] = target.threads;
    entry["vector_bytes"] = target.vectorBytes;
    entry["vector_registers"] = target.vectorRegisters;
    Rows rows{{"vectors", fmt::format("{} registers of {} bytes", target.vectorRegisters,
                                      target.vectorBytes)}};
    addPeaks(roof, entry, rows);
    for (const auto& [level, bytes, rate] :
         {std::tuple("L1", target.l1Bytes, roof.l1BytesPerSecond),
          std::tuple("L2", target.l2Bytes, roof.l2BytesPerSecond),
          std::tuple("L3", target.l3Bytes, roof.l3BytesPerSecond),
          std::tuple("memory", Int{0}, roof.memoryBytesPerSecond)}) {
        entry["gigabytes_per_second"][level] = rate / giga;
        rows.push_back({level, formatFigure(rate / giga) + " GB/s"});
        if (bytes > 0) {
            entry["cache_bytes"][level] = bytes;
            rows.back().back() += fmt::format(", {} KiB", bytes >> 10);
        }
    }
    return rows;
}

Rows describeDevice(const Target& target, Json& entry) {
    const Gpu& gpu = *target.gpu;
    const bool preferred = target == preferredDevice(vulkanTargets());
    entry["preferred"] = preferred;
    entry["software"] = isSoftwareDriver(target);
    entry["device"] = Json::parse(toJson(target));
    Rows rows{{"kind", nameOf(gpu.kind) + (preferred ? "; --target vulkan chooses it" : "")},
              {"workgroup", fmt::format("{} threads, {} KiB of shared memory", gpu.invocations,
                                        gpu.sharedBytes >> 10)},
              {"subgroup", fmt::format("{} threads", gpu.subgroupSize)},
              {"buffers", fmt::format("up to {} MiB each", gpu.bufferBytes >> 20)}};
    if (gpu.computeUnits > 0)
        rows.push_back({"units", std::to_string(gpu.computeUnits)});
    return rows;
}

/// One device that fails does not hide the others.
void addDeviceRoof(Session& session, const Target& target, Json& entry, Rows& rows) {
    try {
        const Roof roof = session.roof(target);
        addPeaks(roof, entry, rows);
        entry["gigabytes_per_second"]["copy"] = roof.memoryBytesPerSecond / giga;
        rows.push_back({"copy", formatFigure(roof.memoryBytesPerSecond / giga) + " GB/s"});
    } catch (const Error& error) {
        entry["error"] = error.cause();
        rows.push_back({"error", error.cause()});
    }
}

Report targets(const Arguments& arguments) {
    std::vector<Target> listed{chosenTarget(arguments)};
    const bool all = !arguments.has("--target");
    if (all)
        listed.insert(listed.end(), vulkanTargets().begin(), vulkanTargets().end());
    Session session(databasePath(arguments));
    std::string text;
    Json json;
    for (const Target& target : listed) {
        Json entry;
        entry["name"] = targetArgument(target);
        entry["description"] = describe(target);
        Rows rows = target.gpu ? describeDevice(target, entry)
                               : describeCpu(target, session.roof(target), entry);
        if (target.gpu)
            addDeviceRoof(session, target, entry, rows);
        text +=
            fmt::format("{}: {}\n{}", targetArgument(target), describe(target), table(rows, "  "));
        json["targets"].push_back(std::move(entry));
    }
    if (all && vulkanTargets().empty()) {
        const Error lack = whyNoVulkan();
        text += fmt::format("vulkan: {}\n  {}\n", lack.cause(), lack.hint());
    }
    return reportOf(std::move(text), std::move(json));
}

} // namespace

Command targetsCommand() {
    return {"targets",
            "List the CPU and Vulkan devices, with measured peaks and bandwidths",
            {},
            targets};
}

} // namespace hone::cli
