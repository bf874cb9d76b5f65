#include "gui/panes/activity_panes.h"

#include "gui/figures/knob_statistics.h"
#include "gui/icons.h"
#include "gui/jobs/background.h"
#include "gui/look.h"
#include "gui/tables/trial_table_model.h"
#include "gui/text.h"
#include "gui/widgets/data_table.h"
#include "gui/widgets/layouts.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QLocale>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolButton>

namespace hone::gui {
namespace {

class TrialsPane final : public QWidget {
public:
    TrialsPane(Workbench& workbench, const QList<QAction*>& trialActions) : m_workbench(workbench) {
        m_table->horizontalHeader()->setSortIndicator(TrialTableModel::Id, Qt::AscendingOrder);
        m_table->setSortingEnabled(true);
        m_table->insertActions(m_table->actions().front(), trialActions);
        auto* copy = named(new QToolButton, "copyTrials");
        copy->setText("Copy as CSV");
        copy->setIcon(iconOf(glyphs::copy));
        copy->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        copy->setToolTip("Copy the trials that pass the filter, with unrounded numbers");
        connect(copy, &QToolButton::clicked, m_table, &DataTable::copyAll);
        m_table->setCopier([this](const std::vector<int>& rows) {
            const QString count = trialCountText(std::ssize(rows));
            m_workbench.inform("Copying " + count + "…");
            m_copying.run(m_model->csvWork(rows), [this, count](const QString& text) {
                QGuiApplication::clipboard()->setText(text);
                m_workbench.inform("Copied " + count);
            });
        });

        m_allKnobs->setCheckable(true);
        m_allKnobs->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
        m_allKnobs->setIconSize({12, 12});
        m_allKnobs->setToolTip("Also show the knobs that took only one decision in this run");
        connect(m_allKnobs, &QToolButton::toggled, this, &TrialsPane::showCount);
        m_count->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
        m_tools->setLayout(hbox({{m_count, 1}, m_allKnobs, copy}, {.spacing = 12}));
        setLayout(vbox({m_table}));
        setFocusProxy(m_table);

        // The mouse moves the cursor and then selects; the keys do it the other way round.
        const auto pick = [this] {
            const QModelIndex current = m_table->currentIndex();
            if (!m_following && m_table->selectionModel()->isSelected(current))
                m_workbench.selectTrial(m_model->trialAt(current.row()));
        };
        connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this, pick);
        connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, pick);
        connect(&workbench, &Workbench::selectionChanged, this, &TrialsPane::showSelection);
        const auto reselect = [this] {
            const int top = m_table->verticalScrollBar()->value();
            if (!m_table->selectionModel()->hasSelection())
                showSelection();
            m_table->verticalScrollBar()->setValue(top);
        };
        connect(m_model, &QAbstractItemModel::modelReset, this, reselect);
        connect(&workbench, &Workbench::trialsUpdated, this, reselect);
        connect(&workbench, &Workbench::filterChanged, this,
                [this] { m_table->scrollTo(m_table->currentIndex()); });
        for (const auto signal :
             {&Workbench::runChanged, &Workbench::runUpdated, &Workbench::filterChanged,
              &Workbench::trialsUpdated, &Workbench::baselineChanged})
            connect(&workbench, signal, this, &TrialsPane::showCount);
        connect(&workbench, &Workbench::trialsAppended, this, &TrialsPane::showCount);
        connect(&workbench, &Workbench::runChanged, this, [this] { fitColumns(0); });
        connect(m_model, &QAbstractItemModel::columnsInserted, this,
                [this](const QModelIndex&, int first) { fitColumns(first); });
        keepRowsInView();
        fitColumns(0);
        showCount();
    }

    /// The count and the copy button.
    [[nodiscard]] QWidget* tools() const { return m_tools; }

private:
    void keepRowsInView() {
        connect(m_model, &QAbstractItemModel::layoutAboutToBeChanged, this, [this] {
            m_inView.clear();
            const int top = m_table->verticalScrollBar()->value();
            const int end =
                std::min(top + m_table->verticalScrollBar()->pageStep(), m_model->rowCount());
            for (int row = top; top > 0 && row < end; ++row)
                m_inView.emplace_back(m_model->index(row, 0), row - top);
        });
        // The view follows most of its rows, and lets one whose time has changed go.
        connect(m_model, &QAbstractItemModel::layoutChanged, this, [this] {
            std::vector<int> tops;
            for (const auto& [index, offset] : m_inView)
                if (index.isValid())
                    tops.push_back(index.row() - offset);
            if (tops.empty())
                return;
            m_table->doItemsLayout();
            std::ranges::sort(tops);
            m_table->verticalScrollBar()->setValue(tops[tops.size() / 2]);
        });
        connect(m_table->horizontalHeader(), &QHeaderView::sortIndicatorChanged, m_table,
                &QTableView::scrollToTop, Qt::QueuedConnection);
    }

