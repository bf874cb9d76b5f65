#include "engine/target/target.h"

#include <fmt/core.h>

namespace hone {

Target genericTarget(InstructionSet instructionSet, int threads) {
    Target target{.model = "generic",
                  .triple = "x86_64-unknown-linux-gnu",
                  .instructionSet = instructionSet,
                  .threads = threads};
    switch (instructionSet) {
    case InstructionSet::Sse2:
        target.cpu = "x86-64";
        target.vectorBytes = 16;
        break;
    case InstructionSet::Avx2:
        target.cpu = "x86-64-v3";
        break;
    case InstructionSet::Avx512:
        target.cpu = "x86-64-v4";
        target.vectorBytes = 64;
        target.vectorRegisters = 32;
        target.l2Bytes = Int{1} << 20;
        break;
    case InstructionSet::Neon:
        target.triple = "aarch64-unknown-linux-gnu";
        target.cpu = "generic";
        target.features = "+neon";
        target.vectorBytes = 16;
        target.vectorRegisters = 32;
        target.l1Bytes = Int{64} << 10;
        break;
    case InstructionSet::Thumb:
        target.triple = "thumbv7em-none-eabihf";
        target.cpu = "cortex-m4";
        target.vectorBytes = 4;
        target.vectorRegisters = 32;
        // Few have a cache. Small ones keep the rules' blocks, and so the scratch memory, small.
        target.l1Bytes = Int{4} << 10;
        target.l2Bytes = target.l3Bytes = Int{16} << 10;
        break;
    }
    return target;
}

Target gpuTarget(std::string name, Gpu gpu) {
    return {.model = std::move(name), .gpu = std::move(gpu)};
}

bool isSoftwareDriver(const Target& target) {
    return target.gpu && target.gpu->kind == GpuKind::Software;
}

std::string nameOf(GpuKind kind) {
    switch (kind) {
    case GpuKind::Discrete:
        return "discrete";
    case GpuKind::Integrated:
        return "integrated";
    case GpuKind::Other:
        return "other";
    case GpuKind::Software:
        return "software";
    }
    return {};
}

bool listsFeature(const Target& target, std::string_view entry) {
    return fmt::format(",{},", target.features).find(fmt::format(",{},", entry)) !=
           std::string::npos;
}

std::string nameOf(InstructionSet instructionSet) {
    switch (instructionSet) {
    case InstructionSet::Sse2:
        return "sse2";
    case InstructionSet::Avx2:
        return "avx2";
    case InstructionSet::Avx512:
        return "avx512";
    case InstructionSet::Neon:
        return "neon";
    case InstructionSet::Thumb:
        return "thumb";
    }
    return {};
}

std::string describe(const Target& target) {
    if (target.gpu)
        return fmt::format("{} (vulkan{}), {}", target.model,
                           isSoftwareDriver(target) ? ", software driver" : "", target.gpu->driver);
    return fmt::format("{} ({}), {} thread{}{}", target.model, nameOf(target.instructionSet),
                       target.threads, target.threads == 1 ? "" : "s",
                       target.cold ? ", cold caches" : "");
}

} // namespace hone
