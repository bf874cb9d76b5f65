#include "engine/backend/vulkan/shader_listings.h"

#include "engine/backend/vulkan/glsl_operations.h"
#include "engine/backend/vulkan/spirv.h"
#include "engine/lower/guards.h"

#include <fmt/format.h>

#include <functional>

namespace hone {
namespace {

using DispatchPrinter = std::function<LinkedListing(const Dispatch&)>;

int stageOfDispatch(const Dispatch& dispatch, const Shaders& shaders) {
    return shaders
        .buffers[std::ranges::find(dispatch.bindings, true, &ShaderBinding::written)->buffer]
        .stage;
}

/// What `print` gives for each dispatch, below a `comment` that names it.
LinkedListing eachDispatch(const Shaders& shaders, std::string_view comment,
                           const DispatchPrinter& print) {
    LinkedListing listing;
    for (const auto* dispatches : {&shaders.creation, &shaders.run}) {
        for (const Dispatch& dispatch : *dispatches) {
            listing.add(listing.text.empty() ? "" : "\n");
            listing.add(
                fmt::format("{} {}, {}\n", comment, dispatch.name,
                            dispatches == &shaders.run ? "in each run" : "once, at creation"),
                {stageOfDispatch(dispatch, shaders)});
            listing.add(print(dispatch));
        }
    }
    return listing;
}

LinkedListing dispatchesOf(const Shaders& shaders) {
    LinkedListing listing;
    for (const ShaderBuffer& buffer : shaders.buffers)
        listing.add(fmt::format("buffer {}: {}[{}]  # {}\n", buffer.name, nameOf(buffer.type),
                                8 * buffer.bytes / traitsOf(buffer.type).bits, nameOf(buffer.kind)),
                    {.tensor = buffer.stage});
    listing.add("\n");
    listing.add(eachDispatch(shaders, "#", [&](const Dispatch& dispatch) {
        const int stage = stageOfDispatch(dispatch, shaders);
        LinkedListing lines;
        lines.add(fmt::format("grid {}\nworkgroup {}\nshared {} bytes\n",
                              fmt::join(dispatch.grid, " x "), fmt::join(dispatch.workgroup, " x "),
                              dispatch.sharedBytes),
                  {stage});
        for (int slot = 0; const auto& [buffer, written] : dispatch.bindings)
            lines.add(fmt::format("binding {} {} {}\n", slot++, written ? "writes" : "reads",
                                  shaders.buffers[buffer].name),
                      {stage, -1, shaders.buffers[buffer].stage});
        return lines;
    }));
    return listing;
}

LinkedListing glslOf(const Shaders& shaders) {
    return eachDispatch(shaders, "//", [](const Dispatch& dispatch) {
        return LinkedListing{dispatch.glsl, dispatch.glslLines};
    });
}

LinkedListing plainSpirvOf(const Dispatch& dispatch) {
    LinkedListing listing;
    listing.add(disassemble(compileGlsl(dispatch.glsl)));
    return listing;
}

/// Each instruction of a function has the place of the line of GLSL that it comes from.
LinkedListing spirvOf(const Shaders& shaders) {
    return eachDispatch(shaders, ";", [](const Dispatch& dispatch) {
        LinkedListing listing = plainSpirvOf(dispatch);
        const std::vector<int> sources = sourceLinesOf(dispatch.glsl);
        const int first = countOf(listing.lines) - countOf(sources);
        for (int line = 0; line < countOf(listing.lines); ++line) {
            if (line < first)
                listing.lines[line].isDirective = true;
            else if (const int source = sources[line - first]; source > 0)
                listing.lines[line].place = dispatch.glslLines.at(source - 1).place;
        }
        return listing;
    });
}

template <LinkedListing (*Write)(const Shaders&)>
LinkedListing linkShaders(const Trace& trace, const Target& target) {
    LinkedListing listing = Write(generateShaders(trace.result(), target));
    const GuardedProgram guarded = expandGuards(trace.result(), target);
    for (LinkedListing::Line& line : listing.lines)
        line.place = guarded.inSchedule(line.place);
    return listing;
}

template <LinkedListing (*Write)(const Shaders&)>
std::string printShaders(const Trace& trace, const Target& target) {
    return Write(generateShaders(trace.result(), target)).text;
}

} // namespace

std::string loopIrListing(const Program& scheduled, const Target& target, bool mathExpanded) {
    const Program program = expandGuards(scheduled, target).program;
    std::string text;
    for (const GpuNest& nest : gpuNestsOf(program)) {
        gpu::Kernel kernel = gpu::lower(program, nest, target.gpu.value());
        if (mathExpanded)
            glsl::expandMath(kernel);
        text += (text.empty() ? "" : "\n") +
                gpu::toText(program[nest.host.stage].name, kernel, program);
    }
    return text;
}

std::string spirvListing(const Trace& trace, const Target& target) {
    return eachDispatch(generateShaders(trace.result(), target), ";", plainSpirvOf).text;
}

std::vector<ListingKind> shaderListings() {
    return listingsWith(
        {{"dispatches", "Dispatches", true, printShaders<dispatchesOf>, linkShaders<dispatchesOf>},
         {"glsl", "GLSL", true, printShaders<glslOf>, linkShaders<glslOf>},
         {"spirv", "SPIR-V", true, spirvListing, linkShaders<spirvOf>}});
}

} // namespace hone
