#include "engine/library/study.h"

#include "engine/ir/structure.h"
#include "engine/library/baselines.h"
#include "engine/library/best_trial.h"
#include "engine/library/queries.h"
#include "engine/library/run_options.h"
#include "engine/support/lists.h"
#include "engine/support/parse_whole.h"
#include "engine/target/hardware.h"
#include "engine/target/target_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace hone {
namespace {

/// Whether the text of `family`, with the sizes of `spelling`, is the workload with this hash. The
/// two texts may differ, as they do after a change to a default or a comment.
bool isOfFamily(WorkloadRecord family, const WorkloadRecord& spelling, const std::string& hash) {
    if (originOf(family).name != originOf(spelling).name ||
        !std::ranges::equal(family.parameters, spelling.parameters, {}, &ParameterRecord::name,
                            &ParameterRecord::name))
        return false;
    if (!can(Ability::Replay, family))
        return family.name == spelling.name;
    if (family.source == spelling.source || family.parameters.empty())
        return family.source == spelling.source || family.hash == hash;
    try {
        family.parameters = spelling.parameters;
        return structuralHash(workloadOf(family).program) == hash;
    } catch (const Error&) {
        return false;
    }
}

void nameMachineOf(StudyPoint& point) {
    point.machine = point.target.description;
    try {
        if (const Target target = targetFromJson(point.target.json);
            hardwareOf(target).hasThreads) {
            point.threads = target.threads;
            point.machine = fmt::format("{} ({}){}", target.model, nameOf(target.instructionSet),
                                        target.cold ? ", cold caches" : "");
        }
    } catch (const Error&) {
        // A target that this Hone cannot read still has its description.
    }
}

std::optional<StudyPoint> studyPointOf(Database& database, const TaskSummary& task,
                                       const Study& before) {
    const std::optional<TuningRecord> best = database.tuningRecord(task.bestTrial.value_or(0));
    const std::optional<MeasuredTime> time = best ? timeOf(*best) : std::nullopt;
    if (!time)
        return std::nullopt;
    const auto baseline = [&](Baseline kind) {
        const auto stored = storedBaseline(database, task.workload.id, task.target.id, kind);
        return stored ? std::optional(MeasuredTime{.seconds = stored->seconds,
                                                   .disturbed = stored->disturbed})
                      : std::nullopt;
    };
    const auto known = std::ranges::find(before.points, best->id, &StudyPoint::trial);
    StudyPoint point{.workload = task.workload,
                     .target = task.target,
                     .trials = task.trials,
                     .trial = best->id,
                     .run = best->run,
                     .time = *time,
                     .limit = known != before.points.end() && known->target == task.target
                                  ? known->limit
                                  : limitOf(database, *best),
                     .untuned = baseline(Baseline::Untuned),
                     .openBlas = baseline(Baseline::OpenBlas)};
    nameMachineOf(point);
    return point;
}

/// The parameters that an axis moves, by their places.
using MovingSizes = std::vector<std::size_t>;

/// The value that all of `moving` have, if they have one and it is a number.
std::optional<double> sharedSize(const WorkloadRecord& workload, const MovingSizes& moving) {
    const std::string& value = workload.parameters[moving.front()].value;
    const auto agrees = [&](std::size_t at) { return workload.parameters[at].value == value; };
    return std::ranges::all_of(moving, agrees) ? parseWhole<double>(value) : std::nullopt;
}

/// Each set of parameters that takes one workload to another by moving as one.
std::set<MovingSizes> movesAmong(const std::vector<StudyPoint>& points) {
    std::set<MovingSizes> moves;
    MovingSizes moving;
    for (auto one = points.begin(); one != points.end(); ++one) {
        for (const StudyPoint& other : std::span(points.begin(), one)) {
            moving.clear();
            for (std::size_t at = 0; at < other.workload.parameters.size(); ++at) {
                if (one->workload.parameters[at].value != other.workload.parameters[at].value)
                    moving.push_back(at);
            }
            if (!moving.empty() && !moves.contains(moving) && sharedSize(one->workload, moving) &&
                sharedSize(other.workload, moving))
                moves.insert(moving);
        }
    }
    return moves;
}

/// What the points of one curve have in common.
std::vector<std::string> heldAlong(const StudyAxis& axis, const MovingSizes& moving,
                                   const StudyPoint& point) {
    using Kind = StudyAxis::Kind;
    std::vector<std::string> held;
    for (std::size_t at = 0; at < point.workload.parameters.size(); ++at) {
        const auto& [name, value] = point.workload.parameters[at];
        if (axis.kind != Kind::Work && std::ranges::count(moving, at) == 0)
            held.push_back(fmt::format("{}={}", name, value));
    }
    if (axis.kind == Kind::Machine)
        return held;
    held.push_back(point.machine);
    held.push_back(axis.kind == Kind::Threads || point.threads == 0
                       ? ""
                       : fmt::format("{} thread{}", point.threads, point.threads == 1 ? "" : "s"));
    return held;
}

/// Gives `axis` its curves. `placeOf` gives a point's x, or nothing if it lies off the axis.
void traceCurves(StudyAxis& axis, const MovingSizes& moving, const std::vector<StudyPoint>& points,
                 const std::function<std::optional<double>(const StudyPoint&)>& placeOf) {
    std::vector<std::vector<std::string>> held;
    for (std::size_t point = 0; point < points.size(); ++point) {
        const std::optional<double> x = placeOf(points[point]);
        if (!x)
            continue;
        std::vector<std::string> own = heldAlong(axis, moving, points[point]);
        const std::size_t curve = std::ranges::find(held, own) - held.begin();
        if (curve == held.size()) {
            held.push_back(std::move(own));
            axis.curves.emplace_back();
        }
        axis.curves[curve].stops.push_back({*x, point});
    }
    for (std::size_t curve = 0; curve < held.size(); ++curve) {
        std::vector<StudyCurve::Stop>& stops = axis.curves[curve].stops;
        std::ranges::stable_sort(stops, {}, [&](const StudyCurve::Stop& stop) {
            return std::pair(stop.x, points[stop.point].time.seconds);
        });
        stops.erase(std::ranges::unique(stops, {}, &StudyCurve::Stop::x).begin(), stops.end());
        std::vector<std::string> words;
        for (std::size_t part = 0; part < held[curve].size(); ++part) {
            const std::string& word = held[curve][part];
            const auto differs = [&](const auto& other) { return other[part] != word; };
            if (!word.empty() && std::ranges::any_of(held, differs))
                words.push_back(word);
        }
        axis.curves[curve].label = fmt::to_string(fmt::join(words, ", "));
    }
}

std::size_t longestCurveOf(const StudyAxis& axis) {
    std::size_t longest = 0;
    for (const StudyCurve& curve : axis.curves)
        longest = std::max(longest, curve.stops.size());
    return longest;
}

std::vector<StudyAxis> axesAmong(const std::vector<StudyPoint>& points) {
    using Kind = StudyAxis::Kind;
    const auto positive = [](double x) { return x > 0 ? std::optional(x) : std::nullopt; };
    const WorkloadRecord& family = points.front().workload;
    std::vector<StudyAxis> axes;
    for (const MovingSizes& moving : movesAmong(points)) {
        const auto names =
            listOf(moving, [&](std::size_t at) { return family.parameters[at].name; });
        traceCurves(axes.emplace_back(StudyAxis{Kind::Size, fmt::to_string(fmt::join(names, "="))}),
                    moving, points,
                    [&](const StudyPoint& point) { return sharedSize(point.workload, moving); });
    }
    traceCurves(axes.emplace_back(StudyAxis{Kind::Threads, "Threads"}), {}, points,
                [&](const StudyPoint& point) { return positive(point.threads); });
    StudyAxis machines{Kind::Machine, "Machine"};
    traceCurves(machines, {}, points, [&](const StudyPoint& point) {
        if (machines.categories.empty() || machines.categories.back() != point.machine)
            machines.categories.push_back(point.machine);
        return static_cast<double>(machines.categories.size() - 1);
    });
    axes.push_back(std::move(machines));
    std::ranges::stable_sort(axes, std::greater(), longestCurveOf);
    // It holds every size, and so would always seem the most telling.
    const bool counted = family.flops > 0;
    traceCurves(axes.emplace_back(StudyAxis{Kind::Work, counted ? "Operations" : "Bytes"}), {},
                points, [&](const StudyPoint& point) {
                    return positive(counted ? point.workload.flops : point.workload.bytes);
                });
    std::erase_if(axes, [](const StudyAxis& axis) { return longestCurveOf(axis) < 2; });
    return axes;
}

} // namespace

