#include "engine/cli/common_options.h"
#include "engine/cli/interrupt.h"
#include "engine/cli/machines.h"
#include "engine/library/page/page.h"
#include "engine/library/queries.h"

#include "engine/search/session.h"

#include <fmt/format.h>

namespace hone::cli {
namespace {

std::string chosenPage(const Arguments& arguments, const page::Profiler& profiler) {
    const auto database = requireDatabase(arguments);
    if (const std::optional<RecordId> id = arguments.integer("--run", 1))
        return page::runPage(*database, *id, profiler);
    const RecordId target = targetIdOf(*database, chosenTarget(arguments));
    if (namesModel(arguments))
        return page::modelPage(*database, {chosenNetwork(arguments)}, target, profiler);
    const Workload workload = chosenWorkload(arguments);
    WorkloadRecord record = workloadRecordOf(workload);
    record.id = findWorkload(*database, workload).value_or(0);
    return page::workloadPage(*database, record, target, profiler);
}

Report writeReport(const Arguments& arguments) {
    const std::string file = arguments.text("--out").value();
    if (file.empty())
        throw UsageError("--out takes a file name, and this one is empty");
    if (arguments.has("WORKLOAD") == arguments.has("--run"))
        throw UsageError("give either WORKLOAD or --run", "see 'hone report --help'");
    const InterruptWatch interrupt;
    Session session = sessionOf(arguments);
    page::writePage(file, databasePath(arguments), [&] {
        std::string text = chosenPage(
            arguments, [&](RecordId id) { return session.profile(id, interrupt.token()); });
        if (interrupt.token().stop_requested())
            throw Error(stoppedByUser);
        return text;
    });
    return {fmt::format("Wrote {}.\n", file), {{"file", file}}};
}

} // namespace

Command reportCommand() {
    return {"report", "Write what is known of a workload or model as one HTML page",
            withWorkloadOptions(
                {{"--out", "FILE", "The page; only an earlier report is replaced", Arity::Required},
                 {"--run", "RUN", "The workload or model of this run, in place of WORKLOAD"},
                 layoutOption()},
                Arity::Optional),
            writeReport};
}

} // namespace hone::cli
