#include "gui/panes/bars.h"

#include "engine/library/import/tvm_workloads.h"
#include "gui/look.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/layouts.h"

#include <QAction>
#include <QPainter>

namespace hone::gui {
namespace {

class ImportedNotice final : public QWidget {
public:
    ImportedNotice(Workbench& workbench, QAction* retune,
                   std::function<void(const Retuning&)> proposed)
        : m_workbench(workbench), m_retune(retune), m_proposed(std::move(proposed)) {
        setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
        setLayout(hbox({{m_text, 1}, buttonFor(retune)}, {.margins = {12, 4, 8, 4}}));
        connect(retune, &QAction::triggered, this, &ImportedNotice::propose);
        connect(&workbench, &Workbench::runChanged, this, &ImportedNotice::followRun);
        followRun();
    }

private:
    void followRun() {
        const RunDetails* shown = m_workbench.run();
        const bool imported = shown && can(Ability::Retune, shown->workload);
        enableUnless(m_retune, imported ? "" : "Only a run imported from TVM needs this.");
        setVisible(imported);
        if (imported)
            m_text->setText(QString("Timed by %1, on its own target. Hone cannot build these "
                                    "schedules, so they cannot be edited, timed again or exported.")
                                .arg(qt(originOf(shown->workload).title)));
    }

    void propose() {
        RunSummary run{.run = m_workbench.run()->run};
        if (const TrialEntry* best = m_workbench.trials().best())
            run.bestTrial = best->id;
        m_workbench.read(
            this, [run](Database& database) { return retuningOf(database, run); }, m_proposed);
    }

    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter(this).fillRect(rect(), faded(colours().accent, 0.1F));
    }

    Workbench& m_workbench;
    QAction* m_retune;
    std::function<void(const Retuning&)> m_proposed;
    QLabel* m_text = named(plainLabel(), "importedNotice");
};

} // namespace

QWidget* makeImportedNotice(Workbench& workbench, QAction* retune,
                            std::function<void(const Retuning&)> proposed) {
    return new ImportedNotice(workbench, retune, std::move(proposed));
}

} // namespace hone::gui
