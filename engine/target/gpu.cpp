#include "engine/support/json_fields.h"
#include "engine/target/hardware.h"
#include "engine/target/target_json.h"

#include <fmt/core.h>

#include <algorithm>

namespace hone {
namespace {

void gpuFields(Target& target, JsonFields& field) {
    using enum GpuKind;
    constexpr Int most = Int{1} << 32;
    Gpu& gpu = field.isReading() ? target.gpu.emplace() : target.gpu.value();
    field("model", target.model);
    field("driver", gpu.driver);
    field.within("index", gpu.index, 0, 1 << 16);
    field.oneOf("device_kind", gpu.kind, {Discrete, Integrated, Other, Software});
    field.within("vendor_id", gpu.vendorId, 0, most);
    field.within("device_id", gpu.deviceId, 0, most);
    field.within("shared_bytes", gpu.sharedBytes, 1, most);
    field.within("invocations", gpu.invocations, 1, most);
    field.within("buffer_bytes", gpu.bufferBytes, 1, most);
    field.within("storage_buffers", gpu.storageBuffers, 1, most);
    field.within("subgroup_size", gpu.subgroupSize, 1, most);
    field.within("least_subgroup_size", gpu.leastSubgroupSize, 1, most);
    field.within("most_subgroup_size", gpu.mostSubgroupSize, 1, most);
    field.within("loop_limit", gpu.loopLimit, 0, most);
    field.within("compute_units", gpu.computeUnits, 0, most);
    field.within("workgroup_size", gpu.workgroupSize, 1, most);
    field.within("workgroup_count", gpu.workgroupCount, 1, most);
    field("subgroup_arithmetic", gpu.subgroupArithmetic);
    field("subgroup_shuffle", gpu.subgroupShuffle);
    field("f64", gpu.f64);
    if (field.isUsed("i64", gpu.i64))
        field("i64", gpu.i64);
}

std::string gpuIdentity(const Target& target) {
    const Gpu& gpu = target.gpu.value();
    return fmt::format("{:04x}:{:04x}|{}", gpu.vendorId, gpu.deviceId, gpu.driver);
}

std::string describeGpu(const Target& target) {
    return fmt::format("{} ({}{}), {}", target.model, target.backend,
                       isSoftwareDriver(target) ? ", software driver" : "", driverOf(target));
}

std::string gpuLabel(const Target& target) {
    return target.backend + '_' + target.model.substr(0, 40);
}

std::vector<TargetFact> gpuFacts(const Target& target) {
    const Gpu& gpu = target.gpu.value();
    std::vector<TargetFact> facts{
        {"kind", nameOf(gpu.kind)},
        {"workgroup", fmt::format("{} threads, {} KiB of shared memory", gpu.invocations,
                                  gpu.sharedBytes >> 10)},
        {"subgroup", fmt::format("{} threads", gpu.subgroupSize)},
        {"buffers", fmt::format("up to {} MiB each", gpu.bufferBytes >> 20)}};
    if (gpu.computeUnits > 0)
        facts.push_back({"units", std::to_string(gpu.computeUnits)});
    return facts;
}

Json gpuJsonFacts(const Target& target) {
    return {{"software", isSoftwareDriver(target)}, {"device", jsonFrom(target)}};
}

std::vector<MemoryLevel> gpuMemoryLevels(const Target& target, const Roof& roof) {
    return {{"cache", roof.l2BytesPerSecond, 0,
             uncachedBytesOf(target.gpu.value_or(Gpu{}).kind) - 1, true},
            {"memory", roof.memoryBytesPerSecond, 0, 0, true}};
}

/// A target that is no device has the defaults: index 0 and no driver.
Gpu deviceOf(const Target& target) {
    return target.gpu.value_or(Gpu{});
}

} // namespace

const Hardware gpuHardware{.noun = "GPU",
                           .isNumbered = true,
                           .jsonFields = gpuFields,
                           .identity = gpuIdentity,
                           .describe = describeGpu,
                           .label = gpuLabel,
                           .facts = gpuFacts,
                           .jsonFacts = gpuJsonFacts,
                           .memoryLevels = gpuMemoryLevels};

Target gpuTarget(std::string name, Gpu gpu) {
    return {.model = std::move(name), .gpu = std::move(gpu), .backend = "vulkan"};
}

std::string nameOf(GpuKind kind) {
    return std::array{"discrete", "integrated", "other", "software"}.at(
        static_cast<std::size_t>(kind));
}

bool isSoftwareDriver(const Target& target) {
    return deviceOf(target).kind == GpuKind::Software;
}

std::string driverOf(const Target& target) {
    return deviceOf(target).driver;
}

int deviceIndexOf(const Target& target) {
    return deviceOf(target).index;
}

const Target& preferredDevice(const std::vector<Target>& devices) {
    return *std::ranges::min_element(devices, {},
                                     [](const Target& device) { return deviceOf(device).kind; });
}

} // namespace hone
