#include "gui/panes/export_dialog.h"

#include "db/error.h"
#include "engine/export/network_bundle.h"
#include "engine/search/session.h"
#include "engine/target/target_json.h"
#include "gui/models/lab.h"
#include "gui/models/text.h"
#include "gui/models/trial_facts.h"
#include "gui/panes/banner.h"

#include <QCheckBox>
#include <QClipboard>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace hone::gui {
namespace {

QLineEdit* exportField(const QString& name, const QString& text = {}) {
    auto* field = new QLineEdit(text);
    field->setObjectName(name);
    field->setAccessibleName(name);
    return field;
}

QWidget* fieldForOption(const RuntimeOption& option) {
    if (option.type == OptionType::Bool) {
        auto* box = new QCheckBox;
        box->setObjectName(qt(option.name));
        box->setChecked(option.defaultValue && std::get<bool>(*option.defaultValue));
        return box;
    }
    QLineEdit* field = exportField(qt(option.name));
    field->setPlaceholderText(
        qt(nameOf(option.type) + ", " +
           (option.defaultValue ? toText(*option.defaultValue) + " by default" : "optional")));
    return field;
}

/// No shell stands between the field and the file system to expand a tilde.
std::string exportFolderFrom(const QString& text) {
    if (text.isEmpty())
        throw Error("name a folder to export to");
    return (text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

std::optional<double> toleranceFrom(const QString& text) {
    bool isNumber = false;
    const double tolerance = text.toDouble(&isNumber);
    if (text.isEmpty())
        return std::nullopt;
    if (!isNumber)
        throw Error("the tolerance must be a number, such as 1e-4");
    checkTolerance(tolerance);
    return tolerance;
}

QString exportTrial(RecordId id, ExportRequest request, const std::filesystem::path& database,
                    Session& session, const std::stop_token& cancelled) {
    const Trial trial = loadTrial(*openDatabase(database, IfMissing::ReadEmpty), id);
    session.checkForExport(trial, request.tolerance);
    if (cancelled.stop_requested())
        throw Error("the export was cancelled");
    request.workload = trial.workload;
    request.target = trial.target;
    request.trace = trial.trace;
    request.seconds = reportedSeconds(trial.record).value_or(0);
    exportBundle(request);
    return QString("trial %1").arg(id);
}

QString exportSearch(const NetworkSearch& search, Untuned untuned, ExportRequest settings,
                     const std::filesystem::path& database, Session& session,
                     const std::stop_token& cancelled) {
    if (search.missingTasks > 0)
        throw Error("some of the network's tasks are not in this database",
                    "open its model, and tune it again");
    const auto stored = openDatabase(database, IfMissing::Refuse);
    settings.target = targetFromJson(stored->target(search.target).json);
    const NetworkExport done = exportNetwork(loadNetwork(*stored, search).network, settings,
                                             untuned, database, session, cancelled);
    return QString("%1 of the %2 tasks of ").arg(done.kernels).arg(search.tasks.size()) +
           qt(search.name);
}

} // namespace

ExportDialog::ExportDialog(Workbench& workbench, QWidget* parent)
    : QDialog(parent), m_workbench(workbench), m_workload(workbench.run()->workload),
      m_heading(headingLabel(1.2)), m_trial(new QComboBox), m_name(exportField("name")),
      m_folder(exportField("folder")), m_compiler(exportField("compiler", "cc")),
      m_tolerance(exportField("tolerance")), m_runtime(new QComboBox), m_form(new QFormLayout),
      m_usage(new QPlainTextEdit), m_banner(new Banner), m_cancel(new QPushButton("Cancel")),
      m_export(new QPushButton) {
    m_trial->setObjectName("exported");
    m_name->setToolTip("The prefix of the files and functions");
    m_tolerance->setPlaceholderText(
        "By default that of the output's type; a tighter one is checked first");
    offerNetwork();
    offerTrials();
    for (const RuntimeKind& kind : builtinRuntimes().kinds())
        m_runtime->addItem(qt(kind.name + ": " + kind.summary), qt(kind.name));
    m_runtime->setCurrentIndex(
        m_runtime->findData(qt(runtimeNameFor(workbench.run()->machine.value_or(Target{})))));
    m_usage->setObjectName("usage");
    m_usage->setAccessibleName("How to call the kernel");
    m_usage->setReadOnly(true);
    m_usage->setFont(codeFont());
    m_usage->setLineWrapMode(QPlainTextEdit::NoWrap);

    auto* copy = new QPushButton(iconOf(Glyph::Copy), "&Copy the code");
    for (QPushButton* button : {copy, m_cancel})
        button->setAutoDefault(false);
    m_export->setObjectName("confirmExport");
    m_export->setDefault(true);
    makePrimary(m_export);
    auto* buttons = new QHBoxLayout;
    buttons->addWidget(copy);
    buttons->addStretch();
    buttons->addWidget(m_cancel);
    buttons->addWidget(m_export);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(18, 16, 18, 16);
    layout->setSpacing(10);
    layout->addWidget(m_heading);
    layout->addLayout(m_form);
    layout->addWidget(headingLabel(1, "Calling it"));
    layout->addWidget(m_usage, 1);
    layout->addWidget(m_banner);
    layout->addLayout(buttons);
    m_form->setVerticalSpacing(5);
    m_form->addRow(m_network ? "&What" : "&Trial", m_trial);
    m_form->addRow("&Name", m_name);
    m_form->addRow("Folder", folderRow());
    m_form->addRow("C co&mpiler", m_compiler);
    m_form->addRow("To&lerance", m_tolerance);
    m_form->addRow("&Runtime", m_runtime);
    m_fixedRows = m_form->rowCount();
    showOptions();
    showSubject();
    setWorking(false);
    resize(88 * fontMetrics().horizontalAdvance('0'), sizeHint().height());

    connect(m_runtime, &QComboBox::currentIndexChanged, this, &ExportDialog::showOptions);
    connect(m_trial, &QComboBox::currentIndexChanged, this, &ExportDialog::showSubject);
    connect(m_name, &QLineEdit::textChanged, this, &ExportDialog::showUsage);
    connect(copy, &QPushButton::clicked, this,
            [this] { QGuiApplication::clipboard()->setText(m_usage->toPlainText()); });
    connect(m_export, &QPushButton::clicked, this, &ExportDialog::accept);
    connect(m_cancel, &QPushButton::clicked, this, &ExportDialog::reject);
}

void ExportDialog::offerNetwork() {
    if (!m_workbench.network())
        return;
    m_network = *m_workbench.network();
    const auto offer = [this](const QString& label, Untuned untuned) {
        m_trial->addItem(label, -static_cast<qint64>(untuned));
    };
    const auto untuned = std::ranges::count_if(
        m_network->tasks, [](const NetworkSearch::Task& task) { return !task.bestSeconds; });
    if (untuned == 0)
        return offer("The network: the best kernel of each task", Untuned::Refuse);
    const QString tasks =
        QString("%1 untuned %2").arg(untuned).arg(untuned == 1 ? "task" : "tasks");
    offer("The network, with the formula's schedule for " + tasks, Untuned::Formula);
    if (untuned < countOf(m_network->tasks))
        offer("The network, without " + tasks, Untuned::Omit);
}

bool ExportDialog::exportsNetwork() const {
    return m_network && m_trial->currentData().toLongLong() <= 0;
}

void ExportDialog::showSubject() {
    const bool whole = exportsNetwork();
    setWindowTitle(whole ? "Export a network" : "Export a kernel");
    m_heading->setText(
        qt(whole ? m_network->name + " (" + m_network->variant + ')' : describe(m_workload)));
    const QString name = qt(whole ? m_network->name : m_workload.name)
                             .replace(QRegularExpression("\\W|^(?=\\d)"), "_");
    if (!m_name->isModified())
        m_name->setText(name);
    if (!m_folder->isModified())
        m_folder->setText(QDir::current().filePath(name + (whole ? "_kernels" : "_kernel")));
    showUsage();
}

void ExportDialog::offerTrials() {
    const auto offer = [this](const QString& label, const TuningRecord& trial) {
        const std::optional<double> seconds = reportedSeconds(trial);
        if (seconds && m_trial->findData(qint64{trial.id}) < 0)
            m_trial->addItem(
                QString("%1: trial %2, %3").arg(label).arg(trial.id).arg(timeText(*seconds)),
                qint64{trial.id});
    };
    if (const std::optional<TuningRecord>& best = m_workbench.run()->bestEver)
        offer("The best of all runs", *best);
    if (const auto current = m_workbench.currentTrial();
        current && current->workload.id == m_workload.id)
        offer("In the inspector", current->record);
}

QLayout* ExportDialog::folderRow() {
    auto* browse = new QPushButton("&Browse…");
    browse->setAutoDefault(false);
    connect(browse, &QPushButton::clicked, this, [this] {
        const QString chosen =
            QFileDialog::getExistingDirectory(this, "Export to", m_folder->text());
        if (!chosen.isEmpty()) {
            m_folder->setText(chosen);
            m_folder->setModified(true);
        }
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
    QWidget* previous = m_runtime;
    for (const RuntimeOption& option :
         builtinRuntimes().kinds()[m_runtime->currentIndex()].options) {
        m_options << fieldForOption(option);
        m_form->addRow(qt(option.name), m_options.back());
        QLabel* summary = colouredLabel(&Colours::muted, qt(option.summary));
        summary->setWordWrap(false);
        m_form->addRow(QString(), summary);
        setTabOrder(std::exchange(previous, m_options.back()), m_options.back());
    }
}

void ExportDialog::showUsage() {
    const QString name = m_name->text().trimmed();
    const NetworkSearch::Task* task = nullptr;
    if (exportsNetwork())
        task = &*std::ranges::find(m_network->tasks, m_workload.id,
                                   [](const auto& own) { return own.run.run.workload; });
    m_usage->setPlainText(
        task ? usageSnippet(m_workload, name + '_' + qt(task->name), name) +
                   "\n/* Likewise each other task; manifest.json maps nodes to them. */"
             : usageSnippet(m_workload, name, name));
}

std::vector<std::string> ExportDialog::optionAssignments() const {
    std::vector<std::string> assignments;
    for (const QWidget* field : m_options) {
        const QVariant checked = field->property("checked");
        const QString value =
            (checked.isValid() ? checked : field->property("text")).toString().trimmed();
        if (!value.isEmpty())
            assignments.push_back(QString(field->objectName() + '=' + value).toStdString());
    }
    return assignments;
}

void ExportDialog::setWorking(bool working) {
    m_export->setEnabled(!working);
    m_export->setText(working ? "Exporting…" : "&Export");
}

void ExportDialog::accept() {
    if (!m_export->isEnabled())
        return;
    m_banner->hide();
    setWorking(true);
    const auto work =
        [database = m_workbench.path(), id = m_trial->currentData().toLongLong(),
         network = exportsNetwork() ? m_network : std::nullopt,
         name = m_name->text().trimmed().toStdString(), folder = m_folder->text(),
         compiler = m_compiler->text().toStdString(), toleranceText = m_tolerance->text().trimmed(),
         runtimeName = m_runtime->currentData().toString().toStdString(),
         options = optionAssignments(),
         cancelled = m_cancelled.get_token()](Session& session, const std::stop_token&) {
            checkExportName(name);
            const ExportRequest settings{.tolerance = toleranceFrom(toleranceText),
                                         .name = name,
                                         .folder = exportFolderFrom(folder),
                                         .runtime = builtinRuntimes().parse(runtimeName, options),
                                         .compiler = compiler};
            const QString what = network ? exportSearch(*network, static_cast<Untuned>(-id),
                                                        settings, database, session, cancelled)
                                         : exportTrial(id, settings, database, session, cancelled);
            return QString("Exported %1 to %2. Include %3.h, and link lib%3.a or lib%3.so.")
                .arg(what, folder, qt(name));
        };
    const auto done = [this](const QString& summary) {
        emit exported(summary);
        QDialog::accept();
    };
    // As an experiment, because compiling beside a live search would spoil its timings.
    m_workbench.lab().experiment("Exporting", this, work, done, [this](const QString& message) {
        setWorking(false);
        m_banner->showError(message);
    });
}

void ExportDialog::reject() {
    m_cancelled.request_stop();
    QDialog::reject();
}

} // namespace hone::gui
