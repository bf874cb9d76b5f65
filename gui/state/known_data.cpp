#include "gui/state/known_data.h"

#include "engine/library/queries.h"

namespace hone::gui {

void KnownData::remember(const DataSets& sets) {
    const std::scoped_lock lock(m_mutex);
    for (const GivenInputs& set : sets)
        m_sets.emplace(digestOf(set), set);
}

DataSets KnownData::named(const std::set<std::string>& digests) const {
    const std::scoped_lock lock(m_mutex);
    DataSets sets;
    for (const std::string& digest : digests) {
        if (const auto known = m_sets.find(digest); known != m_sets.end())
            sets.push_back(known->second);
    }
    return sets;
}

DataSets KnownData::heldBy(Database& database, RecordId workload) const {
    const Conditions conditions = conditionsOf(database.runs(), workload, 0);
    std::set<std::string> digests;
    for (const auto& [digest, run] : conditions.data)
        digests.insert(digest);
    return named(digests);
}

GivenInputs KnownData::ofTrial(const std::filesystem::path& database, RecordId trial) const {
    const auto stored = openDatabase(database, IfMissing::ReadEmpty);
    const DataSets sets =
        named({runOptionsOf(stored->run(requireTrial(*stored, trial).run)).inputs});
    return sets.empty() ? GivenInputs() : sets.front();
}

GivenInputs KnownData::forTrial(const std::filesystem::path& database, RecordId trial) const {
    if (GivenInputs own = ofTrial(database, trial); !own.empty())
        return own;
    const auto stored = openDatabase(database, IfMissing::ReadEmpty);
    const DataSets sets = heldBy(*stored, requireTrial(*stored, trial).workload);
    return sets.empty() ? GivenInputs() : sets.front();
}

} // namespace hone::gui
