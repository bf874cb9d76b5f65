#pragma once
#include "engine/frontend/workload.h"
#include "engine/library/run_events.h"
#include "engine/library/run_options.h"
#include "engine/measure/machine.h"

#include <QString>

#include <filesystem>
#include <memory>

namespace hone {
struct Network;
}

namespace hone::gui {

/// What to tune, on what, how and for how long.
struct RunRequest {
    Workload workload;
    Target target;
    TuneOptions options;
    std::shared_ptr<const Network> network{}; ///< If given, its tasks take the place of `workload`.
    std::vector<std::string> workers; ///< Their commands. With none, it runs on this machine.
    std::optional<TargetSpec> spec;  ///< If given, the workers' answer takes the place of `target`.
    std::vector<std::string> inputs; ///< As `--input` takes them.
    /// If set, replaces `inputs` by this stored workload's data, as far as the window has read it.
    RecordId dataOf = 0;
};

/// "20 s", "20 s or 500 trials", or "until a plateau".
[[nodiscard]] QString budgetText(const TuneOptions& options);

/// The command that does the same, quoted for a shell. `source` is a built-in's name or a path.
/// Options that are at their defaults are left out.
[[nodiscard]] QString commandLineOf(const RunRequest& request, const QString& source,
                                    const std::vector<Parameter>& overrides,
                                    const std::filesystem::path& database);

/// The most runs that one launch may queue.
inline constexpr std::size_t mostStudyRuns = 100;

// These two read the lists of engine/frontend/size_lists.h, and drop what they repeat. They throw
// Error that names a bad item.

/// An empty list gives one 0, which stands for all cores.
[[nodiscard]] std::vector<int> threadCountsOf(const QString& list, int most);
/// The workload `text` at each combination of `lists`. Each must fit in memory.
[[nodiscard]] std::vector<Workload> workloadsAt(const std::string& text, const std::string& file,
                                                const std::vector<Parameter>& lists);

/// How long so many runs take, less what the first has `spent`: "about 2 min", "at most 80 s" or
/// "300 trials".
[[nodiscard]] QString studyTimeText(std::size_t runs, const TuneOptions& options,
                                    const RunProgress& spent = {});
/// "40 s", "3 min" or "1.7 h".
[[nodiscard]] QString roughDuration(double seconds);
/// "268 MFLOP".
[[nodiscard]] QString withPrefix(double amount, const char* unit);

/// "268 MFLOP and 3.15 MB in one call".
[[nodiscard]] QString workText(const Workload& workload);

} // namespace hone::gui
