#include "gui/panes/tabs.h"

#include "gui/figures/progress.h"
#include "gui/jobs/baseline_kernel_timer.h"
#include "gui/look.h"
#include "gui/plots/refresher.h"
#include "gui/plots/trial_plot.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/buttons.h"
#include "gui/widgets/layouts.h"

#include <QComboBox>
#include <QMenu>
#include <QPushButton>
#include <QStandardItemModel>

#include <ranges>

namespace hone::gui {
namespace {

class ProgressTab final : public QWidget {
public:
    explicit ProgressTab(Workbench& workbench)
        : m_workbench(workbench), m_baselines(BaselineKernelTimer::of(workbench)),
          m_refresher(this, [this] { refresh(); }) {
        setLayout(vbox({controls(), {m_plot, 1}}, {.spacing = 0}));
        followRun(m_refresher, workbench);
        connect(&workbench, &Workbench::overlaysChanged, &m_refresher, &Refresher::now);
        connect(&m_baselines, &BaselineKernelTimer::changed, &m_refresher, &Refresher::soon);
        connect(m_plot, &Plot::zoomed, this, [this] { m_reset->setEnabled(m_plot->isZoomed()); });
    }

private:
    QLayout* controls() {
        m_quantity->addItems({"GFLOP/s", "GB/s", "Time"}); // In the order of Quantity.
        m_quantity->setAccessibleName("Quantity to plot");
        m_against->addItems({"Trials", "Wall time"});
        m_against->setAccessibleName("Horizontal axis");
        const auto changeView = [this] {
            m_plot->resetZoom();
            m_refresher.now();
        };
        connect(m_quantity, &QComboBox::activated, m_plot, [this, changeView](int index) {
            m_wanted = static_cast<Quantity>(index);
            changeView();
        });
        connect(m_against, &QComboBox::activated, m_plot, changeView);

        auto* menu = new QMenu(m_overlay);
        connect(menu, &QMenu::aboutToShow, menu, [this, menu] { listRuns(*menu); });
        m_overlay->setMenu(menu);
        m_overlay->setStyleSheet("QPushButton { padding-right: 20px; } QPushButton::menu-indicator "
                                 "{ subcontrol-position: right center; right: 5px; }");
        m_overlay->setToolTip("Draw other runs' best-so-far curves over this one");
        m_reset->setEnabled(false);
        m_reset->setToolTip("Fit the whole run (0, or a double click). The wheel zooms.");
        m_save->setToolTip("Save the plot as PNG or PDF");
        connect(m_reset, &QPushButton::clicked, m_plot, &Plot::resetZoom);
        connect(m_save, &QPushButton::clicked, m_plot, &Plot::saveAs);
        m_measure->hide();
        connect(m_measure, &QPushButton::clicked, &m_baselines, &BaselineKernelTimer::measure);

        return hbox({m_quantity, new QLabel("against"), m_against, m_overlay, m_measure, spacer(),
                     m_reset, m_save},
                    {.spacing = 6, .margins = {8, 6, 8, 6}});
    }

    /// The newest runs of the same workload, on any target, and whatever else is overlaid.
    void listRuns(QMenu& menu) {
        constexpr int mostListed = 20;
        menu.clear();
        const RunDetails* current = m_workbench.run();
        for (const RunSummary& summary : std::views::reverse(m_workbench.runs())) {
            const RunRecord& run = summary.run;
            const bool overlaid = m_workbench.isOverlaid(run.id);
            const bool comparable = run.workload == current->workload.id && summary.trials > 1 &&
                                    menu.actions().size() < mostListed;
            if (run.id == current->run.id || !(overlaid || comparable))
                continue;
            const auto task =
                std::ranges::find_if(m_workbench.tasks(), [&](const TaskSummary& known) {
                    return known.workload.id == run.workload && known.target.id == run.target;
                });
            if (task == m_workbench.tasks().end())
                continue;
            QAction* action =
                menu.addAction(overlayName(run, task->workload, task->target, *current)
                                   .simplified()
                                   .replace('&', "&&") +
                               '\t' + trialCountText(summary.trials));
            action->setCheckable(true);
            action->setChecked(overlaid);
            connect(action, &QAction::triggered, &m_workbench,
                    [this, id = run.id](bool on) { m_workbench.setOverlaid(id, on); });
        }
        if (menu.isEmpty())
            menu.addAction("This workload has no other run")->setEnabled(false);
    }

    void refresh() {
        const RunDetails* run = m_workbench.run();
        for (QWidget* control : std::initializer_list<QWidget*>{m_quantity, m_overlay})
            control->setEnabled(run != nullptr);
        m_save->setEnabled(m_workbench.trials().size() > 0);
        m_measure->setToolTip(m_baselines.offer());
        m_measure->setVisible(!m_baselines.offer().isEmpty() && m_baselines.isIncomplete());
        if (!run)
            return m_plot->setFigure({.placeholder = whyNoTrials(run, m_workbench.trials())});
        m_baselines.measureIfTuning();
        for (const Quantity quantity : {Quantity::Gigaflops, Quantity::Gigabytes})
            static_cast<QStandardItemModel*>(m_quantity->model())
                ->item(static_cast<int>(quantity))
                ->setEnabled(Speedometer::of(run->workload, quantity).quantity == quantity);
        if (!knowsWallTime(run->workload, run->run)) {
            m_against->setCurrentIndex(0);
        }
        enableUnless(m_against, knowsWallTime(run->workload, run->run)
                                    ? ""
                                    : "This log does not say when its trials were timed.");
        // Ansor's and AutoTVM's runs have nothing but times.
        const auto hasOnlyTimes = [](const auto& other) {
            return Speedometer::of(other->details.workload).quantity == Quantity::Time;
        };
        const std::optional<Quantity> wanted =
            std::ranges::any_of(m_workbench.overlays(), hasOnlyTimes) ? Quantity::Time : m_wanted;
        if (const int shown = static_cast<int>(Speedometer::of(run->workload, wanted).quantity);
            shown != m_quantity->currentIndex())
            m_quantity->setCurrentIndex(shown);
        m_plot->setFigure(progressFigure(*run, m_workbench.trials(), m_workbench.mask(),
                                         m_workbench.overlays(),
                                         {wanted, m_against->currentIndex() == 1}));
    }

    Workbench& m_workbench;
    BaselineKernelTimer& m_baselines;
    QComboBox* m_quantity = new QComboBox;
    QComboBox* m_against = new QComboBox;
    QPushButton* m_overlay = new QPushButton("Overlay runs");
    QPushButton* m_reset = new QPushButton("Reset zoom");
    QPushButton* m_measure = new QPushButton("Time baseline kernels");
    QPushButton* m_save = new QPushButton("Save…");
    Plot* m_plot = trialPlot("Progress plot", m_workbench);
    std::optional<Quantity> m_wanted;
    Refresher m_refresher;
};

} // namespace

QWidget* makeProgressTab(Workbench& workbench) {
    return new ProgressTab(workbench);
}

} // namespace hone::gui
