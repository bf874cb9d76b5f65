#include "gui/panes/save_report.h"

#include "engine/library/page/page.h"
#include "engine/search/session.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/look.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

#include <QFileDialog>

namespace hone::gui {

void saveReport(Workbench& workbench, QWidget* parent) {
    const RunDetails* run = workbench.run();
    if (!run)
        return;
    const NetworkSearch* shown = workbench.network();
    const auto write = [id = run->run.id, data = &workbench.timingJobs().queue().data()](
                           Session& session, const std::stop_token& stop, const std::string& file) {
        page::writePage(file, session.database(), [&] {
            const auto database = openDatabase(session.database(), IfMissing::ReadEmpty);
            const auto profiler = [&](RecordId trial) {
                return session.profile(trial, stop, data->ofTrial(session.database(), trial));
            };
            std::string text = page::runPage(*database, id, profiler);
            if (stop.stop_requested())
                throw Error("the report was stopped, and not written");
            return text;
        });
    };
    auto* dialog =
        named(new QFileDialog(parent, "Save report", {}, "Web pages (*.html)"), "reportDialog");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("html");
    dialog->selectFile(qt(shown ? shown->name : run->workload.name).replace('/', '_') + ".html");
    QObject::connect(dialog, &QFileDialog::fileSelected, &workbench,
                     [&workbench, write](const QString& file) {
                         workbench.timingJobs().experiment(
                             "Writing the report", &workbench,
                             [write, file](Session& session, const std::stop_token& stop) {
                                 write(session, stop, file.toStdString());
                                 return "Saved the report as " + file;
                             },
                             [&workbench](const QString& message) { workbench.inform(message); });
                     });
    dialog->open();
}

} // namespace hone::gui
