#include "gui/panes/launch_form.h"

#include "db/error.h"
#include "engine/backend/cpu/host.h"
#include "gui/look.h"
#include "gui/models/text.h"

#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QToolButton>

#include <algorithm>

namespace hone::gui {
namespace {

constexpr int mostSizesInARow = 4;
constexpr int firstBudgetSeconds = 20;
constexpr int sourceRole = Qt::UserRole;
constexpr int summaryRole = Qt::UserRole + 1;

/// The cause and the way out, and the place if it is in a file that the user can open.
/// A quoted line and its caret would not survive wrapping.
QString faultText(const Error& fault) {
    QString text = qt(fault.cause());
    if (fault.where().line > 0 && QFileInfo(qt(fault.where().file)).isFile())
        text = QString("Line %1, column %2: ").arg(fault.where().line).arg(fault.where().column) +
               text;
    return fault.hint().empty() ? text : text + '\n' + qt(fault.hint());
}

QComboBox* narrowComboBox(const QString& name) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(8);
    box->setMaxVisibleItems(30);
    return box;
}

} // namespace

LaunchForm::LaunchForm(QAction* openWorkload)
    : m_workload(narrowComboBox("workload")), m_summary(colouredLabel(mutedColour())),
      m_sizeGrid(new QGridLayout), m_fault(colouredLabel(failureColour)),
      m_target(narrowComboBox("target")), m_threads(new QSpinBox), m_seconds(new QSpinBox),
      m_trials(new QSpinBox) {
    for (const BuiltinWorkload& builtin : builtinWorkloads()) {
        m_workload->addItem(qt(builtin.name), qt(builtin.name));
        m_workload->setItemData(m_workload->count() - 1, qt(builtin.summary), summaryRole);
    }
    m_workload->setAccessibleName("Workload");
    m_fault->setObjectName("fault");
    auto* open = new QToolButton;
    open->setDefaultAction(openWorkload);
    auto* choice = new QHBoxLayout;
    choice->addWidget(m_workload, 1);
    choice->addWidget(open);
    m_sizeGrid->setVerticalSpacing(2);

    setUpMachineAndBudget();
    auto* settings = new QFormLayout;
    settings->addRow("&Target", m_target);
    settings->addRow("Threa&ds", m_threads);
    settings->addRow("Ti&me limit", m_seconds);
    settings->addRow("Trial &limit", m_trials);

    auto* layout = new QVBoxLayout(this);
    layout->addLayout(choice);
    layout->addWidget(m_summary);
    layout->addLayout(m_sizeGrid);
    layout->addWidget(m_fault);
    layout->addSpacing(6);
    layout->addLayout(settings);
    layout->addStretch();
    setTabOrder(m_workload, open);

    connect(m_workload, &QComboBox::currentIndexChanged, this, [this] {
        m_overrides.clear();
        showWorkload();
    });
    chooseWorkload("matmul");
}

void LaunchForm::setUpMachineAndBudget() {
    const Target host = hostTarget();
    m_target->addItem(qt("CPU (" + nameOf(host.instructionSet) + ")"), false);
    m_target->addItem("CPU, cold caches", true);
    m_target->setToolTip(plainToolTip(qt(host.model)));
    m_threads->setObjectName("threads");
    m_threads->setRange(1, host.threads);
    m_threads->setValue(host.threads);
    m_seconds->setObjectName("seconds");
    m_seconds->setSuffix(" s");
    m_trials->setObjectName("trials");
    for (QSpinBox* limit : {m_seconds, m_trials}) {
        limit->setRange(0, 1'000'000);
        limit->setSpecialValueText("None");
        limit->setToolTip(
            QString("0 is none. With no limit at all, tuning ends on a plateau or after %1 s.")
                .arg(defaultTuneSeconds));
    }
    m_seconds->setValue(firstBudgetSeconds);
}

void LaunchForm::chooseWorkload(const QString& nameOrPath,
                                const std::vector<Parameter>& overrides) {
    const QSignalBlocker quiet(m_workload);
    if (m_workload->findData(nameOrPath, sourceRole) < 0) {
        m_workload->insertItem(0, QFileInfo(nameOrPath).fileName(), nameOrPath);
        m_workload->setItemData(0, nameOrPath, summaryRole);
    }
    m_workload->setCurrentIndex(m_workload->findData(nameOrPath, sourceRole));
    m_overrides.clear();
    for (const Parameter& given : overrides)
        m_overrides[given.name] = given.value;
    showWorkload();
}

void LaunchForm::showWorkload() {
    m_summary->setText(m_workload->currentData(summaryRole).toString());
    try {
        showSizes(loadWorkload(m_workload->currentData().toString().toStdString()).parameters);
    } catch (const Error&) {
        showSizes({}); // `validate` says why.
    }
    validate();
}

void LaunchForm::showSizes(const std::vector<Parameter>& parameters) {
    while (QLayoutItem* item = m_sizeGrid->takeAt(0)) {
        delete item->widget();
        delete item;
    }
    const int sizesInARow = std::min(countOf(parameters), mostSizesInARow);
    for (int column = 0; column < mostSizesInARow; ++column)
        m_sizeGrid->setColumnStretch(column, column < sizesInARow ? 1 : 0);
    int shown = 0;
    QWidget* previous = findChild<QToolButton*>();
    for (const Parameter& parameter : parameters) {
        const auto given = m_overrides.find(parameter.name);
        auto* field =
            new QLineEdit(qt(given == m_overrides.end() ? parameter.value : given->second));
        field->setObjectName(qt(parameter.name));
        field->setAccessibleName(qt(parameter.name));
        field->setPlaceholderText(qt(parameter.value));
        connect(field, &QLineEdit::textEdited, this,
                [this, name = parameter.name](const QString& text) {
                    m_overrides[name] = text.trimmed().toStdString();
                    if (m_overrides[name].empty())
                        m_overrides.erase(name);
                    validate();
                });
        const int row = shown / sizesInARow * 2;
        const int column = shown % sizesInARow;
        m_sizeGrid->addWidget(plainLabel(qt(parameter.name)), row, column);
        m_sizeGrid->addWidget(field, row + 1, column);
        setTabOrder(std::exchange(previous, field), field);
        ++shown;
    }
}

std::optional<Workload> LaunchForm::validate() {
    std::vector<Parameter> overrides;
    for (const auto& [name, value] : m_overrides)
        overrides.push_back({name, value});
    std::optional<Workload> workload;
    try {
        workload = loadWorkload(m_workload->currentData().toString().toStdString(), overrides);
        checkFitsInMemory(workload->program);
        setTextOrHide(m_fault, {});
    } catch (const Error& fault) {
        workload.reset();
        setTextOrHide(m_fault, faultText(fault));
    }
    m_valid = workload.has_value();
    emit validityChanged();
    return workload;
}

std::optional<TuneRequest> LaunchForm::request() {
    std::optional<Workload> workload = validate();
    if (!workload)
        return std::nullopt;
    TuneRequest request{*std::move(workload), hostTarget(m_threads->value())};
    request.target.cold = m_target->currentData().toBool();
    if (m_seconds->value() > 0)
        request.options.seconds = m_seconds->value();
    if (m_trials->value() > 0)
        request.options.trials = m_trials->value();
    return request;
}

} // namespace hone::gui
