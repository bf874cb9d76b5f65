#include "engine/backend/vulkan/packed_shaders.h"

#include "db/error.h"

#include <nlohmann/json.hpp>

namespace hone {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShaderBuffer, kind, name, stage, type, bytes, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ShaderBinding, buffer, written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dispatch, name, grid, bindings, operations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shaders, buffers, creation, run)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompiledShaders, shaders, modules)

CompiledKernel packShaders(const CompiledShaders& compiled) {
    CompiledKernel kernel;
    nlohmann::json::to_cbor(nlohmann::json(compiled), kernel.object);
    return kernel;
}

CompiledShaders unpackShaders(const CompiledKernel& kernel) {
    try {
        return nlohmann::json::from_cbor(kernel.object).get<CompiledShaders>();
    } catch (const nlohmann::json::exception&) {
        throw Error("the kernel was not built for Vulkan");
    }
}

} // namespace hone
