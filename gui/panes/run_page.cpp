#include "gui/panes/run_page.h"

#include "gui/look.h"
#include "gui/models/library.h"
#include "gui/models/text.h"
#include "gui/plots/progress_plot.h"

#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace hone::gui {
namespace {

QWidget* welcomePage() {
    auto* icon = new QLabel;
    icon->setPixmap(applicationIcon().pixmap(64));
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setSpacing(12);
    layout->addStretch();
    for (QLabel* label :
         {icon, headingLabel(1.7, "Find the fastest kernel for this machine"),
          colouredLabel(mutedColour(),
                        "Choose a workload and its sizes under New run, then press Start.\n"
                        "Hone builds, checks and times schedules, and each one appears here.\n"
                        "Export then writes the best as a C library.")}) {
        label->setAlignment(Qt::AlignCenter);
        layout->addWidget(label);
    }
    layout->addStretch();
    return page;
}

} // namespace

RunPage::RunPage(Library& library, QAction* exportKernel)
    : m_library(library), m_workload(headingLabel(1.25)), m_target(colouredLabel(mutedColour())),
      m_figure(headingLabel(2.4)), m_certainty(plainLabel()),
      m_remark(colouredLabel(mutedColour())) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins(0, 0, 0, 4);
    layout->setSpacing(0);
    layout->addLayout(headline(exportKernel));
    layout->addWidget(new ProgressPlot(library), 1);
    addWidget(welcomePage());
    addWidget(page);
    connect(&library, &Library::runChanged, this, &RunPage::showRun);
}

QLayout* RunPage::headline(QAction* exportKernel) {
    m_figure->setWordWrap(false);
    m_certainty->setObjectName("certainty");
    m_certainty->setAlignment(Qt::AlignBottom);
    m_remark->setAlignment(Qt::AlignTop);
    auto* grid = new QGridLayout;
    grid->setContentsMargins(16, 12, 16, 0);
    grid->setHorizontalSpacing(16);
    grid->setVerticalSpacing(2);
    grid->addWidget(m_workload, 0, 0, 1, 2);
    grid->addWidget(m_target, 1, 0, 1, 2);
    grid->addWidget(buttonFor(exportKernel), 0, 2, 2, 1, Qt::AlignTop);
    grid->setRowMinimumHeight(2, 6);
    grid->addWidget(m_figure, 3, 0, 2, 1);
    grid->addWidget(m_certainty, 3, 1, 1, 2);
    grid->addWidget(m_remark, 4, 1, 1, 2);
    grid->setColumnStretch(1, 1);
    return grid;
}

void RunPage::showRun() {
    const std::optional<RunDetails>& details = m_library.currentRun();
    setCurrentIndex(details ? 1 : 0);
    if (!details)
        return;
    const Verdict verdict = verdictOn(*details, m_library.trials().best());
    m_workload->setText(qt(describe(details->workload)));
    m_target->setText(qt(details->target.description));
    m_figure->setText(verdict.figure);
    m_certainty->setText(verdict.certainty);
    m_remark->setText(verdict.remark);
}

} // namespace hone::gui
