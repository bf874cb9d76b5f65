#include "gui/panes/export_dialog.h"

#include "engine/export/bundle.h"
#include "gui/look.h"
#include "gui/models/library.h"
#include "gui/models/text.h"
#include "gui/models/tuner.h"
#include "gui/panes/banner.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace hone::gui {
namespace {

QLineEdit* namedField(const QString& name, const QString& text) {
    auto* field = new QLineEdit(text);
    field->setObjectName(name);
    field->setAccessibleName(name);
    return field;
}

QString suggestedName(const Library& library) {
    return qt(library.currentRun()->workload.name).replace(QRegularExpression("\\W|^(?=\\d)"), "_");
}

/// No shell stands between the field and the file system to expand a tilde.
std::string folderFrom(const QString& text) {
    return (text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

} // namespace

ExportDialog::ExportDialog(Library& library, WorkerOptions workers, QWidget* parent)
    : QDialog(parent), m_database(library.path()), m_workers(std::move(workers)),
      m_trial(new QComboBox), m_name(namedField("name", suggestedName(library))),
      m_folder(namedField("folder", QDir::current().filePath(m_name->text() + "_kernel"))),
      m_compiler(namedField("compiler", "cc")), m_runtime(new QComboBox), m_form(new QFormLayout),
      m_banner(new Banner),
      m_buttons(new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel)) {
    setWindowTitle("Export a kernel");
    setMinimumWidth(80 * fontMetrics().horizontalAdvance('0'));
    offerTrials(library);
    for (const RuntimeKind& kind : builtinRuntimes().kinds())
        m_runtime->addItem(qt(kind.name + ": " + kind.summary), qt(kind.name));
    m_name->setToolTip("The prefix of the files, and of NAME_create, NAME_run and NAME_destroy");

    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(16, 16, 16, 16);
    layout->setSpacing(10);
    layout->addWidget(headingLabel(1.25, qt(describe(library.currentRun()->workload))));
    layout->addLayout(m_form);
    layout->addWidget(m_banner);
    layout->addStretch();
    layout->addWidget(m_buttons);
    m_form->addRow("&Trial", m_trial);
    m_form->addRow("&Name", m_name);
    m_form->addRow("Folder", folderRow());
    m_form->addRow("C co&mpiler", m_compiler);
    m_form->addRow("&Runtime", m_runtime);
    m_fixedRows = m_form->rowCount();
    showOptions();
    for (QAbstractButton* button : m_buttons->buttons())
        button->setIcon({});
    setWorking(false);
    fitHeight();

    connect(m_runtime, &QComboBox::currentIndexChanged, this, &ExportDialog::showOptions);
    connect(m_buttons, &QDialogButtonBox::accepted, this, &ExportDialog::accept);
    connect(m_buttons, &QDialogButtonBox::rejected, this, &ExportDialog::reject);
    connect(&m_export, &Background::failed, this, [this](const QString& message) {
        setWorking(false);
        m_banner->showError(message);
        fitHeight();
    });
}

void ExportDialog::offerTrials(Library& library) {
    const auto offer = [this](const QString& label, const TuningRecord& trial) {
        if (const std::optional<double> seconds = reportedSeconds(trial))
            m_trial->addItem(
                QString("%1: trial %2, %3").arg(label).arg(trial.id).arg(timeText(*seconds)),
                qint64{trial.id});
    };
    const TuningRecord& best = library.currentRun()->bestEver.value();
    offer("The best", best);
    if (const TuningRecord* inspected = library.inspectedTrial();
        inspected && inspected->id != best.id)
        offer("In the inspector", *inspected);
}

QLayout* ExportDialog::folderRow() {
    auto* browse = new QPushButton("&Browse…");
    browse->setAutoDefault(false);
    connect(browse, &QPushButton::clicked, this, [this] {
        const QString chosen =
            QFileDialog::getExistingDirectory(this, "Export to", m_folder->text());
        if (!chosen.isEmpty())
            m_folder->setText(chosen);
    });
    auto* row = new QHBoxLayout;
    row->addWidget(m_folder);
    row->addWidget(browse);
    return row;
}

void ExportDialog::showOptions() {
    while (m_form->rowCount() > m_fixedRows)
        m_form->removeRow(m_fixedRows);
    m_options.clear();
    const RuntimeKind& kind = builtinRuntimes().kinds()[m_runtime->currentIndex()];
    for (const RuntimeOption& option : kind.options) {
        QLineEdit* field = namedField(qt(option.name), {});
        const std::string usual =
            option.defaultValue ? toText(*option.defaultValue) + " by default" : "optional";
        field->setPlaceholderText(qt(nameOf(option.type) + ", " + usual));
        m_form->addRow(qt(option.name), field);
        QLabel* summary = colouredLabel(mutedColour(), qt(option.summary));
        summary->setWordWrap(false);
        m_form->addRow(QString(), summary);
        m_options << field;
    }
}

std::vector<std::string> ExportDialog::optionAssignments() const {
    std::vector<std::string> assignments;
    for (const QLineEdit* field : m_options)
        if (const QString value = field->text().trimmed(); !value.isEmpty())
            assignments.push_back(QString(field->objectName() + '=' + value).toStdString());
    return assignments;
}

void ExportDialog::fitHeight() {
    resize(width(), layout()->totalHeightForWidth(width()));
}

void ExportDialog::setWorking(bool working) {
    m_buttons->setEnabled(!working);
    m_buttons->button(QDialogButtonBox::Ok)->setText(working ? "Exporting…" : "Export");
}

void ExportDialog::accept() {
    if (m_export.isBusy())
        return;
    m_banner->hide();
    setWorking(true);
    const auto work = [this, id = m_trial->currentData().toLongLong(),
                       name = m_name->text().trimmed().toStdString(),
                       folder = folderFrom(m_folder->text()),
                       compiler = m_compiler->text().toStdString(),
                       runtimeName = m_runtime->currentData().toString().toStdString(),
                       options = optionAssignments()] {
        checkExportName(name);
        const Runtime runtime = builtinRuntimes().parse(runtimeName, options);
        const Trial trial = loadTrial(*openDatabase(m_database, IfMissing::ReadEmpty), id);
        makeSession(m_database, m_workers).checkForExport(trial);
        exportBundle({.workload = trial.workload,
                      .target = trial.target,
                      .trace = trial.trace,
                      .seconds = reportedSeconds(trial.record).value_or(0),
                      .name = name,
                      .folder = folder,
                      .runtime = runtime,
                      .compiler = compiler});
        return QString("Exported trial %1 to %2. Include %3.h, and link lib%3.a or lib%3.so.")
            .arg(QString::number(id), qt(folder), qt(name));
    };
    m_export.run(work, [this](const QString& summary) {
        emit exported(summary);
        QDialog::accept();
    });
}

void ExportDialog::reject() {
    if (!m_export.isBusy())
        QDialog::reject();
}

} // namespace hone::gui
