#include "gui/panes/launch_dialog.h"

#include "engine/backend/host.h"
#include "engine/library/network_inputs.h"
#include "engine/support/error.h"
#include "engine/support/lists.h"
#include "engine/target/hardware.h"
#include "gui/icons.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/panes/model_editor.h"
#include "gui/panes/workers_dialog.h"
#include "gui/panes/workload_editor.h"
#include "gui/state/saved_workers.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/layouts.h"

#include <QFormLayout>
#include <QScreen>
#include <QSettings>
#include <QSpinBox>
#include <fmt/core.h>

#include <ranges>

namespace hone::gui {
namespace {

constexpr int firstBudgetSeconds = 20;

/// The rows of the list of targets. A device's row holds its index and its back end.
enum TargetRow : std::uint8_t { WarmCpuRow, ColdCpuRow, FirstDeviceRow };
constexpr int backendRole = Qt::UserRole + 1;

constexpr int secondsForEachTask = 10;
constexpr int mostThreadsOfAWorker = 1024;

QSpinBox* launchSpinBox(const char* name, int least, int most, int value) {
    auto* box = named(new QSpinBox, name);
    box->setRange(least, most);
    box->setValue(value);
    return box;
}

} // namespace

LaunchDialog::LaunchDialog(Workbench& workbench, QAction* openWorkload, QAction* openModel,
                           QWidget* parent)
    : QDialog(parent), m_workbench(workbench), m_editor(new WorkloadEditor(openWorkload)),
      m_model(new ModelEditor(openModel)), m_seed(launchSpinBox("seed", 0, 1'000'000'000, 0)),
      m_seconds(launchSpinBox("seconds", 0, 1'000'000, firstBudgetSeconds)),
      m_trials(launchSpinBox("trialLimit", 0, 10'000'000, 0)),
      m_suggestedSeconds(firstBudgetSeconds) {
    setWindowTitle("New run");
    m_subjects->setDocumentMode(true);
    m_subjects->addTab(m_editor, "Workload");
    m_subjects->addTab(m_model, "Network");
    for (QWidget* page : std::initializer_list<QWidget*>{m_editor, m_model})
        page->setContentsMargins(0, 8, 0, 0);
    QLayout* columns = hbox({{m_subjects, 5}, {layOutSettings(), 2}}, {.spacing = 24});
    m_start->setDefault(true);
    m_start->setMinimumWidth(14 * fontMetrics().horizontalAdvance('0'));
    QLayout* buttons = hbox({{m_runs, 1},
                             onClick(new QPushButton("Cancel"), this, [this] { reject(); }),
                             makePrimary(m_start)});
    m_note->hide();
    connect(this, &QDialog::finished, m_note, &QWidget::hide);
    setLayout(vbox({m_note, {columns, 1}, layOutCommand(), buttons},
                   {.spacing = 12, .margins = {18, 16, 18, 16}}));
    resize(QSize(1020, 600).boundedTo(screen()->availableSize()));
    recallSettings();

    connect(m_start, &QPushButton::clicked, this, &LaunchDialog::accept);
    addAction("Start", this, &LaunchDialog::accept)
        ->setShortcuts({QKeySequence("Ctrl+R"), QKeySequence("Ctrl+Return")});
    connect(m_editor, &WorkloadEditor::changed, this, &LaunchDialog::showRequest);
    connect(m_model, &ModelEditor::changed, this, &LaunchDialog::suggestTime);
    connect(m_subjects, &QTabWidget::currentChanged, this, &LaunchDialog::suggestTime);
    connect(m_inputs, &InputsButton::changed, this, &LaunchDialog::showRequest);
    connect(m_place, &QComboBox::currentIndexChanged, this, [this] {
        offerTargets();
        offerDevices();
        showRequest();
    });
    for (QComboBox* box : {m_target, m_policy})
        connect(box, &QComboBox::currentIndexChanged, this, &LaunchDialog::showRequest);
    for (QSpinBox* box : {m_seed, m_seconds, m_trials})
        connect(box, &QSpinBox::valueChanged, this, &LaunchDialog::showRequest);
    connect(m_threads, &QLineEdit::textChanged, this, &LaunchDialog::showRequest);
    connect(&workbench.timingJobs().queue(), &RunQueue::changed, this, [this] {
        if (isVisible())
            showRequest();
    });
    connect(&workbench, &Workbench::studyProposed, this, [this] {
        if (const RunDetails* run = m_workbench.run(); run && can(Ability::Replay, run->workload))
            editor().choose(run->workload.name, run->workload.source,
                            listOf(run->workload.parameters, [](const ParameterRecord& size) {
                                return Parameter{size.name, size.value};
                            }));
        open();
    });
    showRequest();
}

void LaunchDialog::recallSettings() {
    QSettings settings;
    settings.beginGroup("launch");
    m_savedTarget = settings.value("target").toString();
    m_policy->setCurrentText(settings.value("policy").toString());
    m_seconds->setValue(settings.value("seconds", firstBudgetSeconds).toInt());
    m_trials->setValue(settings.value("trials").toInt());
    m_threads->setText(settings.value("threads").toString());
    try {
        std::ignore = threadCounts();
    } catch (const Error&) {
        m_threads->clear(); // They were for a machine with more cores.
    }
}

void LaunchDialog::recallTarget() {
    if (m_savedTarget.isEmpty())
        return;
    if (m_target->findText(m_savedTarget) < 0)
        offerDevices();
    m_target->setCurrentText(std::exchange(m_savedTarget, {}));
}

void LaunchDialog::saveSettings() const {
    QSettings settings;
    settings.beginGroup("launch");
    // The form always opens on this machine, since a worker is a command that it would start.
    if (!runsOnWorkers()) {
        settings.setValue("target", m_target->currentText());
        settings.setValue("threads", m_threads->text());
    }
    settings.setValue("policy", m_policy->currentText());
    settings.setValue("seconds", m_seconds->value() == m_suggestedSeconds ? firstBudgetSeconds
                                                                          : m_seconds->value());
    settings.setValue("trials", m_trials->value());
}

WorkloadEditor& LaunchDialog::editor() {
    m_subjects->setCurrentWidget(m_editor);
    return *m_editor;
}

ModelEditor& LaunchDialog::modelEditor() {
    m_subjects->setCurrentWidget(m_model);
    return *m_model;
}

bool LaunchDialog::tunesModel() const {
    return m_subjects->currentWidget() == m_model;
}

void LaunchDialog::suggestTime() {
    if (m_seconds->value() == m_suggestedSeconds && (!tunesModel() || m_model->network())) {
        const int tasks = tunesModel() ? countOf(m_model->network()->tasks) : 1;
        m_suggestedSeconds = std::max(firstBudgetSeconds, secondsForEachTask * tasks);
        m_seconds->setValue(m_suggestedSeconds);
    }
    showRequest();
}

QLayout* LaunchDialog::layOutSettings() {
    m_target->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_policy->addItems(qtList(policyNames()));
    m_policy->setCurrentText(defaultPolicy);
    m_threads->setToolTip("A number, or for a study a list (1, 2, 4) or a series (1:16:x2)");
    m_seconds->setSuffix(" s");
    for (QSpinBox* limit : {m_seconds, m_trials})
        limit->setSpecialValueText("No limit");

    auto* form = new QFormLayout;
    form->setVerticalSpacing(6);
    form->setHorizontalSpacing(12);
    const auto addHeading = [form](const char* title) {
        QLabel* heading = headingLabel(1, title);
        heading->setContentsMargins(0, form->rowCount() > 0 ? 14 : 0, 0, 0);
        form->addRow(heading);
    };
    addHeading("Machine");
    form->addRow("Run on", layOutPlace());
    offerTargets();
    form->addRow("&Target", m_target);
    form->addRow("T&hreads", m_threads);
    form->addRow(m_machine);
    addHeading("Search");
    form->addRow("&Policy", m_policy);
    form->addRow("See&d", m_seed);
    form->addRow("&Inputs", m_inputs);
    addHeading("Budget");
    form->addRow("Ti&me", m_seconds);
    form->addRow("Tria&ls", m_trials);
    form->addRow(m_budget);
    return form;
}

QLayout* LaunchDialog::layOutCommand() {
    m_command->setReadOnly(true);
    m_command->setFont(codeFont());
    m_command->setMaxLength(std::numeric_limits<int>::max());
    QPushButton* copy = copyButton("&Copy", [this] { return m_command->text(); });
    connect(m_command, &QLineEdit::textChanged, copy,
            [copy](const QString& text) { copy->setEnabled(!text.isEmpty()); });
    auto* grid = new QGridLayout;
    grid->setSpacing(4);
    grid->addWidget(m_commandTitle, 0, 0, 1, 2);
    grid->addWidget(m_command, 1, 0);
    grid->addWidget(copy, 1, 1);
    return grid;
}

QLayout* LaunchDialog::layOutPlace() {
    m_place->addItem("This machine");
    offerWorkers();
    QDialog* dialog = makeWorkersDialog(this, [this] {
        offerWorkers();
        m_place->setCurrentIndex(m_place->count() - 1);
        showRequest();
    });
    QPushButton* edit = textButton("editWorkers", "Wor&kers…", "Measure on other machines");
    onClick(edit, dialog, [dialog] { dialog->open(); });
    return hbox({{m_place, 1}, edit}, {.spacing = 6});
}

void LaunchDialog::offerWorkers() {
    const int count = countOf(usedWorkers());
    if (count == 0)
        m_place->removeItem(1);
    else if (m_place->count() == 1)
        m_place->addItem({});
    m_place->setItemText(1, countText(count, "worker"));
}

bool LaunchDialog::runsOnWorkers() const {
    return m_place->currentIndex() == 1;
}

void LaunchDialog::offerTargets() {
    const QSignalBlocker quietTarget(m_target);
    const bool remote = runsOnWorkers();
    m_target->clear();
    m_target->addItem(qt(remote ? "CPU" : "CPU (" + nameOf(hostTarget().instructionSet) + ")"));
    m_target->addItem("CPU, cold caches");
    if (remote)
        offerDevices();
    m_threads->setPlaceholderText(remote ? "All" : QString("All %1").arg(availableCores()));
}

void LaunchDialog::offerDevices() {
    if (m_target->count() > FirstDeviceRow)
        return;
    for (const Backend& backend : backends() | std::views::drop(1)) {
        const int first = m_target->count();
        const auto offer = [&](int row, const std::string& detail, const QVariant& index = {}) {
            m_target->insertItem(row, qt(backend.title + detail), index);
            m_target->setItemData(row, qt(backend.name), backendRole);
        };
        const auto devices = runsOnWorkers() ? std::vector<Target>() : backend.targets();
        for (const Target& device : devices)
            offer(device == preferredDevice(devices) ? first : m_target->count(),
                  isSoftwareDriver(device) ? ", software driver" : ", " + device.model,
                  deviceIndexOf(device));
        if (devices.empty())
            offer(first, runsOnWorkers() ? "" : ", not installed");
    }
}

TargetSpec LaunchDialog::chosenSpec(int threads) const {
    TargetSpec spec{.threads = threads, .cold = m_target->currentIndex() == ColdCpuRow};
    if (m_target->currentIndex() >= FirstDeviceRow)
        spec.backend = m_target->currentData(backendRole).toString().toStdString();
    if (const QVariant index = m_target->currentData(); index.isValid())
        spec.device = index.toInt();
    return spec;
}

std::optional<Target> LaunchDialog::chosenTarget(int threads) const {
    const TargetSpec spec = chosenSpec(threads);
    return backendNamed(spec.backend).targets().empty() ? std::nullopt
                                                        : std::optional(localTarget(spec));
}

void LaunchDialog::showInputs() {
    if (tunesModel())
        m_inputs->setNames(m_model->network() ? inputNamesOf(*m_model->network())
                                              : std::vector<std::string>());
    else
        m_inputs->setNames(m_editor->workloads().empty()
                               ? std::vector<std::string>()
                               : inputNamesOf(m_editor->workloads().front().program));
}

void LaunchDialog::showTarget() {
    const Backend& backend = backendNamed(chosenSpec().backend);
    m_threads->setEnabled(hardwareOf(backend.name).hasThreads);
    if (runsOnWorkers()) {
        m_machine->setText("As the first worker reports it.");
        return;
    }
    const std::optional<Target> target = chosenTarget();
    if (!target)
        m_machine->setText(qt(backend.whyNoTarget().what()));
    else if (isSoftwareDriver(*target))
        m_machine->setText(qt(target->model) +
                           ". It runs shaders on the CPU, so its times say nothing about GPUs.");
    else
        m_machine->setText(qt(driverOf(*target).empty() ? target->model : driverOf(*target)));
}

std::vector<int> LaunchDialog::threadCounts() const {
    return threadCountsOf(hardwareOf(chosenSpec().backend).hasThreads ? m_threads->text() : "",
                          runsOnWorkers() ? mostThreadsOfAWorker : availableCores());
}

std::vector<RunRequest> LaunchDialog::requests() const {
    const std::vector<int> counts = threadCounts();
    if (runsOnWorkers() ? usedWorkers().empty() : !chosenTarget())
        return {};
    RunRequest request{.inputs = m_inputs->assignments()};
    request.options.policy = m_policy->currentText().toStdString();
    request.options.seed = m_seed->value();
    if (m_seconds->value() > 0)
        request.options.seconds = m_seconds->value();
    if (m_trials->value() > 0)
        request.options.trials = m_trials->value();
    if (tunesModel())
        request.network = m_model->network();
    const std::vector<Workload>& workloads =
        tunesModel() ? std::vector<Workload>(request.network ? 1 : 0) : m_editor->workloads();
    if (counts.size() * workloads.size() > mostStudyRuns)
        throw Error(fmt::format("{} sizes at {} numbers of threads are more than {} runs",
                                workloads.size(), counts.size(), mostStudyRuns));
    if (workloads.size() > 1 && !request.inputs.empty())
        throw Error("input files fit one size only", "clear them, or give each size one value");
    // Sizes move fastest, since a run starts from the winners of other sizes on its own target.
    std::vector<RunRequest> runs;
    for (const int threads : counts) {
        if (runsOnWorkers()) {
            request.workers = usedWorkers();
            request.spec = chosenSpec(threads);
        } else {
            request.target = chosenTarget(threads).value_or(Target{});
        }
        for (const Workload& workload : workloads)
            runs.emplace_back(request).workload = workload;
    }
    return runs;
}

QString LaunchDialog::commandLine(std::span<const RunRequest> runs) const {
    const std::size_t sizes = tunesModel() ? 1 : m_editor->workloads().size();
    QStringList commands;
    for (std::size_t first = 0; first < runs.size(); first += sizes) {
        RunRequest all = runs[first];
        if (sizes > 1) {
            all.options.scheduler = "round-robin";
            if (all.options.seconds)
                *all.options.seconds *= static_cast<double>(sizes);
            if (all.options.trials)
                *all.options.trials *= static_cast<Int>(sizes);
        }
        commands << commandLineOf(all, tunesModel() ? m_model->source() : m_editor->source(),
                                  tunesModel() ? m_model->sizes() : m_editor->overrides(),
                                  m_workbench.path());
    }
    return commands.join(" && ");
}

void LaunchDialog::showRequest() {
    showTarget();
    showInputs();
    std::vector<RunRequest> runs;
    try {
        runs = requests();
        m_runs->setText(runs.size() < 2
                            ? ""
                            : QString("A study of %1 runs, each with the budget above. In all: %2.")
                                  .arg(runs.size())
                                  .arg(studyTimeText(runs.size(), runs[0].options)));
    } catch (const Error& fault) {
        m_runs->setText(faultText(fault));
    }
    setColour(m_runs, runs.empty() ? &Colours::bad : &Colours::text);
    m_start->setEnabled(!runs.empty());
    m_start->setText(!m_workbench.timingJobs().queue().entries().empty() ? "Add to the &queue"
                     : runs.size() > 1 ? QString("&Start %1 runs").arg(runs.size())
                                       : "&Start");
    const QString ending = m_seconds->value() > 0 && m_trials->value() > 0
                               ? "Ends at whichever comes first. "
                           : m_seconds->value() > 0 || m_trials->value() > 0
                               ? ""
                               : QString("Ends on a plateau, or after %1 s%2. ")
                                     .arg(defaultTuneSeconds)
                                     .arg(tunesModel() ? " a task" : "");
    m_budget->setText(ending + "Earlier trials are never repeated: the search goes on from them.");
    QString title = !tunesModel() && m_editor->workloads().size() > 1
                        ? "From a terminal, where the sizes share one budget"
                        : "The same from a terminal";
    if (!tunesModel() && m_editor->isTyped())
        title += ", once the text is saved";
    m_commandTitle->setText(title);
    m_command->setText(commandLine(runs));
    m_command->setCursorPosition(0);
}

void LaunchDialog::propose(const Workload& workload, const QString& note) {
    editor().choose(workload.name, workload.source, workload.parameters);
    setTextOrHide(m_note, note);
    open();
}

void LaunchDialog::open() {
    offerDevices(); // Not sooner, because loading drivers takes time and wakes GPUs.
    recallTarget();
    m_editor->reread();
    showRequest();
    QDialog::open();
}

void LaunchDialog::accept() {
    recallTarget();
    m_editor->reread();
    showRequest();
    if (!m_start->isEnabled()) {
        if (!isVisible())
            open();
        return;
    }
    const std::vector<RunRequest> runs = requests();
    RunQueue& queue = m_workbench.timingJobs().queue();
    if (queue.entries().empty() && !tunesModel())
        m_workbench.showTab(runs.size() > 1 ? Tab::Studies : Tab::Progress);
    queue.addStudy(runs);
    saveSettings();
    QDialog::accept();
}

} // namespace hone::gui
