#include "engine/backend/vulkan/device_buffer.h"

#include "engine/measure/guarded_buffer.h"

#include <algorithm>
#include <bit>

namespace hone {
namespace {

/// A multiple of every device's alignment, and longer than most rows.
constexpr Int canaryBytes = Int{32} << 10;

} // namespace

DeviceBuffer::DeviceBuffer(VulkanDevice& device, std::string name, Int bytes)
    : m_device(device), m_name(std::move(name)), m_bytes(bytes) {
    try {
        checkVulkan(hone_gpu_allocate(device.gpu(), bytes + 2 * canaryBytes, &m_buffer),
                    "allocate " + m_name);
        poison();
    } catch (...) {
        hone_gpu_release(device.gpu(), &m_buffer);
        throw;
    }
}

DeviceBuffer::~DeviceBuffer() {
    hone_gpu_release(m_device.gpu(), &m_buffer);
}

VkDescriptorBufferInfo DeviceBuffer::binding() const {
    const Int range = std::min(m_bytes + canaryBytes, m_device.target().gpu->bufferBytes);
    return {m_buffer.buffer, canaryBytes, static_cast<VkDeviceSize>(range)};
}

void DeviceBuffer::poison() {
    m_device.submit([&](VkCommandBuffer commands) {
        m_device.gpu()->vkCmdFillBuffer(commands, m_buffer.buffer, 0, VK_WHOLE_SIZE, poisonWord);
    });
}

void DeviceBuffer::upload(const void* from) {
    checkVulkan(hone_gpu_upload(m_device.gpu(), {m_buffer.buffer, canaryBytes}, from, m_bytes),
                "fill " + m_name);
}

void DeviceBuffer::download(void* to) const {
    checkVulkan(hone_gpu_download(m_device.gpu(), to, {m_buffer.buffer, canaryBytes}, m_bytes),
                "read " + m_name);
}

bool DeviceBuffer::canaryLivesAt(Int offset) const {
    std::vector<std::uint32_t> words(canaryBytes / sizeof poisonWord);
    checkVulkan(hone_gpu_download(m_device.gpu(), words.data(),
                                  {m_buffer.buffer, static_cast<VkDeviceSize>(offset)},
                                  canaryBytes),
                "read around " + m_name);
    const std::uint32_t seen = std::rotr(poisonWord, static_cast<int>(offset % 4 * 8));
    return std::ranges::count(words, seen) == std::ssize(words);
}

std::string DeviceBuffer::damage() const {
    if (!canaryLivesAt(0))
        return "the kernel wrote before the start of " + m_name;
    if (!canaryLivesAt(canaryBytes + m_bytes))
        return "the kernel wrote past the end of " + m_name;
    return {};
}

} // namespace hone
