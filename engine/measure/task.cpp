#include "engine/measure/task.h"

#include "engine/support/error.h"
#include "engine/support/system_limits.h"
#include "engine/support/units.h"

#include <fmt/core.h>

namespace hone {

std::string digestOf(const GivenInputs& inputs) {
    std::string digests;
    for (const auto& [slot, tensor] : inputs)
        digests += fmt::format("{}{}:{}", digests.empty() ? "" : ",", slot, tensor.digest);
    return digests;
}

double totalPoints(const Program& workload) {
    double points = 0;
    for (int stage = 0; stage < workload.size(); ++stage)
        points += workload[stage].isComputed() ? workload[stage].pointCount() : 0;
    return points;
}

double checkingBytes(const Program& workload) {
    double bytes = 0;
    for (int number = 0; number < workload.size(); ++number) {
        const Stage& stage = workload[number];
        // A worker holds a tensor twice in its own type, beside the reference's copy in f64.
        // A constant is also packed by the candidate, twice, and by the incumbent.
        const int copies = stage.role == Role::Constant ? 5 : 2;
        // An output has expected values for each family of data.
        const int inF64 = stage.role == Role::Output ? 3 : 1;
        const ScalarType copied =
            isNarrow(stage.type) && stage.role != Role::Output ? stage.type : ScalarType::F64;
        bytes += static_cast<double>(copies * tensorBytes(stage) +
                                     inF64 * bytesOf(copied, stage.elementCount()));
    }
    return bytes;
}

void checkFitsInMemory(const Program& workload) {
    const double needed = checkingBytes(workload);
    int largest = 0;
    for (int number = 0; number < workload.size(); ++number) {
        if (workload[number].elementCount() > workload[largest].elementCount())
            largest = number;
    }
    if (const double usable = usableMemoryBytes(); needed > usable)
        throw Error(fmt::format("the workload is too large for memory: checking and timing it "
                                "takes {}, and Hone may use {}",
                                formatBytes(needed), formatBytes(usable)),
                    fmt::format("choose smaller sizes; the largest tensor is '{}'",
                                workload[largest].name));
}

} // namespace hone
