#include "engine/cli/common_options.h"
#include "engine/cli/report.h"
#include "engine/search/session.h"
#include "engine/support/units.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

constexpr double giga = 1e9;

Report targets(const Arguments& arguments) {
    const Target target = chosenTarget(arguments);
    const Roof roof = Session(databasePath(arguments)).roof(target);
    Json entry;
    entry["name"] = "cpu";
    entry["description"] = describe(target);
    entry["instruction_set"] = nameOf(target.instructionSet);
    entry["threads"] = target.threads;
    entry["vector_bytes"] = target.vectorBytes;
    entry["vector_registers"] = target.vectorRegisters;
    Rows rows{{"vectors", fmt::format("{} registers of {} bytes", target.vectorRegisters,
                                      target.vectorBytes)}};
    for (const auto& [type, rate] :
         {std::pair("f32", roof.f32FlopsPerSecond), std::pair("f64", roof.f64FlopsPerSecond)}) {
        entry["peak_gflops"][type] = rate / giga;
        rows.push_back({fmt::format("{} peak", type), formatFigure(rate / giga) + " GFLOP/s"});
    }
    for (const auto& [level, bytes, rate] :
         {std::tuple("L1", target.l1Bytes, roof.l1BytesPerSecond),
          std::tuple("L2", target.l2Bytes, roof.l2BytesPerSecond),
          std::tuple("L3", target.l3Bytes, roof.l3BytesPerSecond),
          std::tuple("memory", Int{0}, roof.memoryBytesPerSecond)}) {
        entry["gigabytes_per_second"][level] = rate / giga;
        rows.push_back({level, formatFigure(rate / giga) + " GB/s"});
        if (bytes > 0) {
            entry["cache_bytes"][level] = bytes;
            rows.back().back() += fmt::format(", {} KiB", bytes >> 10);
        }
    }
    Json json;
    json["targets"].push_back(std::move(entry));
    return reportOf(fmt::format("cpu: {}\n{}", describe(target), table(rows, "  ")),
                    std::move(json));
}

} // namespace

Command targetsCommand() {
    return {"targets", "Describe this machine, with its measured peak and bandwidths", {}, targets};
}

} // namespace hone::cli
