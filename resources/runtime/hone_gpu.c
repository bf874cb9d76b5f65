/* SPDX-License-Identifier: MIT-0 */
#include "hone_gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { HONE_MOST_FAMILIES = 32, HONE_MOST_STAGED_BYTES = 16 << 20 };

HONE_API PFN_vkGetInstanceProcAddr hone_gpu_loader(void) {
    /* The loader is never closed: drivers leave threads and exit handlers behind. */
    void* const loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    void* const symbol = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    PFN_vkGetInstanceProcAddr function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

static VkResult hone_gpu_load_functions(hone_gpu* gpu) {
    bool complete = true;
#define HONE_LOAD(name)                                                                            \
    gpu->name = (PFN_##name)gpu->handles.get_instance_proc_addr(gpu->handles.instance, #name);     \
    complete = complete && gpu->name
    HONE_VULKAN_FUNCTIONS(HONE_LOAD);
#undef HONE_LOAD
    return complete ? VK_SUCCESS : VK_ERROR_INCOMPATIBLE_DRIVER;
}

HONE_API VkResult hone_gpu_start(hone_gpu* gpu, const VkInstanceCreateInfo* extras) {
    const PFN_vkGetInstanceProcAddr find = hone_gpu_loader();
    const PFN_vkCreateInstance create =
        find ? (PFN_vkCreateInstance)find(NULL, "vkCreateInstance") : NULL;
    if (!create)
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .pEngineName = "Hone",
                                           .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = extras ? *extras : (VkInstanceCreateInfo){0};
    info.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO;
    info.pApplicationInfo = &application;
    VkInstance instance;
    HONE_TRY(create(&info, NULL, &instance));
    gpu->handles = (hone_device){.get_instance_proc_addr = find, .instance = instance};
    return hone_gpu_load_functions(gpu);
}

/* A family that can compute; HONE_MOST_FAMILIES if none. One without graphics comes first, since
 * its work does not hold up the screen; then one with timestamps. */
static uint32_t hone_gpu_family(const hone_gpu* gpu, VkPhysicalDevice device, uint32_t* bits) {
    VkQueueFamilyProperties families[HONE_MOST_FAMILIES];
    uint32_t count = HONE_MOST_FAMILIES;
    gpu->vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    uint32_t chosen = HONE_MOST_FAMILIES;
    int best = 0;
    *bits = 0;
    for (uint32_t family = 0; family < count; ++family) {
        const VkQueueFamilyProperties offer = families[family];
        const int rank =
            (offer.queueFlags & VK_QUEUE_GRAPHICS_BIT ? 1 : 3) + (offer.timestampValidBits > 0);
        if ((offer.queueFlags & VK_QUEUE_COMPUTE_BIT) && rank > best) {
            chosen = family;
            best = rank;
            *bits = offer.timestampValidBits;
        }
    }
    return chosen;
}

HONE_API uint32_t hone_gpu_timestamp_bits(const hone_gpu* gpu) {
    uint32_t bits;
    hone_gpu_family(gpu, gpu->handles.physical_device, &bits);
    return bits;
}

HONE_API uint32_t hone_gpu_list(const hone_gpu* gpu, VkPhysicalDevice devices[HONE_MOST_DEVICES]) {
    uint32_t count = HONE_MOST_DEVICES;
    if (gpu->vkEnumeratePhysicalDevices(gpu->handles.instance, &count, devices) < VK_SUCCESS)
        return 0;
    uint32_t usable = 0;
    for (uint32_t number = 0; number < count; ++number) {
        VkPhysicalDeviceProperties properties;
        gpu->vkGetPhysicalDeviceProperties(devices[number], &properties);
        uint32_t bits;
        if (properties.apiVersion >= VK_API_VERSION_1_1 &&
            hone_gpu_family(gpu, devices[number], &bits) != HONE_MOST_FAMILIES)
            devices[usable++] = devices[number];
    }
    return usable;
}

static VkResult hone_gpu_create_commands(hone_gpu* gpu) {
    const VkDevice device = gpu->handles.device;
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = gpu->handles.queue_family};
    HONE_TRY(gpu->vkCreateCommandPool(device, &pool, NULL, &gpu->command_pool));
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = gpu->command_pool,
        .commandBufferCount = 1};
    HONE_TRY(gpu->vkAllocateCommandBuffers(device, &commands, &gpu->commands));
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return gpu->vkCreateFence(device, &fence, NULL, &gpu->fence);
}

HONE_API bool hone_gpu_offers(const hone_gpu* gpu, VkPhysicalDevice device, const char* extension) {
    uint32_t count = 0;
    gpu->vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL);
    VkExtensionProperties* const all = calloc(count + 1, sizeof *all);
    bool found = false;
    if (all && gpu->vkEnumerateDeviceExtensionProperties(device, NULL, &count, all) >= VK_SUCCESS)
        for (uint32_t number = 0; number < count; ++number)
            found = found || strcmp(all[number].extensionName, extension) == 0;
    free(all);
    return found;
}

