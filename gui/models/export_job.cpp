#include "gui/models/export_job.h"

#include "engine/backend/cpu/cross.h"
#include "engine/export/kernel_choice.h"
#include "engine/search/session.h"
#include "gui/models/text.h"

#include <QDir>

namespace hone::gui {
namespace {

/// No shell stands between the field and the file system to expand a tilde.
std::string exportPathFrom(const QString& text, const char* ifEmpty) {
    if (text.isEmpty())
        throw Error(ifEmpty);
    return (text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

std::optional<double> exportToleranceFrom(const QString& text) {
    bool isNumber = false;
    const double tolerance = text.toDouble(&isNumber);
    if (text.isEmpty())
        return std::nullopt;
    if (!isNumber)
        throw Error("the tolerance must be a number, such as 1e-4");
    checkTolerance(tolerance);
    return tolerance;
}

ExportRequest settingsOfExport(const ExportJob& job) {
    ExportRequest settings{.target = job.target(),
                           .cross = !job.triple.isEmpty(),
                           .tolerance = exportToleranceFrom(job.tolerance),
                           .name = job.name.toStdString(),
                           .folder = exportPathFrom(job.folder, "name a folder to export to"),
                           .runtime = builtinRuntimes().parse(job.runtime, job.options),
                           .extras = job.extras,
                           .stop = job.cancelled};
    if (!job.compiler.isEmpty())
        settings.compiler = job.compiler.toStdString();
    checkExportName(settings.name);
    return settings;
}

struct Exported {
    QString what;
    QString label; ///< If it was not timed.
};

Exported exportOneKernel(const ExportJob& job, ExportRequest request, Database& database,
                         Session& session) {
    request.workload = workloadOf(job.workload);
    std::optional<RecordId> trial;
    if (job.subject.source == ExportJob::Source::Schedule) {
        request = withSchedule(
            request, readScheduleFile(exportPathFrom(job.schedule, "name a schedule file")),
            session);
    } else {
        trial = job.subject.source == ExportJob::Source::Trial
                    ? job.subject.trial
                    : trialToExport(database, request.workload, request);
        request = trial ? withTrial(request, loadTrial(database, *trial), session)
                        : withFormula(request, {}, session);
    }
    exportBundle(request);
    return {request.untimed ? qt(request.workload.name + " for " + describe(request.target) + ',')
                            : QString("trial %1").arg(*trial),
            qt(untimedLabel(request))};
}

Exported exportWholeNetwork(const ExportJob& job, const ExportRequest& settings, Database& stored,
                            const std::filesystem::path& database, Session& session) {
    const NetworkSearch& search = job.network.value();
    if (search.missingTasks > 0)
        throw Error("some of the network's tasks are not in this database",
                    "open its model, and tune it again");
    NetworkSchedules schedules;
    if (job.subject.source == ExportJob::Source::Schedule)
        schedules =
            readNetworkSchedules(exportPathFrom(job.schedule, "name a manifest"), settings.name);
    const NetworkExport done = exportNetwork(loadNetwork(stored, search).network, settings,
                                             job.subject.untuned, database, session, schedules);
    return {QString("%1 of the %2 tasks of ").arg(done.kernels).arg(search.tasks.size()) +
                qt(search.name),
            done.estimatedSeconds ? "" : "Not timed on this target."};
}

} // namespace

Target ExportJob::target() const {
    if (triple.isEmpty())
        return machine;
    Target other = crossTarget(triple.toStdString(), cpu.toStdString());
    other.threads = threads;
    return other;
}

QString ExportJob::run(const std::filesystem::path& database, Session& session) const {
    const ExportRequest settings = settingsOfExport(*this);
    const auto stored = openDatabase(database, IfMissing::ReadEmpty);
    const auto [what, label] = subject.ofNetwork
                                   ? exportWholeNetwork(*this, settings, *stored, database, session)
                                   : exportOneKernel(*this, settings, *stored, session);
    return QString("Exported %1 to %2. Include %3.h, and link lib%3.a%4. %5")
        .arg(what, folder, name,
             isFreestanding(settings.runtime) ? QString() : " or lib" + name + ".so", label)
        .trimmed();
}

} // namespace hone::gui
