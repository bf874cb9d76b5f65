#include "engine/measure/machine.h"

#include "engine/backend/cpu/host.h"
#include "engine/backend/vulkan/devices.h"
#include "engine/support/version.h"
#include "engine/target/target_json.h"

#include <llvm/Config/llvm-config.h>

namespace hone {

std::optional<Target> Machine::targetFor(const TargetWish& wish) const {
    if (wish.vulkan) {
        if (wish.device.value_or(0) >= countOf(devices))
            return std::nullopt;
        return wish.device ? devices[*wish.device] : preferredDevice(devices);
    }
    if (wish.threads > cpu.threads)
        return std::nullopt;
    Target target = cpu;
    target.threads = wish.threads > 0 ? wish.threads : cpu.threads;
    target.cold = wish.cold;
    return target;
}

bool Machine::has(const Target& target) const {
    if (target.gpu)
        return indexOfSameDevice(devices, target).has_value();
    const std::optional<Target> own = targetFor({.threads = target.threads, .cold = target.cold});
    return own && identityOf(*own) == identityOf(target);
}

std::string Machine::offer(bool vulkan) const {
    if (!vulkan)
        return describe(cpu);
    std::string text;
    for (const Target& device : devices)
        text += (text.empty() ? "" : " and ") + describe(device);
    return text.empty() ? "no Vulkan device" : text;
}

Machine thisMachine(bool withDevices) {
    return {honeVersion(), "LLVM " LLVM_VERSION_STRING, hostTarget(),
            withDevices ? vulkanTargets() : std::vector<Target>()};
}

} // namespace hone