HONE_API uint32_t hone_gpu_preserved_widths(const hone_gpu* gpu, VkPhysicalDevice device) {
    VkPhysicalDeviceFloatControlsPropertiesKHR floats = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES_KHR};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &floats};
    if (hone_gpu_offers(gpu, device, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
        gpu->vkGetPhysicalDeviceProperties2(device, &all);
    return (floats.shaderSignedZeroInfNanPreserveFloat32 ? 32U : 0U) +
           (floats.shaderSignedZeroInfNanPreserveFloat64 ? 64U : 0U);
}

HONE_API VkResult hone_gpu_open(hone_gpu* gpu, VkPhysicalDevice device) {
    uint32_t bits;
    const uint32_t family = hone_gpu_family(gpu, device, &bits);
    VkPhysicalDeviceFeatures offered;
    gpu->vkGetPhysicalDeviceFeatures(device, &offered);
    const VkPhysicalDeviceFeatures features = {.shaderFloat64 = offered.shaderFloat64,
                                               .shaderInt64 = offered.shaderInt64};
    const char* const controls = VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME;
    gpu->preserved_widths = hone_gpu_preserved_widths(gpu, device);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = gpu->preserved_widths ? 1 : 0,
                                     .ppEnabledExtensionNames = &controls,
                                     .pEnabledFeatures = &features};
    VkDevice created;
    HONE_TRY(gpu->vkCreateDevice(device, &info, NULL, &created));
    gpu->handles.physical_device = device;
    gpu->handles.device = created;
    gpu->handles.queue_family = family;
    gpu->vkGetDeviceQueue(created, family, 0, &gpu->handles.queue);
    return hone_gpu_create_commands(gpu);
}

HONE_API VkResult hone_gpu_borrow(hone_gpu* gpu, const hone_device* device) {
    gpu->handles = *device;
    gpu->borrowed = true;
    HONE_TRY(hone_gpu_load_functions(gpu));
    /* Float controls are core in Vulkan 1.2, which this function's presence shows. There is no way
     * to ask whether a 1.1 device has their extension enabled. */
    if (gpu->vkGetDeviceProcAddr(device->device, "vkResetQueryPool"))
        gpu->preserved_widths = hone_gpu_preserved_widths(gpu, device->physical_device);
    return hone_gpu_create_commands(gpu);
}

HONE_API void hone_gpu_close(hone_gpu* gpu) {
    hone_gpu_release(gpu, &gpu->staging);
    if (gpu->fence)
        gpu->vkDestroyFence(gpu->handles.device, gpu->fence, NULL);
    if (gpu->command_pool)
        gpu->vkDestroyCommandPool(gpu->handles.device, gpu->command_pool, NULL);
    if (!gpu->borrowed && gpu->handles.device)
        gpu->vkDestroyDevice(gpu->handles.device, NULL);
    if (!gpu->borrowed && gpu->handles.instance)
        gpu->vkDestroyInstance(gpu->handles.instance, NULL);
    memset(gpu, 0, sizeof *gpu);
}

/* Drivers list memory types best first, so the first that has `flags` and room is taken. */
static VkResult hone_gpu_create_buffer(const hone_gpu* gpu, VkDeviceSize bytes,
                                       VkMemoryPropertyFlags flags, hone_buffer* buffer) {
    const VkDevice device = gpu->handles.device;
    const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                     .size = bytes,
                                     .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                              VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    HONE_TRY(gpu->vkCreateBuffer(device, &info, NULL, &buffer->buffer));
    VkMemoryRequirements needs;
    gpu->vkGetBufferMemoryRequirements(device, buffer->buffer, &needs);
    VkPhysicalDeviceMemoryProperties memory;
    gpu->vkGetPhysicalDeviceMemoryProperties(gpu->handles.physical_device, &memory);
    for (uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
        const VkMemoryType offer = memory.memoryTypes[type];
        if (!(needs.memoryTypeBits >> type & 1) || (offer.propertyFlags & flags) != flags ||
            memory.memoryHeaps[offer.heapIndex].size < needs.size)
            continue;
        const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                                 .allocationSize = needs.size,
                                                 .memoryTypeIndex = type};
        VkDeviceMemory allocated;
        const VkResult got = gpu->vkAllocateMemory(device, &allocation, NULL, &allocated);
        if (got == VK_ERROR_OUT_OF_DEVICE_MEMORY)
            continue;
        HONE_TRY(got);
        buffer->memory = allocated;
        return gpu->vkBindBufferMemory(device, buffer->buffer, allocated, 0);
    }
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

HONE_API VkResult hone_gpu_allocate(const hone_gpu* gpu, VkDeviceSize bytes, hone_buffer* buffer) {
    return hone_gpu_create_buffer(gpu, HONE_WHOLE_WORDS(bytes), VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                  buffer);
}