    void showSelection() {
        const QScopedValueRollback following(m_following, true);
        const int row = m_model->rowOf(m_workbench.selectedTrial());
        const QModelIndex current = m_table->currentIndex();
        if (row < 0) {
            m_table->clearSelection();
        } else if (row != current.row() || !m_table->selectionModel()->isSelected(current)) {
            const int sideways = m_table->horizontalScrollBar()->value();
            m_table->selectionModel()->setCurrentIndex(m_model->index(row, 0),
                                                       QItemSelectionModel::ClearAndSelect |
                                                           QItemSelectionModel::Rows);
            m_table->scrollTo(m_model->index(row, 0));
            m_table->horizontalScrollBar()->setValue(sideways);
        }
    }

    void showCount() {
        const QLocale english(QLocale::English);
        const int all = m_workbench.trials().size();
        m_count->setText(QString("%1 of %2 %3")
                             .arg(english.toString(m_workbench.passingCount()),
                                  english.toString(all), all == 1 ? "trial" : "trials"));
        const std::optional<std::string> unknown =
            m_workbench.filter().unknownKnob(m_workbench.trials());
        const bool running = m_workbench.run() && m_workbench.run()->run.state == RunState::Running;
        m_table->setEmptyText(
            all == 0  ? (running ? "The first trials are on their way." : "This run has no trials.")
            : unknown ? "This run has no knob named " + qt(*unknown) + "."
                      : "No trial passes the filter.");
        hideIdleColumns();
    }

    /// Hides the columns that would be empty, or the same in every row.
    void hideIdleColumns() {
        const RunDetails* run = m_workbench.run();
        m_table->setColumnHidden(TrialTableModel::AgainstBaseline, !m_workbench.baseline());
        m_table->setColumnHidden(TrialTableModel::Throughput, m_workbench.flops() <= 0);
        m_table->setColumnHidden(TrialTableModel::Predicted, run && run->policy.empty());
        m_table->setColumnHidden(TrialTableModel::Elapsed,
                                 run && !knowsWallTime(run->workload, run->run));
        m_table->setColumnHidden(
            TrialTableModel::Note,
            std::ranges::all_of(m_workbench.trials().rows(),
                                [](const TrialEntry& trial) { return trial.note.empty(); }));
        const std::vector<KnobColumn>& knobs = m_workbench.trials().knobs();
        const auto varying = std::ranges::count_if(knobs, varies);
        const bool folds = varying > 0 && !m_allKnobs->isChecked();
        for (int knob = 0; knob < countOf(knobs); ++knob)
            m_table->setColumnHidden(TrialTableModel::FirstKnob + knob,
                                     folds && !varies(knobs[knob]));
        m_allKnobs->setVisible(varying > 0 && varying < countOf(knobs));
        m_allKnobs->setText(countText(countOf(knobs) - varying, "unvaried knob"));
        m_allKnobs->setIcon(iconOf(folds ? glyphs::folded : glyphs::unfolded, &Colours::muted));
    }

    void fitColumns(int first) {
        const QStringList widest{"00000000",     "000 ms", "", "0.0% slower",
                                 "wrong output", "",       "", "a short remark"};
        const QFontMetrics metrics = fontMetrics();
        for (int column = first; column < m_model->columnCount(); ++column) {
            int width = std::max(
                metrics.horizontalAdvance(widest.value(column)),
                metrics.horizontalAdvance(
                    m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString()));
            if (column >= TrialTableModel::FirstKnob)
                for (const std::string& decision :
                     m_workbench.trials().knobs()[column - TrialTableModel::FirstKnob].decisions)
                    width = std::max(width, std::min(metrics.horizontalAdvance(qt(decision)), 200));
            m_table->setColumnWidth(column, width + 28);
        }
    }

    Workbench& m_workbench;
    TrialTableModel* m_model = new TrialTableModel(m_workbench);
    DataTable* m_table = new DataTable(m_model, "Trials");
    QLabel* m_count = named(elidedLabel(&Colours::muted), "trialCount");
    QToolButton* m_allKnobs = named(new QToolButton, "allKnobs");
    QWidget* m_tools = new QWidget(this);
    /// The rows in view before they move, each with its distance from the top.
    std::vector<std::pair<QPersistentModelIndex, int>> m_inView;
    bool m_following = false; ///< True while the table follows the workbench's selection.
    Background m_copying;
};

} // namespace

DockPage makeTrialsPage(Workbench& workbench, const QList<QAction*>& trialActions) {
    auto* pane = new TrialsPane(workbench, trialActions);
    return {"Trials", pane, pane->tools()};
}

} // namespace hone::gui
