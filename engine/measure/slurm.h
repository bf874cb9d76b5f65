#pragma once
#include <string>
#include <vector>

namespace hone {

/// `srun --ntasks=1 --exclusive` takes a whole node, and then binds its task to one core of it.
/// With `--nodes=1` for `--ntasks=1`, the same job gives its one task every core. Any command that
/// says more about cores or tasks, or that runs within a job, is returned as it is.
[[nodiscard]] std::vector<std::string> withCoresOfWholeNode(std::vector<std::string> command);

} // namespace hone
