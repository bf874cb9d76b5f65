#include "gui/panes/tabs.h"

#include "gui/figures/study_figure.h"
#include "gui/jobs/baseline_kernel_timer.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/look.h"
#include "gui/plots/plot.h"
#include "gui/plots/refresher.h"
#include "gui/state/workbench.h"
#include "gui/tables/study_model.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/choices.h"
#include "gui/widgets/data_table.h"
#include "gui/widgets/layouts.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace hone::gui {
namespace {

constexpr const char* shareOfLimit = "Share of the limit";

class StudiesTab final : public QWidget {
public:
    explicit StudiesTab(Workbench& workbench)
        : m_workbench(workbench), m_queue(workbench.timingJobs().queue()),
          m_baselines(BaselineKernelTimer::of(workbench)), m_refresher(this, [this] { read(); }) {
        m_table->setObjectName("studyTable");
        m_table->setEmptyText("Each size, number of threads and machine gets a row here.");
        m_table->horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
        m_table->horizontalHeader()->setStretchLastSection(true);
        m_table->horizontalHeader()->setResizeContentsPrecision(30);
        setLayout(vbox(
            {controls(), m_live, {splitterOf({m_plot, m_table}, {2200, 1000}, Qt::Vertical), 1}},
            {.spacing = 0}));
        connect(&workbench, &Workbench::databaseChanged, this,
                [this] { m_latest = std::make_shared<Study>(); });
        connect(&workbench, &Workbench::runChanged, &m_refresher, &Refresher::now);
        connect(&workbench, &Workbench::runsChanged, &m_refresher, &Refresher::soon);
        connect(&workbench, &Workbench::trialsAppended, this, &StudiesTab::showQueue);
        connect(&m_baselines, &BaselineKernelTimer::changed, &m_refresher, &Refresher::soon);
        connect(&m_queue, &RunQueue::changed, this, &StudiesTab::showQueue);
        connect(m_plot, &Plot::picked, this, [this](qint64 id) { open(static_cast<int>(id) - 1); });
        connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
                [this](const QModelIndex& row) {
                    if (!m_presenting)
                        open(row.row());
                });
        connect(m_table, &QAbstractItemView::activated, this,
                [this] { m_workbench.showTab(Tab::Summary); });
        showQueue();
    }

private:
    QLayout* controls() {
        for (const auto& [box, wanted] :
             {std::pair(m_quantity, &m_wantedQuantity), std::pair(m_against, &m_wantedAxis)}) {
            box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
            connect(box, &QComboBox::textActivated, this,
                    [this, choice = wanted](const QString& text) {
                        *choice = text;
                        m_plot->resetZoom();
                        present();
                    });
        }
        m_against->setPlaceholderText("nothing yet");
        QPushButton* skip = textButton("skipRun", "Skip this run", "End it, and begin the next");
        QPushButton* stop = textButton("stopStudy", "Stop the study",
                                       "Keep all trials, and drop the runs that wait");
        m_live = widgetOf(hbox({{m_progress, 1},
                                onClick(skip, this, [this] { m_queue.skip(); }),
                                onClick(stop, this, [this] { m_queue.stop(); })},
                               {.spacing = 6, .margins = {8, 0, 8, 6}}));
        QPushButton* more =
            textButton("newStudy", "New study…", "Tune this workload at other sizes or threads");
        return hbox({m_quantity, new QLabel("against"), m_against, spacer(),
                     onClick(more, this, [this] { m_workbench.proposeStudy(); }),
                     onClick(m_copy, this, [this] { m_table->copyAll(); }),
                     onClick(m_save, this, [this] { m_plot->saveAs(); })},
                    {.spacing = 6, .margins = {8, 6, 8, 6}});
    }

    void showQueue() {
        const QString progress = m_queue.studyProgress();
        m_progress->setText(progress);
        m_live->setVisible(!progress.isEmpty());
    }

    void read() {
        showQueue();
        const RunDetails* run = m_workbench.run();
        if (!run) {
            m_study = {};
            return present();
        }
        m_baselines.measureIfTuning();
        m_workbench.read(
            this,
            [latest = m_latest, family = run->workload, runs = m_workbench.runs(),
             tasks = m_workbench.tasks()](Database& database) {
                return *latest = studyOf(database, family, runs, tasks, *latest);
            },
            [this](const Study& study) {
                m_study = study;
                present();
            });
    }

