#pragma once
#include "engine/export/runtime.h"
#include "engine/frontend/workload.h"
#include "engine/schedule/trace.h"
#include "engine/target/target.h"

#include <filesystem>

namespace hone {

struct ExportRequest {
    Workload workload; ///< Its tensor names are the ones in the header.
    Target target;
    Trace trace{Program{}};          ///< Of `workload`, or of a workload with the same structure.
    double seconds = 0;              ///< The reported time of one call.
    std::optional<double> tolerance; ///< Of the check program; else each type's default.
    std::string name;                ///< The prefix of files and functions.
    std::filesystem::path folder;    ///< Created if it is missing.
    Runtime runtime = builtinRuntimes().create(runtimeNameFor(target));
    std::string compiler = "cc"; ///< Split into words as a shell would, but never given to one.
};

/// Throws Error unless `name` can prefix C functions.
void checkExportName(const std::string& name);

/// Writes the kernel's header, libraries, schedule, manifest, CMakeLists.txt and check program,
/// and returns their paths. It replaces only files that an earlier export wrote.
/// Throws Error and then leaves the folder as it was.
std::vector<std::filesystem::path> exportBundle(const ExportRequest& request);

} // namespace hone
