#include "engine/search/transfer.h"

#include "db/error.h"
#include "engine/ir/structure.h"

#include "engine/search/point.h"
#include "engine/search/queries.h"
#include "engine/search/session/history.h"
#include "engine/target/target_json.h"

#include <algorithm>

namespace hone {
namespace {

constexpr std::size_t mostRelatives = 3;
/// Each relative offers the best of so many families among so many of its leading trials.
constexpr std::size_t familiesOffered = 2;
constexpr int leadersSearched = 24;
constexpr std::size_t warmingTrials = 240;

/// A stored workload of the same structure.
struct Relative {
    RecordId workload = 0;
    RecordId target = 0;
    Program program; ///< With the names of the workload being tuned, so that its knobs have them.
    double distance = 0;
};

Program withNamesOf(Program program, const Program& model) {
    for (int number = 0; number < program.size(); ++number) {
        Stage stage = program[number];
        stage.name = model[number].name;
        for (int axis = 0; axis < countOf(stage.axes); ++axis)
            stage.axes[axis].name = model[number].axes[axis].name;
        program.replace(number, std::move(stage));
    }
    return program;
}

/// Nearest first.
std::vector<Relative> relativesOf(Database& database, const Program& workload,
                                  const Target& target) {
    const std::string targetKey = identityOf(target);
    std::vector<Relative> relatives;
    for (const TaskSummary& task : database.tasks()) {
        if (!task.bestTrial || task.target.key != targetKey)
            continue;
        try {
            const Program stored = workloadOf(task.workload).program;
            const std::optional<double> distance = sizeDistance(stored, workload);
            if (distance && !structurallyEqual(stored, workload)) {
                relatives.push_back(
                    {task.workload.id, task.target.id, withNamesOf(stored, workload), *distance});
            }
        } catch (const Error&) {
            continue; // A workload that today's language refuses has nothing to pass on.
        }
    }
    std::ranges::stable_sort(relatives, {}, &Relative::distance);
    relatives.resize(std::min(relatives.size(), mostRelatives));
    return relatives;
}

History historyOf(Database& database, const Relative& relative, const Target& target) {
    return {database, {relative.program, target}, relative.workload, relative.target};
}

/// As the space would decide them today, which also gives a hand-written winner its knobs.
std::vector<Trace> winnersOf(Database& database, const Relative& relative, const Target& target) {
    const SearchSpace space = searchSpaceOf(relative.program, target);
    History history = historyOf(database, relative, target);
    std::vector<Trace> winners;
    std::set<std::string> families;
    for (const TuningRecord& trial :
         database.topK(relative.workload, relative.target, leadersSearched)) {
        const Point point(history.entriesOf(trial));
        if (!families.insert(point.family()).second)
            continue;
        if (std::optional<Trace> walked = walkTo(space, point))
            winners.push_back(*std::move(walked));
        if (winners.size() == familiesOffered)
            break;
    }
    return winners;
}

} // namespace

int suggestSimilarWinners(SearchPolicy& policy, Database& database, const Workload& workload,
                          const Target& target) {
    std::vector<std::vector<Trace>> offers;
    for (const Relative& relative : relativesOf(database, workload.program, target)) {
        if (std::vector<Trace> winners = winnersOf(database, relative, target); !winners.empty())
            offers.push_back(std::move(winners));
    }
    for (std::size_t place = 0; place < familiesOffered; ++place) {
        for (const std::vector<Trace>& winners : offers) {
            if (place < winners.size())
                policy.suggest(winners[place].entries());
        }
    }
    return countOf(offers);
}

void warmFromSimilar(CostModel& model, Database& database, const Workload& workload,
                     const Target& target, const Interruption& interruption) {
    const std::vector<Relative> relatives = relativesOf(database, workload.program, target);
    for (const Relative& relative : relatives) {
        std::vector<std::pair<double, RecordId>> byTime;
        for (const TuningRecord& trial :
             database.trialsOfTask(relative.workload, relative.target)) {
            if (const std::optional<double> seconds = reportedSeconds(trial))
                byTime.emplace_back(*seconds, trial.id);
        }
        std::ranges::sort(byTime);
        const std::size_t count = std::min(byTime.size(), warmingTrials / relatives.size());
        History history = historyOf(database, relative, target);
        for (std::size_t pick = 0; pick < count && !interruption.isDue(); ++pick) {
            // Each of the fastest, and ever fewer of the slower.
            const std::size_t skipped = (byTime.size() - count) * pick * pick / (count * count);
            const auto& [seconds, id] = byTime[pick + skipped];
            const std::optional<TuningRecord> trial = database.tuningRecord(id);
            if (const std::optional<Trace> trace =
                    trial ? history.replay(history.entriesOf(*trial)) : std::nullopt)
                model.learn(trace->result(), seconds, relative.workload);
        }
    }
}

} // namespace hone
