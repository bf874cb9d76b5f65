#include "gui/panes/bars.h"

#include "engine/support/error.h"
#include "gui/commands.h"
#include "gui/icons.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QLineEdit>
#include <QTimer>
#include <QToolButton>

namespace hone::gui {
namespace {

constexpr const char* filterHelp =
    "<p>Trials must meet every condition.</p><table cellspacing='4'>"
    "<tr><td><tt>ok failed timeout wrong</tt></td><td>the status</td></tr>"
    "<tr><td><tt>disturbed</tt></td><td>timed only on a busy machine</td></tr>"
    "<tr><td><tt>block.k&gt;=64</tt></td><td>a knob, by the end of its name</td></tr>"
    "<tr><td><tt>register_tile=6x16,4x24</tt></td><td>any of these; also <tt>!=</tt></td></tr>"
    "<tr><td><tt>time&lt;3ms gflops&gt;50 id&gt;100</tt></td><td>a time, speed or id</td></tr>"
    "<tr><td><tt>#212</tt></td><td>one trial</td></tr>"
    "<tr><td><tt>\"any text\"</tt></td><td>in a decision, note or message</td></tr></table>";

class ToolBar final : public QToolBar {
public:
    ToolBar(Workbench& workbench, const Commands& commands,
            const std::function<void()>& otherTargetChosen)
        : m_workbench(workbench) {
        setObjectName("toolBar");
        setAccessibleName("Tool bar");
        setMovable(false);
        setIconSize({16, 16});
        setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        toggleViewAction()->setVisible(false);
        addAction(commands.newRun);
        addSeparator();
        addActions({commands.pause, commands.extend, commands.stop});
        // "Resume" must not push its neighbours from under the mouse.
        widgetForAction(commands.pause)
            ->setMinimumWidth(fontMetrics().horizontalAdvance("Resume") + 44);
        addSeparator();
        addAction(commands.exportKernel);

        m_target->setToolTip("Show this workload's newest run on another target");
        m_target->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        m_target->setMinimumContentsLength(24);
        m_target->setMaximumWidth(52 * fontMetrics().horizontalAdvance('0'));
        m_target->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
        setUpFilter();
        const QList<QAction*> shared{
            addSeparator(), addWidget(m_target),
            addSeparator(), addWidget(baselineChip(commands.clearBaseline)),
            addSeparator(), addWidget(m_filter)};
        const auto followRun = [this, shared] {
            for (QAction* action : shared)
                action->setVisible(m_workbench.run() != nullptr);
            listTargets();
        };
        connect(&workbench, &Workbench::runChanged, this, followRun);
        connect(&workbench, &Workbench::runsChanged, this, &ToolBar::listTargets);
        connect(&workbench, &Workbench::baselineChanged, this, &ToolBar::showBaseline);
        connect(commands.filter, &QAction::triggered, this, [this] {
            m_filter->setFocus();
            m_filter->selectAll();
        });
        connect(m_target, &QComboBox::activated, this, [this, otherTargetChosen] {
            if (const RecordId run = m_target->currentData().toLongLong(); run == 0) {
                listTargets();
                otherTargetChosen();
            } else {
                m_workbench.showRun(run);
            }
        });
        followRun();
        showBaseline();
    }

private:
    [[nodiscard]] QWidget* baselineChip(QAction* clear) {
        m_baseline->setIcon(iconOf(glyphs::pin, &Colours::baseline));
        m_baseline->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        connect(m_baseline, &QToolButton::clicked, this,
                [this] { m_workbench.selectTrial(m_workbench.baselineId()); });
        m_clearBaseline->setDefaultAction(clear);
        for (QToolButton* button : {m_baseline, m_clearBaseline}) {
            button->setIconSize({13, 13});
            button->setStyleSheet("QToolButton { padding: 0; }");
        }
        auto* chip = new QFrame;
        chip->setProperty("chip", true);
        chip->setFixedHeight(m_filter->sizeHint().height() + 2);
        chip->setLayout(
            hbox({m_baseline, m_clearBaseline}, {.spacing = 0, .margins = {6, 0, 6, 0}}));
        return chip;
    }

