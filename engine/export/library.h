#pragma once
/// What all runtimes have in common: a library of kernels, and its C interface.
#include "engine/export/bundle.h"
#include "engine/export/c_text.h"
#include "engine/export/install.h"

#include <nlohmann/json_fwd.hpp>

namespace hone {

struct Library {
    std::string name;    ///< Of its files.
    std::string subject; ///< The first sentence of its header.
    /// At least one. They differ only in workload, trace, seconds and name.
    std::vector<ExportRequest> kernels;

    /// For what all kernels share: target, tolerance, folder, runtime and compiler.
    [[nodiscard]] const ExportRequest& settings() const { return kernels.front(); }
};

/// A tensor's name as an argument: "in_A".
[[nodiscard]] std::string parameterName(const Stage& stage);

/// NAME, WORKLOAD, SHAPES, CREATE_PARAMETERS and RUN_PARAMETERS of one kernel's functions, and
/// as CREATE_TENSORS and RUN_TENSORS all tensors in order, with NULL for those that each lacks.
[[nodiscard]] Fields interfaceOf(const ExportRequest& kernel);

/// `needs` tells people what a machine must have.
[[nodiscard]] std::string headerOf(const Library& library, const std::string& needs);

/// In the kernel's own names. Throws Error if its trace is of another workload.
[[nodiscard]] std::string scheduleOf(const ExportRequest& kernel);

/// As `exportBundle`, with `files` beside the runtime's, and `contents` in the manifest.
std::vector<std::filesystem::path> exportLibrary(const Library& library,
                                                 const nlohmann::json& contents, Files files = {});

} // namespace hone
