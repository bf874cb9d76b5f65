/* SPDX-License-Identifier: MIT-0 */
/* A Vulkan device with one queue, its buffers, and copies to and from them. The tuner and exported
 * libraries share this code. The loader is opened at run time, so neither links against it.
 * A hone_gpu starts zeroed and serves one thread at a time. */
#ifndef HONE_GPU_H
#define HONE_GPU_H

#include "hone_api.h"
#include "hone_device.h"

#include <stdbool.h>
#include <stddef.h>

#define HONE_VULKAN_FUNCTIONS(F)                                                                   \
    F(vkAllocateCommandBuffers);                                                                   \
    F(vkAllocateDescriptorSets);                                                                   \
    F(vkAllocateMemory);                                                                           \
    F(vkBeginCommandBuffer);                                                                       \
    F(vkBindBufferMemory);                                                                         \
    F(vkCmdBindDescriptorSets);                                                                    \
    F(vkCmdBindPipeline);                                                                          \
    F(vkCmdCopyBuffer);                                                                            \
    F(vkCmdDispatch);                                                                              \
    F(vkCmdDispatchBase);                                                                          \
    F(vkCmdFillBuffer);                                                                            \
    F(vkCmdPipelineBarrier);                                                                       \
    F(vkCmdResetQueryPool);                                                                        \
    F(vkCmdWriteTimestamp);                                                                        \
    F(vkCreateBuffer);                                                                             \
    F(vkCreateCommandPool);                                                                        \
    F(vkCreateComputePipelines);                                                                   \
    F(vkCreateDescriptorPool);                                                                     \
    F(vkCreateDescriptorSetLayout);                                                                \
    F(vkCreateDevice);                                                                             \
    F(vkCreateFence);                                                                              \
    F(vkCreatePipelineLayout);                                                                     \
    F(vkCreateQueryPool);                                                                          \
    F(vkCreateShaderModule);                                                                       \
    F(vkDestroyBuffer);                                                                            \
    F(vkDestroyCommandPool);                                                                       \
    F(vkDestroyDescriptorPool);                                                                    \
    F(vkDestroyDescriptorSetLayout);                                                               \
    F(vkDestroyDevice);                                                                            \
    F(vkDestroyFence);                                                                             \
    F(vkDestroyInstance);                                                                          \
    F(vkDestroyPipeline);                                                                          \
    F(vkDestroyPipelineLayout);                                                                    \
    F(vkDestroyQueryPool);                                                                         \
    F(vkDestroyShaderModule);                                                                      \
    F(vkEndCommandBuffer);                                                                         \
    F(vkEnumerateDeviceExtensionProperties);                                                       \
    F(vkEnumeratePhysicalDevices);                                                                 \
    F(vkFreeMemory);                                                                               \
    F(vkGetBufferMemoryRequirements);                                                              \
    F(vkGetDeviceProcAddr);                                                                        \
    F(vkGetDeviceQueue);                                                                           \
    F(vkGetPhysicalDeviceFeatures);                                                                \
    F(vkGetPhysicalDeviceMemoryProperties);                                                        \
    F(vkGetPhysicalDeviceProperties);                                                              \
    F(vkGetPhysicalDeviceProperties2);                                                             \
    F(vkGetPhysicalDeviceQueueFamilyProperties);                                                   \
    F(vkGetQueryPoolResults);                                                                      \
    F(vkMapMemory);                                                                                \
    F(vkQueueSubmit);                                                                              \
    F(vkResetCommandPool);                                                                         \
    F(vkResetFences);                                                                              \
    F(vkUpdateDescriptorSets);                                                                     \
    F(vkWaitForFences)

/* Returns from the calling function unless `call` succeeds. */
#define HONE_TRY(call)                                                                             \
    do {                                                                                           \
        const VkResult hone_result = (call);                                                       \
        if (hone_result != VK_SUCCESS)                                                             \
            return hone_result;                                                                    \
    } while (0)

enum { HONE_MOST_DEVICES = 64 };

typedef struct hone_buffer {
    VkBuffer buffer;
    VkDeviceMemory memory;
} hone_buffer;

typedef struct hone_gpu {
#define HONE_MEMBER(name) PFN_##name name
    HONE_VULKAN_FUNCTIONS(HONE_MEMBER);
#undef HONE_MEMBER
    hone_device handles;
    bool borrowed;
    /* The float widths, 32 | 64, for which shaders may ask to preserve infinities, NaN and the sign
     * of zero. */
    uint32_t preserved_widths;
    VkCommandPool command_pool;
    VkCommandBuffer commands; /* Records from hone_gpu_begin to hone_gpu_finish. */
    VkFence fence;
    hone_buffer staging;
    VkDeviceSize staging_bytes;
    void* staged;
} hone_gpu;

/* The system's loader, or NULL if it has none. */
HONE_API PFN_vkGetInstanceProcAddr hone_gpu_loader(void);

/* Creates the instance. `extras` gives its layers, extensions and pNext, or is NULL. */
HONE_API VkResult hone_gpu_start(hone_gpu* gpu, const VkInstanceCreateInfo* extras);

/* Lists the devices that have Vulkan 1.1 and can compute, and returns their number. */
HONE_API uint32_t hone_gpu_list(const hone_gpu* gpu, VkPhysicalDevice devices[HONE_MOST_DEVICES]);

/* After hone_gpu_start: creates the device, with 64-bit types and float controls if it has them.
 */
HONE_API VkResult hone_gpu_open(hone_gpu* gpu, VkPhysicalDevice device);

HONE_API bool hone_gpu_offers(const hone_gpu* gpu, VkPhysicalDevice device, const char* extension);

/* Shaders see narrow elements as parts of 32-bit words. */
#define HONE_WHOLE_WORDS(bytes) (((bytes) + 3) / 4 * 4)

/* The `preserved_widths` that `device` offers. */
HONE_API uint32_t hone_gpu_preserved_widths(const hone_gpu* gpu, VkPhysicalDevice device);

/* Uses the caller's device, in place of hone_gpu_start and hone_gpu_open. */
HONE_API VkResult hone_gpu_borrow(hone_gpu* gpu, const hone_device* device);

/* Destroys whatever was created, after a failure too, and zeroes `gpu`. */
HONE_API void hone_gpu_close(hone_gpu* gpu);

/* The valid bits of the queue's timestamps; 0 if it has none. */
HONE_API uint32_t hone_gpu_timestamp_bits(const hone_gpu* gpu);

/* Allocates device-local memory. Release the buffer after a failure too. */
HONE_API VkResult hone_gpu_allocate(const hone_gpu* gpu, VkDeviceSize bytes, hone_buffer* buffer);
HONE_API void hone_gpu_release(const hone_gpu* gpu, hone_buffer* buffer);

/* Commands recorded between these see all earlier work. hone_gpu_finish runs them, and waits. */
HONE_API VkResult hone_gpu_begin(const hone_gpu* gpu);
HONE_API VkResult hone_gpu_finish(const hone_gpu* gpu);

HONE_API VkResult hone_gpu_upload(hone_gpu* gpu, hone_place to, const void* from, size_t bytes);
HONE_API VkResult hone_gpu_download(hone_gpu* gpu, void* to, hone_place from, size_t bytes);

#endif
