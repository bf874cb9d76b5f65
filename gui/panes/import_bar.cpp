#include "gui/panes/import_bar.h"

#include "engine/library/import/import.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/layouts.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QPlainTextEdit>

namespace hone::gui {
namespace {

constexpr int importBarSteps = 1000;

QString importOutcome(const QString& name, const ImportReport& report) {
    QString text =
        QString("%1 %2: %3 of %4, %5 new, %6 failed.")
            .arg(report.stopped ? "Cancelled the import of" : "Imported", name,
                 countText(report.records, "record"), countText(report.workloads, "workload"),
                 QString::number(report.added), QString::number(report.failed));
    if (report.addedSittings > 0)
        text += " Known trials gained " + countText(report.addedSittings, "sitting") + '.';
    if (report.stopped)
        text += " They are kept, and importing again adds the rest.";
    if (report.skippedCount > 0)
        text += " Skipped " + countText(report.skippedCount, "line") + '.';
    return text;
}

} // namespace

ImportBar::ImportBar(Workbench& workbench) : m_workbench(workbench) {
    m_progress->setTextVisible(false);
    m_progress->setFixedWidth(30 * fontMetrics().horizontalAdvance('0'));
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    setLayout(hbox({{m_text, 1}, m_progress, m_details, m_cancel, m_dismiss},
                   {.margins = {12, 5, 8, 5}}));
    connect(m_details, &QPushButton::clicked, this, &ImportBar::listSkippedLines);
    connect(m_cancel, &QPushButton::clicked, this,
            [this] { std::exchange(m_stop, {}).request_stop(); });
    connect(m_dismiss, &QPushButton::clicked, this, &QWidget::hide);
    connect(&m_background, &Background::failed, this, [this](const QString& message) {
        m_workbench.warn(message);
        showState();
    });
    hide();
}

ImportBar::~ImportBar() {
    m_stop.request_stop();
}

void ImportBar::add(const QString& path) {
    const QString name = QDir(QDir::cleanPath(path)).dirName();
    if (!isBusy()) {
        m_outcomes.clear();
        m_skipped.clear();
        showProgress(name, {});
    }
    const ImportControl control{[this, name](const ImportProgress& progress) {
                                    QMetaObject::invokeMethod(
                                        this, [=, this] { showProgress(name, progress); });
                                },
                                m_stop.get_token()};
    m_background.run([database = m_workbench.path(), source = path.toStdString(),
                      control] { return importRecords(database, source, control); },
                     [this, name, database = m_workbench.path()](const ImportReport& report) {
                         if (database == m_workbench.path()) {
                             m_workbench.refresh();
                             if (report.lastRun != 0)
                                 m_workbench.showRun(report.lastRun);
                         }
                         showOutcome(name, report);
                     });
    showState();
}

void ImportBar::showProgress(const QString& name, const ImportProgress& progress) {
    m_text->setText(QString("Importing %1: %2…").arg(name, countText(progress.records, "record")));
    m_progress->setRange(0, progress.share ? importBarSteps : 0);
    m_progress->setValue(qRound(progress.share.value_or(0) * importBarSteps));
}

void ImportBar::showOutcome(const QString& name, const ImportReport& report) {
    m_outcomes << importOutcome(name, report);
    m_workbench.inform(m_outcomes.back());
    for (const SkippedLine& line : report.skipped)
        m_skipped << QString("%1:%2: %3")
                         .arg(line.file.empty() ? name : QDir(qt(line.file)).dirName(),
                              QString::number(line.line), qt(line.reason));
    if (const qint64 unlisted = report.skippedCount - std::ssize(report.skipped); unlisted > 0)
        m_skipped << QString("%1: %2 more").arg(name, QString::number(unlisted));
    showState();
}

void ImportBar::showState() {
    constexpr int mostShown = 3;
    if (const qsizetype earlier = m_outcomes.size() - mostShown; !isBusy())
        m_text->setText(earlier > 0 ? m_outcomes.mid(earlier).join('\n') +
                                          QString("\nThe Log lists %1 more.").arg(earlier)
                                    : m_outcomes.join('\n'));
    m_progress->setVisible(isBusy());
    m_cancel->setVisible(isBusy());
    m_details->setVisible(!isBusy() && !m_skipped.empty());
    m_dismiss->setVisible(!isBusy());
    setVisible(isBusy() || !m_outcomes.empty());
}

void ImportBar::listSkippedLines() {
    auto* dialog = new QDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Skipped lines");
    auto* list = named(new QPlainTextEdit(m_skipped.join('\n')), "skippedList", "Skipped lines");
    list->setReadOnly(true);
    list->setFont(codeFont());
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    dialog->setLayout(vbox({list, buttons}, styleGaps));
    dialog->resize(100 * fontMetrics().horizontalAdvance('0'), 20 * fontMetrics().height());
    dialog->open();
}

} // namespace hone::gui