std::optional<double> StudyPoint::ofLimit() const {
    return limit ? limit->shareAt(time.seconds) : std::nullopt;
}

Study studyOf(Database& database, const WorkloadRecord& family) {
    const std::vector<RunSummary> runs = database.runs();
    return studyOf(database, family, runs, tasksWithBests(database, runs));
}

Study studyOf(Database& database, const WorkloadRecord& family, std::span<const RunSummary> runs,
              std::span<const TaskSummary> tasks, const Study& before) {
    // A size may have been stored first under other names.
    std::map<RecordId, std::vector<WorkloadRecord>> spellings;
    std::set<std::pair<RecordId, RecordId>> running;
    for (const RunSummary& summary : runs) {
        if (std::optional<WorkloadRecord> spelling = runOptionsOf(summary.run).spelling)
            spellings[summary.run.workload].push_back(*std::move(spelling));
        if (summary.run.state == RunState::Running)
            running.emplace(summary.run.workload, summary.run.target);
    }
    Study study;
    for (const TaskSummary& task : tasks) {
        std::vector<WorkloadRecord>& known = spellings[task.workload.id];
        known.insert(known.begin(), task.workload);
        const auto own = std::ranges::find_if(known, [&](const WorkloadRecord& spelling) {
            return isOfFamily(family, spelling, task.workload.hash);
        });
        if (auto point = own == known.end() ? std::nullopt : studyPointOf(database, task, before)) {
            point->workload.name = family.name;
            point->workload.source = own->source;
            point->workload.parameters = own->parameters;
            point->running = running.contains({task.workload.id, task.target.id});
            study.points.push_back(*std::move(point));
        }
    }
    std::ranges::stable_sort(study.points, {}, [](const StudyPoint& point) {
        return std::tuple(point.machine, point.threads,
                          listOf(point.workload.parameters, [](const ParameterRecord& size) {
                              return parseWhole<double>(size.value);
                          }));
    });
    if (!study.points.empty())
        study.axes = axesAmong(study.points);
    return study;
}

std::string sizesOf(const WorkloadRecord& workload) {
    const std::string whole = describe(workload);
    return whole.substr(std::min(whole.size(), workload.name.size() + 1));
}

} // namespace hone
