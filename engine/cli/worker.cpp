#include "engine/measure/worker.h"

#include "engine/cli/command.h"

#include <cstdlib>

namespace hone::cli {
namespace {

/// Standard output carries the worker's messages, so no report may follow them.
Report work(const Arguments& /*arguments*/) {
    std::exit(runWorker());
}

} // namespace

Command workerCommand() {
    return {"worker",
            "Build and time candidates for another Hone, over standard input and output",
            {},
            work};
}

} // namespace hone::cli
