#include "gui/panes/knob_form.h"

#include "gui/look.h"
#include "gui/state/trial_set.h"
#include "gui/text.h"
#include "gui/widgets/context_help.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QFocusEvent>
#include <QFormLayout>
#include <QScrollBar>
#include <QStylePainter>

namespace hone::gui {
namespace {

/// Shortens a decision that does not fit, where QComboBox would cut it off.
class DecisionList final : public QComboBox {
    void paintEvent(QPaintEvent* /*event*/) override {
        QStylePainter painter(this);
        QStyleOptionComboBox option;
        initStyleOption(&option);
        const QRect field = style()->subControlRect(QStyle::CC_ComboBox, &option,
                                                    QStyle::SC_ComboBoxEditField, this);
        option.currentText =
            fontMetrics().elidedText(option.currentText, Qt::ElideMiddle, field.width() - 2);
        painter.drawComplexControl(QStyle::CC_ComboBox, option);
        painter.drawControl(QStyle::CE_ComboBoxLabel, option);
    }
};

std::string stageOfKnob(const Trace::Entry& entry) {
    return entry.knob->name.substr(0, entry.knob->name.find('.'));
}

} // namespace

KnobForm::KnobForm() {
    setWidgetResizable(true);
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::NoFocus);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setAccessibleName(tr("Knobs"));
}

void KnobForm::setKnobs(const std::vector<Trace::Entry>& entries) {
    std::vector<Trace::Entry> open = entries;
    std::erase_if(open, [](const Trace::Entry& entry) { return entry.knob->options.size() < 2; });
    // Groups the knobs by stage, since a walk may return to a stage.
    std::ranges::stable_sort(open, {}, [&](const Trace::Entry& entry) {
        return std::ranges::find(entries, stageOfKnob(entry), stageOfKnob) - entries.begin();
    });
    QStringList names;
    for (const Trace::Entry& entry : open)
        names << qt(entry.knob->name);
    if (names != m_names)
        rebuild(names);
    for (int row = 0; row < countOf(open); ++row) {
        std::vector<std::string> decisions;
        for (const Knob::Option& option : open[row].knob->options)
            decisions.push_back(option.decision.name);
        std::ranges::sort(decisions, naturallyBefore);
        QComboBox* list = m_lists[row];
        list->clear();
        list->addItems(qtList(decisions));
        list->setCurrentText(qt(open[row].decision));
        list->view()->setMinimumWidth(list->view()->sizeHintForColumn(0) + 2 * list->height());
    }
}

void KnobForm::rebuild(const QStringList& names) {
    const QWidget* focused = focusWidget();
    const QString focus = focused && focused->hasFocus() ? focused->objectName() : QString();
    const int top = verticalScrollBar()->value();
    m_names = names;
    m_lists.clear();
    auto* form = new QWidget;
    auto* layout = new QFormLayout(form);
    layout->setContentsMargins(0, 0, 4, 0);

    layout->setVerticalSpacing(4);
    QString stage;
    for (const QString& name : names) {
        if (name.section('.', 0, 0) != stage) {
            stage = name.section('.', 0, 0);
            layout->addRow(colouredLabel(&Colours::muted, tr("Stage %1").arg(stage)));
        }
        auto* list = named(new DecisionList, name, name);
        list->setFocusPolicy(Qt::StrongFocus);
        list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        list->setMinimumContentsLength(6);
        list->installEventFilter(this);
        // Queued, because handling the choice may delete the list that sent it.
        connect(
            list, &QComboBox::textActivated, this,
            [this, name](const QString& decision) { emit chosen(name, decision); },
            Qt::QueuedConnection);
        auto* label = new QLabel;
        label->setTextFormat(Qt::PlainText);
        label->setText(fontMetrics().elidedText(name.section('.', 1), Qt::ElideMiddle,
                                                7 * fontMetrics().height()));
        const auto remarkOn = [this, knob = name.toStdString()](const QString& decision) {
            return remarkOnKnob(m_guide(), {.knob = knob, .decision = decision.toStdString()});
        };
        explainWidget(label, [remarkOn] { return remarkOn({}); });
        explainWidget(list, [remarkOn, list] { return remarkOn(list->currentText()); });
        explainCells(list->view(), [remarkOn](const QModelIndex& item) {
            return remarkOn(item.data().toString());
        });
        layout->addRow(label, list);
        m_lists << list;
    }
    setWidget(form);
    // New widgets join the end of the window's tab order unless they are told otherwise.
    QWidget* before = this;
    setFocusPolicy(Qt::TabFocus);
    for (QComboBox* list : std::as_const(m_lists)) {
        setTabOrder(std::exchange(before, list), list);
        if (list->objectName() == focus)
            list->setFocus();
    }
    setFocusPolicy(Qt::NoFocus);
    verticalScrollBar()->setValue(top);
}

bool KnobForm::eventFilter(QObject* watched, QEvent* event) {
    auto* list = qobject_cast<QComboBox*>(watched);
    if (list && event->type() == QEvent::FocusIn) {
        const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
        if (reason == Qt::TabFocusReason || reason == Qt::BacktabFocusReason)
            ensureWidgetVisible(list, 0);
    }
    // The wheel scrolls the form; it must not turn whichever knob passes under the pointer.
    if (list && event->type() == QEvent::Wheel) {
        event->ignore();
        return true;
    }
    return QScrollArea::eventFilter(watched, event);
}

} // namespace hone::gui
