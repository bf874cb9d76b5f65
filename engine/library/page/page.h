#pragma once
#include "engine/library/profile/profile.h"
#include "engine/library/stored_network.h"

// A workload or a model as one HTML page, which loads nothing and has no script. It is made to be
// passed on, so it names no path, and no other workload of the same structure.
namespace hone::page {

/// As `Session::profile`. If it gives nothing or throws Error, the page says so and goes on.
using Profiler = std::function<std::optional<Profile>(RecordId trial)>;

/// With the names of `workload`, which is stored. Throws Error if it has no trial on `target`.
[[nodiscard]] std::string workloadPage(Database& database, const WorkloadRecord& workload,
                                       RecordId target, const Profiler& profiler);

/// Profiles only the heaviest tasks. Throws Error if no task has a time on `target`.
[[nodiscard]] std::string modelPage(Database& database, const StoredNetwork& model, RecordId target,
                                    const Profiler& profiler);

/// That of the model whose task `run` tunes, or else that of its workload.
[[nodiscard]] std::string runPage(Database& database, RecordId run, const Profiler& profiler);

/// Replaces `file`, whole or not at all, with what `page` returns. Throws Error before it calls
/// that if the file is part of `database`, or holds anything but an earlier report.
void writePage(const std::filesystem::path& file, const std::filesystem::path& database,
               const std::function<std::string()>& page);

} // namespace hone::page
