#include "gui/state/run_request.h"

#include "db/database.h"
#include "engine/backend/host.h"
#include "engine/frontend/network.h"
#include "engine/frontend/size_lists.h"
#include "engine/ir/useful_work.h"
#include "engine/measure/task.h"
#include "engine/support/command.h"
#include "engine/support/error.h"
#include "engine/support/parse_whole.h"
#include "engine/support/units.h"
#include "engine/target/hardware.h"
#include "gui/text.h"

#include <QStringList>
#include <fmt/core.h>

#include <cmath>

namespace hone::gui {
namespace {

QString forShell(const QString& word) {
    return qt(shellWord(word.toStdString()));
}

} // namespace

QString withPrefix(double amount, const char* unit) {
    const QStringList prefixes{"", "k", "M", "G", "T"};
    qsizetype prefix = 0;
    for (; amount >= 1000 && prefix + 1 < prefixes.size(); ++prefix)
        amount /= 1000;
    return qt(formatNumber(amount)) + ' ' + prefixes[prefix] + unit;
}

QString budgetText(const TuneOptions& options) {
    QStringList limits;
    if (options.seconds)
        limits << QString::number(*options.seconds, 'g', 9) + " s";
    if (options.trials)
        limits << trialCountText(*options.trials);
    return limits.isEmpty() ? "until a plateau" : limits.join(" or ");
}

QString commandLineOf(const RunRequest& request, const QString& source,
                      const std::vector<Parameter>& overrides,
                      const std::filesystem::path& database) {
    const TuneOptions& options = request.options;
    QStringList words{"hone", "tune", source.startsWith('-') ? "./" + source : source};
    for (const Parameter& given : overrides)
        words << qt(given.name + '=' + given.value);
    if (request.network && request.network->layout != NetworkOptions{}.layout)
        words << "--layout" << qt(nameOf(request.network->layout));
    if (options.seconds)
        words << "--time" << QString::number(*options.seconds, 'g', 9);
    if (options.trials)
        words << "--trials" << QString::number(*options.trials);
    if (options.policy != defaultPolicy)
        words << "--policy" << qt(options.policy);
    if (options.scheduler != defaultScheduler)
        words << "--scheduler" << qt(options.scheduler);
    if (options.seed != 0)
        words << "--seed" << QString::number(options.seed);
    const std::string& backend = request.spec ? request.spec->backend : request.target.backend;
    if (backend != hostBackend)
        words << "--target" << qt(request.spec ? backend : targetArgument(request.target));
    if (const int threads = request.spec ? request.spec->threads : request.target.threads;
        hardwareOf(backend).hasThreads && threads != (request.spec ? 0 : availableCores()))
        words << "--threads" << QString::number(threads);
    if (request.spec ? request.spec->cold : request.target.cold)
        words << "--cold";
    for (const std::string& input : request.inputs)
        words << "--input" << qt(input);
    for (const std::string& worker : request.workers)
        words << "--worker" << qt(worker);
    if (database != defaultDatabasePath())
        words << "--db" << qt(database);
    std::ranges::transform(words, words.begin(), forShell);
    return words.join(' ');
}

std::vector<int> threadCountsOf(const QString& list, int most) {
    if (list.trimmed().isEmpty())
        return {0};
    std::vector<int> counts;
    for (const std::string& item : listedValues({"Threads", list.toStdString()}, mostStudyRuns)) {
        const int count = parseWhole<int>(item).value_or(0);
        if (count < 1 || count > most)
            throw Error(
                fmt::format("threads go from 1 to {}, and '{}' is not among them", most, item));
        if (std::ranges::count(counts, count) == 0)
            counts.push_back(count);
    }
    return counts;
}

std::vector<Workload> workloadsAt(const std::string& text, const std::string& file,
                                  const std::vector<Parameter>& lists) {
    const auto load = [&](const std::vector<Parameter>& sizes) {
        return parseWorkload(text, file, sizes);
    };
    const auto combinations = sizeCombinations(lists, mostStudyRuns, load);
    std::vector<Workload> workloads;
    for (const std::vector<Parameter>& sizes : combinations) {
        try {
            Workload workload = load(sizes);
            checkFitsInMemory(workload.program);
            if (std::ranges::count(workloads, workload.parameters, &Workload::parameters) == 0)
                workloads.push_back(std::move(workload));
        } catch (const Error& fault) {
            if (combinations.size() == 1)
                throw;
            throw Error(describe(Workload{.name = "at", .parameters = sizes}) + ": " +
                            fault.cause(),
                        fault.hint());
        }
    }
    return workloads;
}

QString studyTimeText(std::size_t runs, const TuneOptions& options, const RunProgress& spent) {
    if (options.trials && !options.seconds)
        return trialCountText(*options.trials * static_cast<Int>(runs) -
                              std::min(*options.trials, spent.trials));
    const double each = options.seconds.value_or(defaultTuneSeconds);
    const double seconds = static_cast<double>(runs) * each - std::min(each, spent.seconds);
    return (options.seconds && !options.trials ? "about " : "at most ") + roughDuration(seconds);
}

QString roughDuration(double seconds) {
    if (seconds < 100)
        return QString("%1 s").arg(std::ceil(seconds), 0, 'f', 0);
    return seconds < 6000 ? QString("%1 min").arg(seconds / 60, 0, 'f', 0)
                          : QString("%1 h").arg(seconds / 3600, 0, 'f', 1);
}

QString workText(const Workload& workload) {
    const double flops = flopCount(workload.program);
    return (flops > 0 ? withPrefix(flops, "FLOP") + " on " : QString()) +
           withPrefix(externalBytes(workload.program), "B") + " in one call";
}

} // namespace hone::gui
