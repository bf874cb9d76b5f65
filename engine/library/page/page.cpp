#include "engine/library/page/page.h"
#include "engine/library/page/html.h"
#include "engine/library/run_workload.h"
#include "engine/support/draft_file.h"

#include <fstream>

namespace hone::page {

std::string runPage(Database& database, RecordId run, const Profiler& profiler) {
    const RunRecord record = database.storedRun(run);
    for (const NetworkSearch& search : networkSearches(database.runs(), database.tasks())) {
        if (search.holds(run))
            return modelPage(database, loadNetwork(database, search), record.target, profiler);
    }
    return workloadPage(database, workloadRecordOfRun(database, record), record.target, profiler);
}

void writePage(const std::filesystem::path& file, const std::filesystem::path& database,
               const std::function<std::string()>& page) {
    namespace fs = std::filesystem;
    const Place place{.file = file.string()};
    checkIsOutsideStore(file, database);
    std::error_code failure;
    if (fs::exists(file, failure)) {
        std::string opening(pageOpening.size(), '\0');
        if (fs::is_regular_file(file, failure))
            std::ifstream(file, std::ios::binary).read(opening.data(), std::ssize(opening));
        if (opening != pageOpening && fs::file_size(file, failure) != 0)
            throw Error(place, "this is no earlier report, so it is not replaced",
                        "choose another file, or delete this one first");
    }
    const fs::path real = fs::weakly_canonical(fs::absolute(file, failure), failure);
    if (!fs::is_directory(real.parent_path(), failure))
        throw Error(place, "cannot write the report: its folder does not exist");
    const std::string text = page();
    const DraftFile draft(real);
    std::ofstream out(draft.path(), std::ios::binary);
    out << text;
    out.close();
    failure = out ? draft.publish() : std::error_code(errno, std::generic_category());
    if (!out || failure)
        throw Error(place, "cannot write the report: " + failure.message());
}

} // namespace hone::page
