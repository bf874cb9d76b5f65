#pragma once
#include "gui/look.h"
#include "gui/widgets/code_editor.h"

namespace hone::gui {

class PaneDeck;
struct LoadedTrial;

/// All that a log of TVM's tells of a trial's code: its workload and its decisions.
class ImportedCode final : public QWidget {
    Q_OBJECT
public:
    ImportedCode();
    void setTrial(const LoadedTrial& trial);

private:
    QLabel* m_title = named(unwrapped(headingLabel(1.15)), "importedTitle");
    QLabel* m_state = elidedLabel(&Colours::muted);
    CodeEditor* m_workload =
        named(new CodeEditor(Syntax::Workload, tr("Workload")), "importedWorkload");
    CodeEditor* m_decisions =
        named(new CodeEditor(Syntax::Workload, tr("Decisions")), "importedDecisions");
    CodeEditor* m_steps = named(new CodeEditor(Syntax::Workload, tr("Steps")), "importedSteps");
    PaneDeck* m_deck;
};

} // namespace hone::gui
