#include "gui/panes/workload_editor.h"

#include "db/write_file.h"
#include "engine/support/error.h"
#include "engine/support/text_file.h"
#include "gui/state/run_request.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/name_completer.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSettings>
#include <QTextBlock>

namespace hone::gui {
namespace {

// Each entry has a source name and, unless it is a file, a text.
constexpr int choiceSourceRole = Qt::UserRole;
constexpr int choiceTextRole = Qt::UserRole + 1;
constexpr int choiceTypedRole = Qt::UserRole + 2;

constexpr const char* exampleWorkload =
    R"(# Replace this matrix-vector product with your own computation.
param M = 512, N = 512

in    X: f32[N]
const W: f32[M, N]

out Y[i: M] = sum(j: N) W[i, j] * X[j]
)";

} // namespace

WorkloadEditor::WorkloadEditor(QAction* open) {
    m_choice->setMaxVisibleItems(30);
    m_choice->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    for (const BuiltinWorkload& builtin : builtinWorkloads()) {
        m_choice->addItem(qt(builtin.name), qt(builtin.name));
        m_choice->setItemData(m_choice->count() - 1, qt(builtin.source), choiceTextRole);
        m_choice->setItemData(m_choice->count() - 1, qt(builtin.summary), Qt::ToolTipRole);
    }
    const QStringList typed = QSettings().value("typedWorkloads").toStringList();
    for (qsizetype at = typed.size() - 2; at >= 0; at -= 2)
        addTyped(typed[at], typed[at + 1]);
    m_sizeGrid->setVerticalSpacing(2);

    QLayout* head =
        hbox({{m_choice, 1},
              onClick(new QPushButton("&Write my own"), this, [this] { startTyping(); }),
              onClick(new QPushButton("&Open…"), this, [open] { open->trigger(); }),
              onClick(new QPushButton("Save &as…"), this, [this] { saveAs(); })});
    setLayout(vbox({head, {m_editor, 1}, m_sizeGrid, m_work, m_fault, m_listHint}));
    setFocusProxy(m_choice);
    withTopic(m_choice, "language.md#built-in-workloads");
    withTopic(m_editor, "language.md");
    explainText(m_editor, [](const QTextCursor& cursor) {
        const QString line = cursor.block().text();
        return remarkOnWorkload(line.toStdString(),
                                line.left(cursor.positionInBlock()).toUtf8().size());
    });
    completeNames(m_editor, [this](const QTextCursor& cursor) {
        const QString text = m_editor->toPlainText();
        return suggestInWorkload(text.left(cursor.position()).toStdString(),
                                 text.mid(cursor.position()).toStdString());
    });

    connect(m_choice, &QComboBox::currentIndexChanged, this, [this] {
        m_overrides.clear();
        showChoice();
    });
    choose("matmul");
}

void WorkloadEditor::choose(const QString& nameOrPath, const std::vector<Parameter>& overrides) {
    const QSignalBlocker quiet(m_choice);
    if (m_choice->findData(nameOrPath, choiceSourceRole) < 0) {
        m_choice->insertItem(0, QFileInfo(nameOrPath).fileName(), nameOrPath);
        m_choice->setItemData(0, plainToolTip(nameOrPath), Qt::ToolTipRole);
    }
    m_choice->setCurrentIndex(m_choice->findData(nameOrPath, choiceSourceRole));
    m_overrides = overrides;
    showChoice();
}

void WorkloadEditor::choose(const std::string& name, const std::string& text,
                            const std::vector<Parameter>& sizes) {
    if (m_choice->findData(qt(text), choiceTextRole) < 0)
        addTyped(qt(name), qt(text));
    choose(m_choice->itemData(m_choice->findData(qt(text), choiceTextRole)).toString(), sizes);
}

void WorkloadEditor::addTyped(const QString& stem, const QString& text) {
    QString name = stem;
    for (int number = 2; m_choice->findData(name + ".hone", choiceSourceRole) >= 0; ++number)
        name = stem + '_' + QString::number(number);
    const QSignalBlocker quiet(m_choice);
    m_choice->insertItem(0, name + " (not saved)", name + ".hone");
    m_choice->setItemData(0, text, choiceTextRole);
    m_choice->setItemData(0, true, choiceTypedRole);
    m_choice->setCurrentIndex(0);
}

void WorkloadEditor::startTyping() {
    addTyped("untitled", exampleWorkload);
    choose(source());
    m_editor->setFocus();
}

void WorkloadEditor::reread() {
    if (!m_choice->currentData(choiceTextRole).isValid())
        showChoice();
}

void WorkloadEditor::showChoice() {
    m_unreadable.clear();
    const QVariant kept = m_choice->currentData(choiceTextRole);
    QString text = kept.toString();
    try {
        // Where there is no such file, loading it gives the error that lists the built-ins.
        if (const std::string path = source().toStdString(); !kept.isValid())
            text = qt(QFileInfo::exists(source()) ? normalisedText(readTextFile(path))
                                                  : loadWorkload(path).source);
    } catch (const Error& fault) {
        m_unreadable = source() + ": " + faultText(fault);
    }
    disconnect(m_editor, &QPlainTextEdit::textChanged, this, &WorkloadEditor::noteEdit);
    m_editor->setPlainText(text);
    m_text = m_editor->toPlainText();
    connect(m_editor, &QPlainTextEdit::textChanged, this, &WorkloadEditor::noteEdit);
    showSizes({});
    validate();
}

