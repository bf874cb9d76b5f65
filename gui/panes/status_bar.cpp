#include "gui/panes/status_bar.h"

#include "gui/jobs/timing_jobs.h"
#include "gui/state/status.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

#include <QDir>

namespace hone::gui {

StatusBar::StatusBar(Workbench& workbench) : m_workbench(workbench) {
    setSizeGripEnabled(false);
    for (QLabel* label : {m_status, m_message, m_database})
        label->setContentsMargins(8, 1, 8, 1);
    m_message->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_message->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_progress->setAccessibleName("Share of the budget spent");
    m_progress->setTextVisible(false);
    m_progress->setFixedSize(160, 6);
    addWidget(m_status);
    addWidget(m_warning);
    addWidget(m_message, 1);
    addPermanentWidget(m_progress);
    addPermanentWidget(m_database);

    m_tick->setInterval(std::chrono::seconds(1));
    m_forget->setSingleShot(true);
    m_forget->setInterval(std::chrono::seconds(6));
    connect(m_tick, &QTimer::timeout, this, &StatusBar::showStatus);
    connect(m_forget, &QTimer::timeout, m_message, &QLabel::clear);
    connect(&workbench, &Workbench::informed, this, &StatusBar::mention);
    for (const auto signal :
         {&Workbench::runChanged, &Workbench::runUpdated, &Workbench::trialsUpdated})
        connect(&workbench, signal, this, &StatusBar::showStatus);
    connect(&workbench, &Workbench::trialsAppended, this, &StatusBar::showStatus);
    connect(&workbench.timingJobs(), &TimingJobs::activityChanged, this, &StatusBar::showStatus);
    showStatus();
}

void StatusBar::mention(const QString& message) {
    m_message->setText(message.section('\n', 0, 0));
    m_forget->start();
}

void StatusBar::showStatus() {
    const Status status = statusOf(m_workbench);
    m_status->setText(status.parts.join("  ·  "));
    m_warning->showWarning(status.warning);
    m_progress->setVisible(status.share.has_value());
    m_progress->setValue(qRound(100 * status.share.value_or(0)));
    m_database->setText(QDir(qt(m_workbench.path())).dirName());
    m_database->setToolTip(plainToolTip("The open database: " + qt(m_workbench.path())));
    if (status.busy != m_tick->isActive())
        status.busy ? m_tick->start() : m_tick->stop();
}

} // namespace hone::gui
