#pragma once
#include "engine/library/conditions.h"

#include <mutex>

namespace hone::gui {

/// The user's data that the window has read, so that later work on the same workload is checked on
/// it unasked. The database has only digests. Any thread may use it.
class KnownData {
public:
    void remember(const DataSets& sets);
    /// The known data sets among `digests`.
    [[nodiscard]] DataSets named(const std::set<std::string>& digests) const;
    /// The known data sets that are a condition of the workload's best.
    [[nodiscard]] DataSets heldBy(Database& database, RecordId workload) const;
    /// The known data set that `trial` ran on, or none.
    [[nodiscard]] GivenInputs ofTrial(const std::filesystem::path& database, RecordId trial) const;
    /// That, or else a known data set that is a condition of its workload's best.
    [[nodiscard]] GivenInputs forTrial(const std::filesystem::path& database, RecordId trial) const;

private:
    mutable std::mutex m_mutex;
    std::map<std::string, GivenInputs> m_sets; ///< By digest.
};

} // namespace hone::gui