    void setUpFilter() {
        m_filter->setPlaceholderText("Filter, such as  block.k>=64 ok");
        m_filter->setToolTip(filterHelp);
        withTopic(m_filter, "workbench.md#the-workbench/The filter");
        m_filter->setClearButtonEnabled(true);
        m_filter->addAction(iconOf(glyphs::filter, &Colours::muted), QLineEdit::LeadingPosition);
        m_filterFault = m_filter->addAction(iconOf(glyphs::warning, &Colours::bad),
                                            QLineEdit::TrailingPosition);
        markFilter({});
        m_typing->setSingleShot(true);
        m_typing->setInterval(std::chrono::milliseconds(200));
        connect(m_filter, &QLineEdit::textEdited, m_typing, qOverload<>(&QTimer::start));
        connect(m_typing, &QTimer::timeout, this, [this] { applyFilter(false); });
        connect(m_filter, &QLineEdit::returnPressed, this, [this] { applyFilter(true); });
        connect(m_filterFault, &QAction::triggered, this, [this] { applyFilter(true); });
        connect(&m_workbench, &Workbench::filterChanged, this, [this] {
            if (const QString text = qt(m_workbench.filter().text()); text != m_filter->text())
                m_filter->setText(text);
            markFilter({});
        });
    }

    /// With `complain`, an invalid filter is also reported as a warning.
    void applyFilter(bool complain) {
        m_typing->stop();
        try {
            m_workbench.setFilter(TrialFilter(m_filter->text().toStdString()));
            markFilter({});
        } catch (const Error& fault) {
            markFilter(faultText(fault));
            if (complain)
                m_workbench.warn("Filter: " + faultText(fault));
        }
    }

    void markFilter(const QString& fault) {
        m_filterFault->setVisible(!fault.isEmpty());
        m_filterFault->setToolTip(plainToolTip(fault));
        m_filter->setAccessibleDescription(fault);
    }

    void listTargets() {
        const RunDetails* shown = m_workbench.run();
        if (!shown || m_target->view()->isVisible())
            return;
        m_target->clear();
        for (const TaskSummary& task : m_workbench.tasks()) {
            if (task.workload.id != shown->workload.id)
                continue;
            std::pair<bool, RecordId> chief;
            for (const RunSummary& summary : m_workbench.runs())
                if (summary.run.workload == task.workload.id &&
                    summary.run.target == task.target.id)
                    chief = std::max(
                        chief, {!m_workbench.origins().contains(summary.run.id), summary.run.id});
            const bool isShown = task.target.id == shown->target.id;
            m_target->addItem(iconOf(glyphs::processor), targetText(task.target),
                              qint64{isShown ? shown->run.id : chief.second});
            if (isShown)
                m_target->setCurrentIndex(m_target->count() - 1);
        }
        m_target->addItem(iconOf(glyphs::add), "Tune on another target…");
    }

    void showBaseline() {
        const auto baseline = m_workbench.baseline();
        m_baseline->setEnabled(baseline != nullptr);
        m_baseline->setText(baseline ? QString("Baseline #%1").arg(baseline->record.id)
                                     : "No baseline");
        m_baseline->setToolTip(
            baseline ? QString("Of run %1. Click to inspect it").arg(baseline->record.run)
                     : "Pin a trial to compare others with it");
        m_clearBaseline->setVisible(baseline != nullptr);
    }

    Workbench& m_workbench;
    QComboBox* m_target = named(new QComboBox, "target", "Target");
    QToolButton* m_baseline = named(new QToolButton, "baseline");
    QToolButton* m_clearBaseline = new QToolButton;
    QLineEdit* m_filter = named(new QLineEdit, "filterText", "Filter the trials");
    QAction* m_filterFault = nullptr;
    QTimer* m_typing = new QTimer(this);
};

} // namespace

QToolBar* makeToolBar(Workbench& workbench, const Commands& commands,
                      const std::function<void()>& otherTargetChosen) {
    return new ToolBar(workbench, commands, otherTargetChosen);
}

} // namespace hone::gui
