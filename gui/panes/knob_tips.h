#pragma once
/// Puts the sentences of knobs, decisions and steps into the views that name them.
#include <QPointF>

#include <functional>

class QAbstractItemView;
class QComboBox;
class QPlainTextEdit;

namespace hone::gui {

class KnobForm;
class Plot;
class ScheduleDraft;
class Workbench;
struct LoadedTrial;

/// For a table of knobs, by name in its first column, with the baseline's decisions in
/// `baselineColumn` and the current trial's in the others.
void explainDecisions(QAbstractItemView* view, const Workbench& workbench, int baselineColumn);

/// For a list of the current run's knobs, in their order.
void explainKnobList(QComboBox* list, const Workbench& workbench);

/// For a plot of the current run. `knobAt` gives the index of the knob at a point of the axes, or
/// -1. A label with one of its decisions explains that, and marks keep their own tips.
void explainKnobPlot(Plot* plot, const Workbench& workbench, std::function<int(QPointF)> knobAt);

/// For a plot whose rows start with a knob's name and a colon, and lead to the current trial.
void explainChanges(Plot* plot, const Workbench& workbench);

/// For a listing that may be the schedule of `trial`, which may give null.
void explainListing(QPlainTextEdit* listing, std::function<const LoadedTrial*()> trial);

/// Explains the editor's lines and the form's knobs, and completes names. `draft` may give null.
void assistWithSchedule(QPlainTextEdit* editor, KnobForm* form,
                        const std::function<const ScheduleDraft*()>& draft);

} // namespace hone::gui
