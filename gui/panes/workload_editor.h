#pragma once
#include "engine/frontend/workload.h"

#include <QWidget>

class QComboBox;
class QGridLayout;
class QLabel;

namespace hone::gui {

class CodeEditor;

/// Chooses a workload, or has one typed, and its sizes. Faults show in place while typing.
/// Editing a built-in or a file makes a copy, and the settings keep the ten newest.
class WorkloadEditor final : public QWidget {
    Q_OBJECT
public:
    explicit WorkloadEditor(QAction* open);

    /// A built-in's name or a file's path.
    void choose(const QString& nameOrPath, const std::vector<Parameter>& overrides = {});
    /// A stored workload, as the built-in if it is one.
    void choose(const std::string& name, const std::string& text,
                const std::vector<Parameter>& sizes);
    /// Begins a workload from a short example.
    void startTyping();
    /// Reads the chosen file again, if the choice is one.
    void reread();

    /// Nothing while there is a fault.
    [[nodiscard]] const std::optional<Workload>& workload() const { return m_workload; }
    [[nodiscard]] std::vector<Parameter> overrides() const;
    /// What a command line calls it. A typed one must first be saved under this name.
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

    QComboBox* m_choice;
    CodeEditor* m_editor;
    QGridLayout* m_sizeGrid;
    QLabel* m_work;
    QLabel* m_fault;
    QString m_unreadable; ///< Why the chosen file cannot be read.
    QString m_text;       ///< As it was last validated.
    std::vector<Parameter> m_declared;
    std::vector<Parameter> m_overrides;
    std::optional<Workload> m_workload;
};

} // namespace hone::gui
