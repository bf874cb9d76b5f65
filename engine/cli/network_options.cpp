#include "engine/cli/network_options.h"

#include "engine/frontend/workload.h"

#include <fmt/core.h>

#include <cstdio>

namespace hone::cli {

Option layoutOption() {
    return {"--layout",
            "LAYOUT",
            "Of a model's convolution and pooling tasks (default: channels-last)",
            Arity::Optional,
            {nameOf(NetworkLayout::ChannelsLast), nameOf(NetworkLayout::Model)}};
}

Network chosenNetwork(const Arguments& arguments) {
    const bool isModel = arguments.has("MODEL");
    NetworkOptions options;
    for (const std::string& text : arguments.texts(isModel ? "DIMENSIONS" : "OVERRIDES"))
        options.dimensions.push_back(asUsage([&] { return parseDimension(text); }));
    if (const std::optional<std::string> layout = arguments.text("--layout"))
        options.layout = parseNetworkLayout(*layout);
    Network network =
        importNetwork(arguments.text(isModel ? "MODEL" : "WORKLOAD").value(), options);
    if (!arguments.has("--quiet")) {
        for (const std::string& notice : network.notices)
            std::fputs((notice + '\n').c_str(), stderr);
    }
    return network;
}

bool namesModel(const Arguments& arguments) {
    const std::optional<std::string> word = arguments.text("WORKLOAD");
    if (word && !isBuiltinWorkload(*word) && looksLikeModel(*word))
        return true;
    for (const char* name : {"--layout", "--untuned"}) {
        if (arguments.has(name))
            throw UsageError(fmt::format("{} is for an ONNX model", name));
    }
    return false;
}

} // namespace hone::cli
