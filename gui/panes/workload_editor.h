#pragma once
#include "engine/frontend/workload.h"
#include "gui/look.h"
#include "gui/widgets/code_editor.h"

#include <QComboBox>
#include <QGridLayout>
#include <QWidget>

namespace hone::gui {

/// Lets the user choose or type a workload and its sizes, and marks errors while typing. Editing a
/// built-in or a file makes a copy, and the settings keep the ten newest copies.
class WorkloadEditor final : public QWidget {
    Q_OBJECT
public:
    explicit WorkloadEditor(QAction* open);

    /// A built-in's name or a file's path.
    void choose(const QString& nameOrPath, const std::vector<Parameter>& overrides = {});
    /// Chooses a stored workload, or the built-in that it equals.
    void choose(const std::string& name, const std::string& text,
                const std::vector<Parameter>& sizes);
    /// Begins a workload from a short example.
    void startTyping();
    /// Reads the chosen file again, if the choice is one.
    void reread();

    /// One for each combination of the sizes' lists. None while there is a fault.
    [[nodiscard]] const std::vector<Workload>& workloads() const { return m_workloads; }
    /// As typed, so a value may be a list.
    [[nodiscard]] std::vector<Parameter> overrides() const;
    /// The workload's name on a command line. A typed workload must first be saved under it.
    [[nodiscard]] QString source() const;
    [[nodiscard]] bool isTyped() const;

signals:
    void changed();

private:
    void addTyped(const QString& stem, const QString& text);
    void showChoice();
    void noteEdit();
    void keepTyped() const;
    void saveAs();
    void showSizes(const std::vector<Parameter>& declared);
    void validate();
    void validateSizes();

    QComboBox* m_choice = named(new QComboBox, "workload", "Workload");
    CodeEditor* m_editor = named(new CodeEditor(Syntax::Workload, "Workload text"), "workloadText");
    QGridLayout* m_sizeGrid = new QGridLayout;
    QLabel* m_listHint = colouredLabel(
        &Colours::muted, "For a study, give a size a list (128, 256), a series (64:1024:x2), or "
                         "the name of a size to move with.");
    QLabel* m_work = colouredLabel(&Colours::muted);
    QLabel* m_fault = named(colouredLabel(&Colours::bad), "fault");
    QString m_unreadable; ///< Why the chosen file cannot be read.
    QString m_text;       ///< The text that was last validated.
    bool m_textIsSound = false;
    std::vector<Parameter> m_declared;
    std::vector<Parameter> m_overrides;
    std::vector<Workload> m_workloads;
};

} // namespace hone::gui
