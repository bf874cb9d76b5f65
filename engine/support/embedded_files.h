#pragma once
#include <string_view>
#include <vector>

namespace hone {

struct EmbeddedFile {
    std::string_view path; ///< Relative to resources/, such as "workloads/matmul.hone".
    std::string_view text;
};

/// The files of resources/workloads and resources/runtime as they were at build time, by path.
[[nodiscard]] const std::vector<EmbeddedFile>& embeddedFiles();

} // namespace hone