void WorkloadEditor::noteEdit() {
    const QString text = m_editor->toPlainText();
    if (std::exchange(m_text, text) == text)
        return;
    if (isTyped())
        m_choice->setItemData(m_choice->currentIndex(), m_text, choiceTextRole);
    else
        addTyped(QFileInfo(source()).completeBaseName() + "_edited", m_text);
    m_unreadable.clear();
    keepTyped();
    validate();
}

void WorkloadEditor::keepTyped() const {
    constexpr int most = 10;
    QStringList typed; // A name, then its text.
    for (int row = 0; row < m_choice->count() && typed.size() / 2 < most; ++row)
        if (m_choice->itemData(row, choiceTypedRole).toBool())
            typed << m_choice->itemData(row).toString().remove(QRegularExpression("\\.hone$"))
                  << m_choice->itemData(row, choiceTextRole).toString();
    QSettings().setValue("typedWorkloads", typed);
}

void WorkloadEditor::saveAs() {
    QFileDialog dialog(this, "Save the workload", source(), "Workloads (*.hone)");
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix("hone");
    if (dialog.exec() != QDialog::Accepted)
        return;
    try {
        writeFile(dialog.selectedFiles().front().toStdString(), m_text.toStdString());
        const std::vector<Parameter> sizes = overrides();
        if (isTyped()) {
            m_choice->removeItem(m_choice->currentIndex());
            keepTyped();
        }
        choose(dialog.selectedFiles().front(), sizes);
    } catch (const Error& fault) {
        setTextOrHide(m_fault, faultText(fault));
    }
}

void WorkloadEditor::showSizes(const std::vector<Parameter>& declared) {
    constexpr int inARow = 8;
    if (std::exchange(m_declared, declared) == declared)
        return;
    while (QLayoutItem* item = m_sizeGrid->takeAt(0)) {
        delete item->widget();
        delete item;
    }
    QWidget* previous = m_editor;
    for (int shown = 0; shown < countOf(declared); ++shown) {
        const Parameter& parameter = declared[shown];
        const auto given = std::ranges::find(m_overrides, parameter.name, &Parameter::name);
        auto* field =
            named(new QLineEdit(qt(given == m_overrides.end() ? parameter.value : given->value)),
                  qt(parameter.name), qt(parameter.name));
        field->setPlaceholderText(qt(parameter.value));
        connect(field, &QLineEdit::textEdited, this,
                [this, name = parameter.name](const QString& text) {
                    std::erase_if(m_overrides, [&](const Parameter& old) {
                        return old.name == name ||
                               std::ranges::count(m_declared, old.name, &Parameter::name) == 0;
                    });
                    if (!text.trimmed().isEmpty())
                        m_overrides.push_back({name, text.trimmed().toStdString()});
                    validateSizes();
                });
        m_sizeGrid->addWidget(plainLabel(qt(parameter.name)), shown / inARow * 2, shown % inARow);
        m_sizeGrid->addWidget(field, shown / inARow * 2 + 1, shown % inARow);
        setTabOrder(std::exchange(previous, field), field);
    }
    for (int column = 0; column < inARow; ++column)
        m_sizeGrid->setColumnStretch(column, column < countOf(declared) ? 1 : 0);
}

void WorkloadEditor::validate() {
    m_editor->clearError();
    m_textIsSound = false;
    try {
        if (m_unreadable.isEmpty()) {
            showSizes(parseWorkload(m_text.toStdString(), source().toStdString()).parameters);
            m_textIsSound = true;
        }
    } catch (const Error& error) {
        m_editor->showError(error);
    }
    validateSizes();
}

void WorkloadEditor::validateSizes() {
    QString fault = m_unreadable;
    m_workloads.clear();
    try {
        if (m_textIsSound)
            m_workloads = workloadsAt(m_text.toStdString(), source().toStdString(), overrides());
    } catch (const Error& error) {
        fault = faultText(error);
    }
    setTextOrHide(m_fault, fault);
    m_work->setText(m_workloads.empty()       ? " "
                    : m_workloads.size() == 1 ? workText(m_workloads.front())
                                              : QString("%1 sizes; the last has %2")
                                                    .arg(QString::number(m_workloads.size()),
                                                         workText(m_workloads.back())));
    m_listHint->setVisible(!m_declared.empty());
    m_work->setVisible(fault.isEmpty());
    emit changed();
}

std::vector<Parameter> WorkloadEditor::overrides() const {
    std::vector<Parameter> given = m_overrides;
    // Drops defaults, and sizes that typed text no longer declares. Other workloads must have them.
    std::erase_if(given, [this](const Parameter& size) {
        return std::ranges::count(m_declared, size) > 0 ||
               (isTyped() && std::ranges::count(m_declared, size.name, &Parameter::name) == 0);
    });
    return given;
}

QString WorkloadEditor::source() const {
    return m_choice->currentData(choiceSourceRole).toString();
}

bool WorkloadEditor::isTyped() const {
    return m_choice->currentData(choiceTypedRole).toBool();
}

} // namespace hone::gui
