#include "gui/panes/lineage_view.h"

#include "gui/figures/lineage_figure.h"
#include "gui/look.h"
#include "gui/plots/plot.h"
#include "gui/plots/refresher.h"
#include "gui/plots/trial_plot.h"
#include "gui/state/workbench.h"
#include "gui/widgets/data_table.h"
#include "gui/widgets/layouts.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace hone::gui {
namespace {

class LineageView final : public QWidget {
public:
    explicit LineageView(Workbench& workbench)
        : m_workbench(workbench), m_refresher(this, [this] { read(); }) {
        m_table->setSelectionMode(QAbstractItemView::SingleSelection);
        m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
        m_table->horizontalHeader()->setStretchLastSection(true);
        m_table->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
        m_table->setWordWrap(true);
        setLayout(vbox({splitterOf({m_plot, m_table}, {1000, 1900})}));
        followRun(m_refresher, workbench);
        connect(&workbench, &Workbench::selectionChanged, &m_refresher, &Refresher::now);
        connect(m_plot, &Plot::picked, &workbench, &Workbench::selectTrial);
        connect(m_table->selectionModel(), &QItemSelectionModel::selectionChanged, this,
                [this](const QItemSelection& selected) {
                    if (!m_presenting && !selected.isEmpty())
                        m_workbench.selectTrial(m_model->rows()[selected.front().top()].trial.id);
                });
    }

private:
    [[nodiscard]] int rowOf(RecordId trial) const {
        const std::vector<LineageStep>& steps = m_model->rows();
        const auto found =
            std::ranges::find(steps, trial, [](const LineageStep& step) { return step.trial.id; });
        return found == steps.end() ? -1 : static_cast<int>(found - steps.begin());
    }

    void read() {
        const RecordId last = rowOf(m_workbench.selectedTrial()) >= 0
                                  ? m_model->rows().back().trial.id
                                  : m_workbench.currentTrialId();
        m_workbench.read(
            this,
            [last](Database& database) {
                std::vector<LineageStep> steps = lineageOf(database, last);
                const WorkloadRecord workload =
                    steps.empty() ? WorkloadRecord()
                                  : recounted(database.workload(steps.back().trial.workload));
                return std::pair(std::move(steps), Speedometer::of(workload));
            },
            [this](const auto& found) { present(found.first, found.second); });
    }

    void present(const std::vector<LineageStep>& steps, const Speedometer& speed) {
        const QScopedValueRollback presenting(m_presenting, true);
        m_plot->setFigure(lineageFigure(steps, speed));
        m_plot->setCurrent(m_workbench.selectedTrial());
        m_model->show(steps, speed);
        for (int row = 0; row < countOf(steps); ++row)
            m_table->setRowHeight(
                row, std::max(1, countOf(steps[row].changes)) * fontMetrics().lineSpacing() + 8);
        if (const int row = rowOf(m_workbench.selectedTrial()); row < 0)
            m_table->clearSelection();
        else if (!m_table->selectionModel()->isRowSelected(row))
            m_table->selectRow(row);
    }

    Workbench& m_workbench;
    Refresher m_refresher;
    Plot* m_plot = named(new Plot("Speed of each ancestor"), "lineagePlot");
    LineageModel* m_model = new LineageModel;
    DataTable* m_table = new DataTable(m_model, "Lineage");
    bool m_presenting = false;
};

} // namespace

QWidget* makeLineageView(Workbench& workbench) {
    return new LineageView(workbench);
}

} // namespace hone::gui