    void open(int place) {
        if (place < 0 || place >= countOf(m_study.points))
            return;
        m_workbench.showRun(m_study.points[place].run);
        m_workbench.selectTrial(m_study.points[place].trial);
    }

    /// The place of the current run's point, or -1.
    [[nodiscard]] int currentPoint() const {
        const RunDetails* run = m_workbench.run();
        const auto found = std::ranges::find_if(m_study.points, [run](const StudyPoint& point) {
            return run && point.workload.id == run->workload.id &&
                   point.target.id == run->target.id;
        });
        return found == m_study.points.end() ? -1
                                             : static_cast<int>(found - m_study.points.begin());
    }

    /// Lists the quantities that the points have, and returns the chosen one, as `studyFigure`
    /// does.
    std::optional<Quantity> offerQuantities() {
        const QStringList names{"GFLOP/s", "GB/s", "Time"}; // In the order of Quantity.
        QStringList offered;
        for (int index = 0; index < names.size() && !m_study.points.empty(); ++index) {
            const auto quantity = static_cast<Quantity>(index);
            if (Speedometer::of(m_study.points.front().workload, quantity).quantity == quantity)
                offered << names[index];
        }
        if (std::ranges::any_of(m_study.points, [](const auto& one) { return bool(one.limit); }))
            offered << shareOfLimit;
        offerItems(*m_quantity, offered, m_wantedQuantity);
        const qsizetype chosen = names.indexOf(m_quantity->currentText());
        return chosen < 0 ? std::nullopt : std::optional(static_cast<Quantity>(chosen));
    }

    void present() {
        const QScopedValueRollback presenting(m_presenting, true);
        const int current = currentPoint();
        const std::optional<Quantity> quantity = offerQuantities();
        QStringList axes;
        for (const StudyAxis& axis : m_study.axes)
            axes << qt(axis.title);
        offerItems(*m_against, axes, m_wantedAxis);
        if (!axes.isEmpty())
            m_plot->setFigure(studyFigure(m_study, m_study.axes[m_against->currentIndex()],
                                          quantity, current + 1));
        else if (!m_queue.studyProgress().isEmpty())
            m_plot->setFigure({.placeholder = "The plot begins when the second run has a time."});
        else
            m_plot->setFigure(
                {.placeholder = "A study plots one workload's best speed at several sizes, numbers "
                                "of threads or machines. Press New study and give a size a list, "
                                "such as 128, 256, 512, or merge another machine's database."});
        m_plot->setCurrent(current + 1);
        m_save->setEnabled(!axes.isEmpty());
        m_copy->setEnabled(!m_study.points.empty());

        m_model->show(m_study.points);
        for (int column = 0; column < m_model->columnCount(); ++column)
            m_table->setColumnHidden(column, !m_model->isWorthShowing(column));

        if (current != m_table->currentIndex().row())
            current < 0 ? m_table->selectionModel()->clear() : m_table->selectRow(current);
    }

    Workbench& m_workbench;
    RunQueue& m_queue;
    BaselineKernelTimer& m_baselines;
    Refresher m_refresher;
    Study m_study;
    std::shared_ptr<Study> m_latest = std::make_shared<Study>(); ///< The reading thread's copy.
    QString m_wantedQuantity;
    QString m_wantedAxis;
    bool m_presenting = false;
    QComboBox* m_quantity = named(new QComboBox, "studyQuantity", "Quantity to plot");
    QComboBox* m_against = named(new QComboBox, "studyAxis", "What to plot it against");
    QPushButton* m_copy = textButton("copyStudy", "Copy as CSV", "Every row, with unrounded times");
    QPushButton* m_save = textButton("saveStudy", "Save…", "Save the plot as PNG or PDF");
    QLabel* m_progress = named(elidedLabel(), "studyProgress");
    QWidget* m_live = nullptr;
    Plot* m_plot = named(new Plot("Study plot"), "studyPlot");
    StudyModel* m_model = new StudyModel;
    DataTable* m_table = new DataTable(m_model, "Best of each size and target");
};

} // namespace

QWidget* makeStudiesTab(Workbench& workbench) {
    return new StudiesTab(workbench);
}

} // namespace hone::gui
