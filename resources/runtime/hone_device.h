/* SPDX-License-Identifier: MIT-0 */
#ifndef HONE_DEVICE_H
#define HONE_DEVICE_H

#include <vulkan/vulkan_core.h>

/* A device of the caller's. The instance is for Vulkan 1.1 or later, and the queue can compute.
 * Ask for 1.2 or later if you can: shaders then keep their float controls. */
typedef struct hone_device {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue;
    uint32_t queue_family;
} hone_device;

/* Where a tensor starts. The buffer has VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, and the offset is a
 * multiple of 32 and of the device's minStorageBufferOffsetAlignment. */
typedef struct hone_place {
    VkBuffer buffer;
    VkDeviceSize offset;
} hone_place;

#endif
