/* SPDX-License-Identifier: MIT-0 */
#include "hone_pass.h"

#include <stdlib.h>
#include <string.h>

/* SPIR-V's numbers. An instruction's first word holds its length above its opcode. */
enum {
    HONE_SPIRV_HEADER_WORDS = 5,
    HONE_OP_EXTENSION = 10,
    HONE_OP_ENTRY_POINT = 15,
    HONE_OP_EXECUTION_MODE = 16,
    HONE_OP_CAPABILITY = 17,
    HONE_PRESERVE_MODE = 4461,
    HONE_PRESERVE_CAPABILITY = 4466,
    HONE_PRESERVE_WORDS = 17 /* The most that declaring it adds. */
};

typedef struct hone_pipeline {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} hone_pipeline;

struct hone_pass {
    const hone_gpu* gpu;
    const hone_dispatch* dispatches;
    uint32_t count;
    hone_pipeline pipelines[];
};

struct hone_binding {
    const hone_pass* pass;
    VkDescriptorPool pool;
    VkDescriptorSet sets[];
};

static VkResult hone_create_layouts(const hone_gpu* gpu, uint32_t count, hone_pipeline* made) {
    VkDescriptorSetLayoutBinding* const bindings = calloc(count + 1, sizeof *bindings);
    if (!bindings)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t number = 0; number < count; ++number)
        bindings[number] = (VkDescriptorSetLayoutBinding){number, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                                          1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count,
        .pBindings = bindings};
    const VkResult result =
        gpu->vkCreateDescriptorSetLayout(gpu->handles.device, &set, NULL, &made->set_layout);
    free(bindings);
    HONE_TRY(result);
    const VkPipelineLayoutCreateInfo layout = {.sType =
                                                   VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                               .setLayoutCount = 1,
                                               .pSetLayouts = &made->set_layout};
    return gpu->vkCreatePipelineLayout(gpu->handles.device, &layout, NULL, &made->layout);
}

static uint32_t* hone_append(uint32_t* to, const void* from, size_t bytes) {
    memcpy(to, from, bytes);
    return to + bytes / sizeof *to;
}

/* Copies a module with one entry point, declaring SignedZeroInfNanPreserve for `widths`, and
 * returns the copy's end. Without that a driver may assume finite values; with it in the stored
 * module, a device that lacks the extension could not run the shader at all. */
static uint32_t* hone_copy_preserving(uint32_t* to, const hone_dispatch* dispatch,
                                      uint32_t widths) {
    static const char extension[24] = "SPV_KHR_float_controls";
    const uint32_t heads[] = {2 << 16 | HONE_OP_CAPABILITY, HONE_PRESERVE_CAPABILITY,
                              7 << 16 | HONE_OP_EXTENSION};
    const uint32_t* const end = dispatch->code + dispatch->code_bytes / sizeof *to;
    const uint32_t* at = dispatch->code;
    if (widths && end - at > HONE_SPIRV_HEADER_WORDS) {
        to = hone_append(to, at, HONE_SPIRV_HEADER_WORDS * sizeof *to);
        at += HONE_SPIRV_HEADER_WORDS;
        for (; end - at > 2 && *at == heads[0]; at += 2)
            to = hone_append(to, at, 2 * sizeof *to);
        to = hone_append(hone_append(to, heads, sizeof heads), extension, sizeof extension);
    }
    while (widths && end - at > 2 && *at >> 16 > 0 && (ptrdiff_t)(*at >> 16) <= end - at) {
        const uint32_t* const instruction = at;
        at += *at >> 16;
        to = hone_append(to, instruction, (size_t)(at - instruction) * sizeof *to);
        if ((*instruction & 0xffff) != HONE_OP_ENTRY_POINT)
            continue;
        for (uint32_t width = 32; width <= 64; width *= 2) {
            const uint32_t mode[] = {4 << 16 | HONE_OP_EXECUTION_MODE, instruction[2],
                                     HONE_PRESERVE_MODE, width};
            to = hone_append(to, mode, widths & width ? sizeof mode : 0);
        }
        break;
    }
    return hone_append(to, at, (size_t)(end - at) * sizeof *to);
}

static VkResult hone_create_module(const hone_gpu* gpu, const hone_dispatch* dispatch,
                                   VkShaderModule* module) {
    uint32_t* const words = malloc(dispatch->code_bytes + HONE_PRESERVE_WORDS * sizeof *words);
    if (!words)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    const uint32_t* const end = hone_copy_preserving(words, dispatch, gpu->preserved_widths);
    const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = (size_t)(end - words) * sizeof *words,
                                           .pCode = words};
    const VkResult result = gpu->vkCreateShaderModule(gpu->handles.device, &code, NULL, module);
    free(words);
    return result;
}