HONE_API void hone_gpu_release(const hone_gpu* gpu, hone_buffer* buffer) {
    if (buffer->buffer)
        gpu->vkDestroyBuffer(gpu->handles.device, buffer->buffer, NULL);
    if (buffer->memory)
        gpu->vkFreeMemory(gpu->handles.device, buffer->memory, NULL);
    *buffer = (hone_buffer){0};
}

/* Makes what shaders and copies have written visible to `access` in `stages`. */
static void hone_gpu_publish(const hone_gpu* gpu, VkPipelineStageFlags stages,
                             VkAccessFlags access) {
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask =
                                         VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = access};
    gpu->vkCmdPipelineBarrier(gpu->commands,
                              VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                              stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

HONE_API VkResult hone_gpu_begin(const hone_gpu* gpu) {
    HONE_TRY(gpu->vkResetCommandPool(gpu->handles.device, gpu->command_pool, 0));
    const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    HONE_TRY(gpu->vkBeginCommandBuffer(gpu->commands, &info));
    hone_gpu_publish(gpu, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                     VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                         VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    return VK_SUCCESS;
}

HONE_API VkResult hone_gpu_finish(const hone_gpu* gpu) {
    hone_gpu_publish(gpu, VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                     VK_ACCESS_HOST_READ_BIT | VK_ACCESS_SHADER_READ_BIT);
    HONE_TRY(gpu->vkEndCommandBuffer(gpu->commands));
    const VkSubmitInfo submission = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                     .commandBufferCount = 1,
                                     .pCommandBuffers = &gpu->commands};
    HONE_TRY(gpu->vkQueueSubmit(gpu->handles.queue, 1, &submission, gpu->fence));
    HONE_TRY(gpu->vkWaitForFences(gpu->handles.device, 1, &gpu->fence, VK_TRUE, UINT64_MAX));
    return gpu->vkResetFences(gpu->handles.device, 1, &gpu->fence);
}

/* Grows the staging buffer to `bytes`, up to its maximum size. */
static VkResult hone_gpu_stage(hone_gpu* gpu, size_t bytes) {
    const size_t wanted = bytes < HONE_MOST_STAGED_BYTES ? bytes : HONE_MOST_STAGED_BYTES;
    if (gpu->staging_bytes >= wanted)
        return VK_SUCCESS;
    const VkMemoryPropertyFlags visible =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    gpu->staging_bytes = 0;
    hone_gpu_release(gpu, &gpu->staging);
    /* Memory that the processor does not cache is very slow to read. */
    if (hone_gpu_create_buffer(gpu, wanted, visible | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                               &gpu->staging) != VK_SUCCESS) {
        hone_gpu_release(gpu, &gpu->staging);
        HONE_TRY(hone_gpu_create_buffer(gpu, wanted, visible, &gpu->staging));
    }
    HONE_TRY(gpu->vkMapMemory(gpu->handles.device, gpu->staging.memory, 0, VK_WHOLE_SIZE, 0,
                              &gpu->staged));
    gpu->staging_bytes = wanted;
    return VK_SUCCESS;
}

static VkResult hone_gpu_copy(const hone_gpu* gpu, VkBuffer from, VkBuffer to, VkBufferCopy part) {
    HONE_TRY(hone_gpu_begin(gpu));
    gpu->vkCmdCopyBuffer(gpu->commands, from, to, 1, &part);
    return hone_gpu_finish(gpu);
}

HONE_API VkResult hone_gpu_upload(hone_gpu* gpu, hone_place to, const void* from, size_t bytes) {
    HONE_TRY(hone_gpu_stage(gpu, bytes));
    for (size_t done = 0; done < bytes; done += gpu->staging_bytes) {
        const size_t part = bytes - done < gpu->staging_bytes ? bytes - done : gpu->staging_bytes;
        memcpy(gpu->staged, (const char*)from + done, part);
        HONE_TRY(hone_gpu_copy(gpu, gpu->staging.buffer, to.buffer,
                               (VkBufferCopy){.dstOffset = to.offset + done, .size = part}));
    }
    return VK_SUCCESS;
}

HONE_API VkResult hone_gpu_download(hone_gpu* gpu, void* to, hone_place from, size_t bytes) {
    HONE_TRY(hone_gpu_stage(gpu, bytes));
    for (size_t done = 0; done < bytes; done += gpu->staging_bytes) {
        const size_t part = bytes - done < gpu->staging_bytes ? bytes - done : gpu->staging_bytes;
        HONE_TRY(hone_gpu_copy(gpu, from.buffer, gpu->staging.buffer,
                               (VkBufferCopy){.srcOffset = from.offset + done, .size = part}));
        memcpy((char*)to + done, gpu->staged, part);
    }
    return VK_SUCCESS;
}
