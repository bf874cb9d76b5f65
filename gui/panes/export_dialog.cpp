#include "gui/panes/export_dialog.h"

#include "engine/backend/cpu/cross.h"
#include "engine/export/bindings.h"
#include "engine/export/earlier_export.h"
#include "engine/library/network_inputs.h"
#include "engine/space/space.h"
#include "engine/support/error.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/panes/conditions_box.h"
#include "gui/state/saved_workers.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/question.h"

#include <QCheckBox>
#include <QFileDialog>
#include <QRegularExpression>
#include <QScreen>

namespace hone::gui {
namespace {

using ExportSource = ExportJob::Source;

constexpr const char* bestOfAllRuns = "The best of all runs";

QString offerLabel(const QString& label, const std::optional<TuningRecord>& trial) {
    return trial ? QString("%1: trial %2, %3")
                       .arg(label)
                       .arg(trial->id)
                       .arg(timeText(reportedSeconds(*trial).value()))
                 : label;
}

QWidget* fieldForOption(const RuntimeOption& option) {
    if (option.type == OptionType::Bool) {
        auto* box = named(new QCheckBox, qt(option.name));
        box->setChecked(option.defaultValue && std::get<bool>(*option.defaultValue));
        return box;
    }
    QLineEdit* field = named(new QLineEdit, qt(option.name), qt(option.name));
    field->setPlaceholderText(
        qt(nameOf(option.type) + ", " +
           (option.defaultValue ? toText(*option.defaultValue) + " by default" : "optional")));
    return field;
}

/// `field`, with a button that fills it from `ask` unless that gives nothing.
QWidget* browsedField(QLineEdit* field, const QString& button,
                      const std::function<QString()>& ask) {
    QPushButton* browse = onClick(new QPushButton(button), field, [field, ask] {
        if (const QString chosen = ask(); !chosen.isEmpty()) {
            field->setText(chosen);
            field->setModified(true);
        }
    });
    return widgetOf(hbox({field, browse}));
}

} // namespace

ExportDialog::ExportDialog(Workbench& workbench, QWidget* parent)
    : QDialog(parent), m_workbench(workbench), m_workload(workbench.run()->workload),
      m_machine(workbench.run()->machine.value_or(Target{})),
      m_conditions(new ConditionsBox(workbench)) {
    withTopic(this, "export.md");
    m_name->setToolTip("The prefix of the files and functions");
    m_tolerance->setPlaceholderText(
        "By default that of the output's type; a tighter one is checked first");
    m_language->setExpanding(false);
    m_language->setDrawBase(false);
    m_usage->setReadOnly(true);
    m_usage->setMinimumHeight(3 * fontMetrics().height());
    m_usage->setTabChangesFocus(true);
    m_usage->setFont(codeFont());
    m_usage->setLineWrapMode(QPlainTextEdit::NoWrap);
    offerNetwork();
    offerTrials();

    addRows();
    QWidget* more = widgetOf(m_more);
    m_fold = foldButton("moreOptions", "More &options", more);
    setLayout(vbox({m_heading,
                    m_outcome,
                    m_form,
                    {m_fold, 0, Qt::AlignLeft},
                    more,
                    hbox({{headingLabel(1, "Calling it"), 1}, m_language}),
                    {m_usage, 1},
                    m_obstacle,
                    m_banner,
                    buttonRow()},
                   {.spacing = 8, .margins = {18, 16, 18, 16}}));
    setWorking(false);
    showTriple();
    m_name->setFocus();
    const auto fitHeight = [this](int width) {
        layout()->activate();
        resize(width, std::min(layout()->totalHeightForWidth(width),
                               screen()->availableSize().height() - 48));
    };
    fitHeight(92 * fontMetrics().horizontalAdvance('0'));

    connect(m_fold, &QAbstractButton::toggled, this, [this, fitHeight] {
        fitHeight(width());
        // It grows downwards, which must not push its buttons off the screen.
        if (const int below = geometry().bottom() + 8 - screen()->availableGeometry().bottom();
            below > 0)
            move(x(), y() - below);
    });
    connect(m_triple, &QComboBox::currentTextChanged, this, &ExportDialog::showTriple);
    connect(m_cpu, &QComboBox::currentIndexChanged, this, &ExportDialog::showTarget);
    connect(m_runtime, &QComboBox::currentIndexChanged, this, &ExportDialog::showOptions);
    connect(m_subject, &QComboBox::currentIndexChanged, this, &ExportDialog::showSubject);
    connect(m_name, &QLineEdit::textChanged, this, &ExportDialog::showUsage);
    connect(m_language, &QTabBar::currentChanged, this, &ExportDialog::showUsage);
    connect(m_threads, &QSpinBox::valueChanged, this, &ExportDialog::showSubject);
    connect(&workbench, &Workbench::runUpdated, this, &ExportDialog::followBest);
}

void ExportDialog::addRows() {
    m_scheduleRow = browsedField(m_schedule, "Open…", [this] {
        return QFileDialog::getOpenFileName(this, "Export a schedule", m_schedule->text(),
                                            "Schedules (*.schedule manifest.json);;All files (*)");
    });
    m_form->setVerticalSpacing(5);
    m_more->setVerticalSpacing(4);
    m_more->setContentsMargins(22, 0, 0, 0);
    m_form->addRow("&What", m_subject);
    m_form->addRow(QString(), m_conditions);
    m_form->addRow("File", m_scheduleRow);
    m_form->addRow("For", processorRow());
    m_form->addRow(QString(), m_untimed);
    m_form->addRow("&Name", m_name);
    m_form->addRow("Folder", browsedField(m_folder, "&Browse…", [this] {
                       return QFileDialog::getExistingDirectory(this, "Export to",
                                                                m_folder->text());
                   }));
    m_extras = {named(new QCheckBox("LLVM &IR"), "emitIr"),
                named(new QCheckBox("&Assembly"), "emitAsm"),
                named(new QCheckBox("The &trace as JSON"), "emitTrace")};
    m_more->addRow("Also write", hbox({m_extras[0], m_extras[1], m_extras[2], spacer()}));
    m_more->addRow("C co&mpiler", m_compiler);
    m_more->addRow("To&lerance", m_tolerance);
    m_more->addRow("In&puts", m_inputs);
    m_more->addRow("&Runtime", m_runtime);
    m_fixedRows = m_more->rowCount();
}

QLayout* ExportDialog::processorRow() {
    m_triple->setEditable(true);
    m_triple->setInsertPolicy(QComboBox::NoInsert);
    m_triple->addItem("The run's own machine");
    m_triple->addItems({"x86_64-linux-gnu", "aarch64-linux-gnu", "thumbv7em-none-eabihf",
                        "arm-none-eabihf", "arm-none-eabi"});
    m_triple->setToolTip(
        qt("The run's own is " + describe(m_machine) + ". Choose or type a triple for another."));
    m_cpu->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    m_threads->setPrefix("Threads: ");
    m_threads->setRange(1, 1024);
    return hbox({{m_triple, 1}, m_cpu, m_threads});
}

QLayout* ExportDialog::buttonRow() {
    m_export->setDefault(true);
    connect(m_export, &QPushButton::clicked, this, &ExportDialog::accept);
    return hbox({copyButton("&Copy the code", [this] { return m_usage->toPlainText(); }), spacer(),
                 onClick(new QPushButton("Cancel"), this, [this] { reject(); }),
                 makePrimary(m_export)});
}

void ExportDialog::offerNetwork() {
    if (!m_workbench.network())
        return;
    m_network = *m_workbench.network();
    m_workbench.read(
        this,
        [search = *m_network](Database& database) {
            return std::make_shared<const Network>(loadNetwork(database, search).network);
        },
        [this](const std::shared_ptr<const Network>& tasks) {
            m_tasks = tasks;
            showSubject();
        });
    const auto offer = [this](const QString& label, ExportSource source, Untuned untuned) {
        m_offers.push_back({label, {.source = source, .ofNetwork = true, .untuned = untuned}});
    };
    const auto untuned =
        std::ranges::count_if(m_network->tasks, [](const NetworkSearch::Task& task) {
            return !task.bestSeconds && !task.run.bestSeconds && !task.earlierSeconds;
        });
    const QString tasks = countText(untuned, "untuned task");
    if (untuned == 0)
        offer("The network: the best kernel of each task", ExportSource::Network, Untuned::Refuse);
    else
        offer("The network, with the analytic model's schedule for " + tasks, ExportSource::Network,
              Untuned::Analytic);
    if (untuned > 0 && untuned < countOf(m_network->tasks))
        offer("The network, without " + tasks, ExportSource::Network, Untuned::Omit);
    offer("The network: what suits that processor", ExportSource::Suited, Untuned::Analytic);
    offer("The network: the schedules in an export's manifest", ExportSource::Schedule,
          Untuned::Refuse);
}

void ExportDialog::offerTrials() {
    m_offers.push_back(
        {"What suits that processor: the best trial on its like, or the analytic model's choice",
         {.source = ExportSource::Suited}});
    const std::optional<TuningRecord>& best = m_workbench.run()->best.trial;
    m_offers.push_back({offerLabel(bestOfAllRuns, best), {.source = ExportSource::Best}});
    if (const auto current = m_workbench.currentTrial();
        current && current->workload.id == m_workload.id && reportedSeconds(current->record) &&
        (!best || best->id != current->record.id))
        m_offers.push_back(
            {offerLabel("In the inspector", current->record), {.trial = current->record.id}});
    m_offers.push_back({"A schedule file", {.source = ExportSource::Schedule}});
}

void ExportDialog::followBest() {
    const auto offer = std::ranges::find(m_offers, ExportSource::Best,
                                         [](const Offer& own) { return own.subject.source; });
    offer->label = offerLabel(bestOfAllRuns, m_workbench.run()->best.trial);
    m_subject->setItemText(m_subject->findData(static_cast<int>(offer - m_offers.begin())),
                           offer->label);
}

void ExportDialog::showTriple() {
    const std::string triple = job().triple.toStdString();
    const bool cross = !triple.empty();
    const QSignalBlocker cpuBlocker(m_cpu);
    const QSignalBlocker subjectBlocker(m_subject);
    m_cpu->clear();
    try {
        m_cpu->addItems(cross ? qtList(processorsOf(triple)) : QStringList());
        m_cpu->setCurrentText(qt(crossTarget(triple).cpu));
    } catch (const Error&) {
        // The triple has no default processor, or is still being typed. Exporting reports it.
    }
    m_cpu->setVisible(cross);
    m_threads->setVisible(cross);

    const QVariant chosen = m_subject->currentData();
    const bool wasCross = std::exchange(m_cross, cross);
    m_subject->clear();
    for (int at = 0; at < countOf(m_offers); ++at) {
        const ExportSource source = m_offers[at].subject.source;
        if (source != (cross ? ExportSource::Network : ExportSource::Suited))
            m_subject->addItem(m_offers[at].label, at);
    }
    if (cross == wasCross)
        m_subject->setCurrentIndex(std::max(0, m_subject->findData(chosen)));
    showTarget();
}

void ExportDialog::showTarget() {
    Target target = genericTarget(InstructionSet::Sse2);
    try {
        target = job().target();
    } catch (const Error&) {
        // The triple is still being typed. Exporting reports it.
    }
    m_compiler->setPlaceholderText(qt(defaultCompiler(target)));
    enableUnless(m_extras[static_cast<int>(Extra::LlvmIr)],
                 hasLlvmIr(target) ? "" : "This target's code does not come from LLVM.");
    if (const std::vector<std::string> names = runtimesFor(target);
        countOf(names) != m_runtime->count() || m_runtime->itemData(0) != qt(names.front())) {
        const QSignalBlocker blocker(m_runtime);
        m_runtime->clear();
        for (const std::string& name : names)
            m_runtime->addItem(qt(name + ": " + builtinRuntimes().kind(name).summary), qt(name));
        showOptions();
    }
    showSubject();
}

void ExportDialog::showSubject() {
    const ExportJob asked = job();
    const bool whole = asked.subject.ofNetwork;
    const bool fromFile = asked.subject.source == ExportSource::Schedule;
    const bool freestanding = builtinRuntimes().kind(asked.runtime).code.freestanding;
    setWindowTitle(whole ? "Export a network" : "Export a kernel");
    m_heading->setText(
        qt(whole ? m_network->name + " (" + m_network->variant + ')' : describe(m_workload)));
    m_form->setRowVisible(m_scheduleRow, fromFile);
    enableUnless(m_threads, freestanding ? "This runtime has one thread." : "");
    const bool moved = fromFile || !asked.triple.isEmpty();
    m_untimed->setText(moved
                           ? "It will be labelled as not timed on that target."
                           : "This runtime has one thread, so the run's times do not hold for it.");
    m_form->setRowVisible(m_untimed, moved || (freestanding && m_machine.threads > 1));
    const QString name = qt(whole ? m_network->name : m_workload.name)
                             .replace(QRegularExpression("\\W|^(?=\\d)"), "_");
    if (!m_name->isModified())
        m_name->setText(name);
    m_conditions->showFor(whole);
    showNamesOf(asked);
    showUsage();
    const QString obstacle = whyNotExportable(asked);
    m_obstacle->showWarning(obstacle);
    if (!m_working)
        enableUnless(m_export, obstacle);
}

QString ExportDialog::whyNotExportable(const ExportJob& asked) const {
    const ExportSource source = asked.subject.source;
    std::optional<TuningRecord> trial;
    if (source == ExportSource::Best || source == ExportSource::Network)
        trial = m_workbench.run()->best.trial;
    else if (const auto current = m_workbench.currentTrial();
             current && current->record.id == asked.subject.trial)
        trial = current->record;
    if (!trial || trial->generatorVersion == generatorVersion || !asked.triple.isEmpty() ||
        mayRun(m_machine))
        return {};
    return "An earlier release of Hone timed this, so it must be checked again on its own "
           "machine, " +
           qt(describe(m_machine)) +
           ". Export it there, or add a worker on such a machine in the launch form.";
}

/// Shows the names of the inputs, and suggests a folder unique to this size and target.
void ExportDialog::showNamesOf(const ExportJob& asked) {
    try {
        const bool whole = asked.subject.ofNetwork;
        const Network network =
            m_tasks ? *m_tasks : Network{.name = m_network ? m_network->name : ""};
        const Workload workload = workloadOf(m_workload);
        m_inputs->setNames(whole ? inputNamesOf(network) : inputNamesOf(workload.program));
        if (!m_folder->isModified())
            m_folder->setText(
                QDir::current().filePath(qt(whole ? exportFolderName(network, asked.target())
                                                  : exportFolderName(workload, asked.target()))));
    } catch (const Error&) {
        // The triple is still being typed, or the workload is unreadable. Exporting says so.
    }
}

void ExportDialog::showOptions() {
    m_options.clear();
    while (m_more->rowCount() > m_fixedRows)
        m_more->removeRow(m_fixedRows);
    QWidget* previous = m_runtime;
    for (const RuntimeOption& option : builtinRuntimes().kind(job().runtime).options) {
        m_options << fieldForOption(option);
        m_more->addRow(qt(option.name), m_options.back());
        if (auto* box = qobject_cast<QCheckBox*>(m_options.back())) {
            box->setText(qt(option.summary));
        } else {
            QLabel* summary = colouredLabel(&Colours::muted, qt(option.summary));
            summary->setWordWrap(false);
            m_more->addRow(QString(), summary);
        }
        setTabOrder(std::exchange(previous, m_options.back()), m_options.back());
    }
    showSubject();
}

void ExportDialog::showUsage() {
    const ExportJob asked = job();
    ExportRequest kernel{.name = asked.name.toStdString(),
                         .runtime = builtinRuntimes().create(asked.runtime)};
    m_outcome->setText(QString("You get a C library that needs no Hone and is yours to ship: %1.h "
                               "and lib%1.a%2, with a program that checks it.")
                           .arg(asked.name, isFreestanding(kernel.runtime) ? "" : " or .so"));
    if (asked.subject.ofNetwork)
        kernel.name +=
            '_' + std::ranges::find(m_network->tasks, m_workload.id, [](const auto& own) {
                      return own.run.run.workload;
                  })->name;
    try {
        kernel.workload = workloadOf(m_workload);
    } catch (const Error& failure) {
        return m_usage->setPlainText(failure.what());
    }
    const std::vector<UsageExample> examples = usageOf(kernel, asked.name.toStdString());
    if (const QSignalBlocker blocker(m_language); countOf(examples) != m_language->count()) {
        while (m_language->count() > 0)
            m_language->removeTab(0);
        for (const UsageExample& example : examples)
            m_language->addTab(qt(example.language));
    }
    const bool isC = m_language->currentIndex() == 0;
    m_usage->setPlainText(
        qt(examples[m_language->currentIndex()].code).trimmed() +
        (asked.subject.ofNetwork && isC
             ? "\n/* Likewise each other task; manifest.json maps nodes to them. */"
             : ""));
}

ExportJob ExportDialog::job() const {
    const QString triple = m_triple->currentText().trimmed();
    ExportJob asked{.subject = m_offers[m_subject->currentData().toInt()].subject,
                    .workload = m_workload,
                    .network = m_network,
                    .machine = m_machine,
                    .triple = triple == m_triple->itemText(0) ? QString() : triple,
                    .cpu = m_cpu->currentText(),
                    .threads = m_threads->value(),
                    .schedule = m_schedule->text(),
                    .name = m_name->text().trimmed(),
                    .folder = m_folder->text(),
                    .compiler = m_compiler->text().trimmed(),
                    .tolerance = m_tolerance->text().trimmed(),
                    .runtime = m_runtime->currentData().toString().toStdString(),
                    .inputs = m_inputs->assignments(),
                    .cancelled = m_cancelled.get_token()};
    for (const QWidget* field : m_options) {
        const QVariant checked = field->property("checked");
        const QString value =
            (checked.isValid() ? checked : field->property("text")).toString().trimmed();
        if (!value.isEmpty())
            asked.options.push_back(QString(field->objectName() + '=' + value).toStdString());
    }
    for (int at = 0; at < m_extras.size(); ++at)
        if (m_extras[at]->isChecked() && m_extras[at]->isEnabled())
            asked.extras.insert(static_cast<Extra>(at));
    return asked;
}

void ExportDialog::setWorking(bool working) {
    m_working = working;
    m_export->setEnabled(!working);
    m_export->setText(working ? "Exporting…" : "&Export");
}

void ExportDialog::accept() {
    if (!m_export->isEnabled())
        return;
    const ExportJob asked = job();
    const std::optional<std::string> earlier = asked.replaces();
    if (!earlier)
        return begin();
    ask(this,
        {"Replace the export?",
         QString("%1 already holds '%2', an export of %3.\n\nTo keep both, choose another folder "
                 "or name.")
             .arg(asked.folder, asked.name, qt(*earlier)),
         "Replace", "Keep it"},
        [this] { begin(); });
}

void ExportDialog::begin() {
    m_banner->hide();
    setWorking(true);
    const auto work = [asked = job(), known = &m_workbench.timingJobs().queue().data()](
                          Session& session, const std::stop_token&) {
        return asked.run(session, *known);
    };
    const auto done = [this](const QString& summary) {
        emit exported(summary);
        QDialog::accept();
    };
    // Runs as an experiment, because compiling beside a live search would spoil its timings.
    m_workbench.timingJobs().experiment("Exporting", this, work, done,
                                        [this](const QString& message) {
                                            setWorking(false);
                                            m_banner->showError(message);
                                        });
}

void ExportDialog::reject() {
    m_cancelled.request_stop();
    QDialog::reject();
}

} // namespace hone::gui