static VkResult hone_create_pipeline(const hone_gpu* gpu, const hone_dispatch* dispatch,
                                     hone_pipeline* made) {
    const VkDevice device = gpu->handles.device;
    HONE_TRY(hone_create_layouts(gpu, dispatch->binding_count, made));
    VkShaderModule module;
    HONE_TRY(hone_create_module(gpu, dispatch, &module));
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = made->layout};
    const VkResult result =
        gpu->vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &made->pipeline);
    gpu->vkDestroyShaderModule(device, module, NULL);
    return result;
}

HONE_API VkResult hone_pass_create(const hone_gpu* gpu, const hone_dispatch* dispatches,
                                   uint32_t count, hone_pass** pass) {
    hone_pass* const made = *pass = calloc(1, sizeof(hone_pass) + count * sizeof(hone_pipeline));
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->gpu = gpu;
    made->dispatches = dispatches;
    made->count = count;
    for (uint32_t number = 0; number < count; ++number)
        HONE_TRY(hone_create_pipeline(gpu, &dispatches[number], &made->pipelines[number]));
    return VK_SUCCESS;
}

HONE_API void hone_pass_destroy(hone_pass* pass) {
    for (uint32_t number = 0; pass && number < pass->count; ++number) {
        const hone_gpu* const gpu = pass->gpu;
        const hone_pipeline made = pass->pipelines[number];
        gpu->vkDestroyPipeline(gpu->handles.device, made.pipeline, NULL);
        gpu->vkDestroyPipelineLayout(gpu->handles.device, made.layout, NULL);
        gpu->vkDestroyDescriptorSetLayout(gpu->handles.device, made.set_layout, NULL);
    }
    free(pass);
}

static VkResult hone_fill_set(hone_binding* binding, uint32_t number,
                              const VkDescriptorBufferInfo* buffers) {
    const hone_gpu* const gpu = binding->pass->gpu;
    const hone_dispatch* const dispatch = &binding->pass->dispatches[number];
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = binding->pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &binding->pass->pipelines[number].set_layout};
    HONE_TRY(gpu->vkAllocateDescriptorSets(gpu->handles.device, &info, &binding->sets[number]));
    for (uint32_t slot = 0; slot < dispatch->binding_count; ++slot) {
        const VkWriteDescriptorSet entry = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                            .dstSet = binding->sets[number],
                                            .dstBinding = slot,
                                            .descriptorCount = 1,
                                            .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                            .pBufferInfo = &buffers[dispatch->buffers[slot]]};
        gpu->vkUpdateDescriptorSets(gpu->handles.device, 1, &entry, 0, NULL);
    }
    return VK_SUCCESS;
}

HONE_API VkResult hone_pass_bind(const hone_pass* pass, const VkDescriptorBufferInfo* buffers,
                                 hone_binding** binding) {
    hone_binding* const made = *binding =
        calloc(1, sizeof(hone_binding) + pass->count * sizeof(VkDescriptorSet));
    if (!made)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    made->pass = pass;
    /* A pool may not be empty, and a pass may. */
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    for (uint32_t number = 0; number < pass->count; ++number)
        size.descriptorCount += pass->dispatches[number].binding_count;
    const VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                             .maxSets = pass->count + 1,
                                             .poolSizeCount = 1,
                                             .pPoolSizes = &size};
    HONE_TRY(
        pass->gpu->vkCreateDescriptorPool(pass->gpu->handles.device, &info, NULL, &made->pool));
    for (uint32_t number = 0; number < pass->count; ++number)
        HONE_TRY(hone_fill_set(made, number, buffers));
    return VK_SUCCESS;
}

HONE_API void hone_pass_unbind(hone_binding* binding) {
    if (!binding)
        return;
    const hone_gpu* const gpu = binding->pass->gpu;
    gpu->vkDestroyDescriptorPool(gpu->handles.device, binding->pool, NULL);
    free(binding);
}

HONE_API void hone_pass_record(const hone_binding* binding, VkCommandBuffer commands) {
    const hone_pass* const pass = binding->pass;
    const hone_gpu* const gpu = pass->gpu;
    const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                     .dstAccessMask =
                                         VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    for (uint32_t number = 0; number < pass->count; ++number) {
        const hone_pipeline made = pass->pipelines[number];
        const uint32_t* const grid = pass->dispatches[number].grid;
        gpu->vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                  VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &barrier, 0, NULL, 0,
                                  NULL);
        gpu->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, made.pipeline);
        gpu->vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, made.layout, 0, 1,
                                     &binding->sets[number], 0, NULL);
        gpu->vkCmdDispatch(commands, grid[0], grid[1], grid[2]);
    }
}
