#include "gui/panes/knob_tips.h"

#include "gui/panes/knob_form.h"
#include "gui/plots/plot.h"
#include "gui/state/schedule_draft.h"
#include "gui/state/workbench.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/name_completer.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QPlainTextEdit>
#include <QTextBlock>

namespace hone::gui {
namespace {

const DecisionRecord* decisionNamed(const LoadedTrial* trial, const std::string& knob) {
    if (!trial)
        return nullptr;
    const auto found = std::ranges::find(trial->record.trace, knob, &DecisionRecord::knob);
    return found == trial->record.trace.end() ? nullptr : &*found;
}

Remark remarkOnRunKnob(const Workbench& workbench, int knob, const std::string& decision = {}) {
    const std::vector<KnobColumn>& knobs = workbench.trials().knobs();
    if (knob < 0 || knob >= countOf(knobs))
        return {};
    return remarkOnKnob(KnobGuide(workbench.run()->target),
                        {.knob = knobs[knob].name, .decision = decision});
}

/// The texts of the labels at a pixel, and of the categories in line with it.
QStringList labelsAt(const Plot& plot, QPoint pixel) {
    QStringList labels;
    const int reach = plot.fontMetrics().height() / 2;
    const Figure& figure = plot.figure();
    for (const Series& series : figure.series) {
        for (const Mark& mark : series.marks) {
            if (series.kind != Series::Kind::Labels)
                break;
            const QPoint off = plot.pixelOf({mark.x, mark.y}) - pixel;
            if (qAbs(off.y()) <= reach &&
                qAbs(off.x()) <= plot.fontMetrics().horizontalAdvance(mark.text) / 2)
                labels << mark.text;
        }
    }
    if (!labels.isEmpty() || !plot.textAt(pixel).isEmpty())
        return labels;
    for (const PlotAxis* axis : {&figure.y, &figure.right}) {
        for (int at = 0; at < countOf(axis->categories); ++at) {
            if (qAbs((axis->places.empty() ? at : axis->places[at]) - plot.pointAt(pixel).y()) <
                0.5)
                labels << axis->categories[at];
        }
    }
    return labels;
}

} // namespace

void explainDecisions(QAbstractItemView* view, const Workbench& workbench, int baselineColumn) {
    explainCells(view, [&workbench, baselineColumn](const QModelIndex& cell) -> Remark {
        const std::string knob = cell.siblingAtColumn(0).data().toString().toStdString();
        auto own = workbench.currentTrial();
        auto other = workbench.baseline();
        if (cell.column() == baselineColumn)
            std::swap(own, other);
        if (const DecisionRecord* decision = decisionNamed(own.get(), knob))
            return remarkOnKnob(KnobGuide(own->target), *decision);
        if (!decisionNamed(other.get(), knob))
            return {};
        Remark remark = remarkOnKnob(KnobGuide(other->target), {knob});
        remark.background = cell.column() == 0 ? "" : "This trial never met the knob.";
        return remark;
    });
}

void explainKnobList(QComboBox* list, const Workbench& workbench) {
    explainWidget(list,
                  [list, &workbench] { return remarkOnRunKnob(workbench, list->currentIndex()); });
    explainCells(list->view(), [&workbench](const QModelIndex& cell) {
        return remarkOnRunKnob(workbench, cell.row());
    });
}

void explainKnobPlot(Plot* plot, const Workbench& workbench, std::function<int(QPointF)> knobAt) {
    explainPoints(plot, [plot, &workbench, knobAt = std::move(knobAt)](QPoint pixel) -> Remark {
        const int knob = plot->figure().placeholder.isEmpty() ? knobAt(plot->pointAt(pixel)) : -1;
        if (knob < 0 || knob >= countOf(workbench.trials().knobs()))
            return {};
        for (const QString& label : labelsAt(*plot, pixel)) {
            if (std::ranges::count(workbench.trials().knobs()[knob].decisions,
                                   label.toStdString()) > 0)
                return remarkOnRunKnob(workbench, knob, label.toStdString());
        }
        return plot->textAt(pixel).isEmpty() ? remarkOnRunKnob(workbench, knob) : Remark{};
    });
}

void explainChanges(Plot* plot, const Workbench& workbench) {
    explainPoints(plot, [plot, &workbench](QPoint pixel) -> Remark {
        const auto trial = workbench.currentTrial();
        const QString knob = labelsAt(*plot, pixel).value(0).section(':', 0, 0);
        const DecisionRecord* decision = decisionNamed(trial.get(), knob.toStdString());
        return decision ? remarkOnKnob(KnobGuide(trial->target), *decision) : Remark{};
    });
}

void explainListing(QPlainTextEdit* listing, std::function<const LoadedTrial*()> trial) {
    explainText(listing, [trial = std::move(trial)](const QTextCursor& cursor) {
        const bool isSchedule = cursor.document()->begin().text().startsWith("hone-schedule");
        return isSchedule && trial() ? remarkOnSchedule(KnobGuide(trial()->target),
                                                        cursor.block().text().toStdString())
                                     : Remark{};
    });
}

void assistWithSchedule(QPlainTextEdit* editor, KnobForm* form,
                        const std::function<const ScheduleDraft*()>& draft) {
    const auto guide = [draft] {
        return draft() ? KnobGuide(draft()->parent().target) : KnobGuide();
    };
    form->setGuide(guide);
    withTopic(editor, "schedules.md#schedule-text");
    explainText(editor, [guide](const QTextCursor& cursor) {
        return remarkOnSchedule(guide(), cursor.block().text().toStdString());
    });
    completeNames(editor, [draft](const QTextCursor& cursor) {
        return draft()
                   ? suggestInSchedule(
                         cursor.block().text().left(cursor.positionInBlock()).toStdString(),
                         draft()->programBefore(cursor.blockNumber() + 1), draft()->parent().target)
                   : Suggestions();
    });
}

} // namespace hone::gui
