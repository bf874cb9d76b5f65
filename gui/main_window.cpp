#include "gui/main_window.h"

#include "gui/look.h"
#include "gui/models/text.h"
#include "gui/panes/banner.h"
#include "gui/panes/export_dialog.h"
#include "gui/panes/inspector.h"
#include "gui/panes/launch_form.h"
#include "gui/panes/run_list.h"
#include "gui/panes/run_page.h"
#include "gui/panes/trial_table.h"

#include <QCloseEvent>
#include <QCoreApplication>
#include <QDockWidget>
#include <QFileDialog>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QProgressBar>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QStatusBar>
#include <QVBoxLayout>

namespace hone::gui {

using Phase = Tuner::Phase;

MainWindow::MainWindow(const std::filesystem::path& database, WorkerOptions workers)
    : m_library(database), m_tuner(std::move(workers)) {
    setWindowTitle("Hone");
    setWindowIcon(applicationIcon());
    resize(QSize(1360, 820).boundedTo(screen()->availableSize()));
    createMenus();
    createPanes();
    createStatusBar();

    connect(&m_library, &Library::failed, m_banner, &Banner::showError);
    connect(&m_library, &Library::runChanged, this, &MainWindow::showState);
    connect(&m_tuner, &Tuner::failed, m_banner, &Banner::showError);
    connect(&m_tuner, &Tuner::runBegan, &m_library, &Library::showRun);
    connect(&m_tuner, &Tuner::phaseChanged, this, &MainWindow::followPhase);
    m_tick.setInterval(std::chrono::seconds(1));
    connect(&m_tick, &QTimer::timeout, this, &MainWindow::showState);
    connect(m_form, &LaunchForm::validityChanged, this, &MainWindow::showState);
    showState();
}

MainWindow::~MainWindow() {
    // The panes refer to the library, so they must go before it does.
    qDeleteAll(findChildren<QDockWidget*>());
    delete centralWidget();
}

void MainWindow::createMenus() {
    const auto add = [this](QMenu* menu, const QString& text, const QKeySequence& keys,
                            const QString& tip, auto slot) {
        QAction* action = menu->addAction(text, keys, this, slot);
        action->setObjectName(QString(text).remove('&').remove(u'…'));
        action->setStatusTip(tip);
        return action;
    };
    QMenu* file = menuBar()->addMenu("&File");
    m_openWorkload = add(file, "&Open workload…", QKeySequence::Open, "Tune a workload of your own",
                         [this] { askForFile("Open a workload", "Workloads (*.hone)"); });
    m_openWorkload->setIconText("File…");
    m_openDatabase =
        add(file, "Open &database…", {"Ctrl+Shift+O"}, "Browse and add to other runs",
            [this] { askForFile("Open a database", "Databases (*.db);;All files (*)"); });
    file->addSeparator();
    m_export = add(file, "&Export…", {"Ctrl+E"}, "Write a kernel as a C library",
                   &MainWindow::exportKernel);
    file->addSeparator();
    add(file, "&Quit", {"Ctrl+Q"}, "Stop any run, keep its trials and leave", &QWidget::close);

    QMenu* run = menuBar()->addMenu("&Run");
    m_start =
        add(run, "&Start", {"Ctrl+R"}, "Search on from any earlier trials", &MainWindow::start);
    m_stop = add(run, "S&top", {"Ctrl+."}, "End the search and keep its trials",
                 [this] { m_tuner.stop(); });

    m_viewMenu = menuBar()->addMenu("&View");
    add(m_viewMenu, "Select the &best trial", {"Ctrl+B"}, "Find it in the plot and the table",
        [this] {
            if (const TuningRecord* best = m_library.trials().best())
                m_library.selectTrial(best->id);
        });
    m_viewMenu->addSeparator();
    add(menuBar()->addMenu("&Help"), "&About Hone", {}, {}, &MainWindow::showAbout);
}

QWidget* MainWindow::launchPane() {
    m_form = new LaunchForm(m_openWorkload);
    auto* scroller = new QScrollArea;
    scroller->setWidget(m_form);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setFocusPolicy(Qt::NoFocus);

    QPushButton* start = buttonFor(m_start);
    start->setStyleSheet(
        QString(
            "QPushButton:enabled { background: %1; color: white; font-weight: bold; border: none; "
            "border-radius: 3px; } QPushButton:enabled:hover, QPushButton:enabled:focus { "
            "background: %2; }")
            .arg(accentColour.name(), accentColour.darker(120).name()));
    auto* buttons = new QHBoxLayout;
    buttons->setContentsMargins(9, 0, 9, 9);
    buttons->addWidget(start, 2);
    buttons->addWidget(buttonFor(m_stop), 1);

    auto* pane = new QWidget;
    auto* layout = new QVBoxLayout(pane);
    layout->setContentsMargins({});
    layout->addWidget(scroller);
    layout->addLayout(buttons);
    return pane;
}

void MainWindow::createPanes() {
    const auto dock = [this](const QString& title, Qt::DockWidgetArea area, QWidget* pane) {
        auto* holder = new QDockWidget(title);
        holder->setObjectName(title);
        holder->setFeatures(QDockWidget::DockWidgetClosable | QDockWidget::DockWidgetMovable);
        holder->setWidget(pane);
        addDockWidget(area, holder);
        m_viewMenu->addAction(holder->toggleViewAction());
        return holder;
    };
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    QDockWidget* launch = dock("New run", Qt::LeftDockWidgetArea, launchPane());
    QDockWidget* runs = dock("Runs", Qt::LeftDockWidgetArea, new RunList(m_library));

    m_banner = new Banner;
    auto* middle = new QWidget;
    auto* layout = new QVBoxLayout(middle);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_banner);
    layout->addWidget(new RunPage(m_library, m_export), 1);
    setCentralWidget(middle);

    QDockWidget* trials = dock("Trials", Qt::BottomDockWidgetArea, new TrialTable(m_library));
    QDockWidget* inspector = dock("Inspector", Qt::RightDockWidgetArea, new Inspector(m_library));
    const int digit = fontMetrics().horizontalAdvance('0');
    resizeDocks({launch, inspector}, {36 * digit, 42 * digit}, Qt::Horizontal);
    resizeDocks({launch, runs, trials}, {440, 270, 240}, Qt::Vertical);
}

void MainWindow::createStatusBar() {
    m_status = plainLabel();
    m_status->setObjectName("status");
    m_status->setIndent(6);
    m_databaseName = colouredLabel(mutedColour());
    m_progress = new QProgressBar;
    m_progress->setAccessibleName("Share of the budget spent");
    m_progress->setFixedSize(180, fontMetrics().height());
    for (QLabel* label : {m_status, m_databaseName})
        label->setWordWrap(false);
    statusBar()->addWidget(m_status, 1);
    statusBar()->addPermanentWidget(m_progress);
    statusBar()->addPermanentWidget(m_databaseName);
}

void MainWindow::askForFile(const QString& title, const QString& filter) {
    if (const QString path = QFileDialog::getOpenFileName(this, title, {}, filter); !path.isEmpty())
        openFile(path);
}

void MainWindow::openFile(const QString& path) {
    const QFileInfo file(path);
    m_banner->hide();
    if (!file.exists())
        m_banner->showError(path + ": there is no such file");
    else if (file.suffix().toLower() == "hone")
        m_form->chooseWorkload(file.absoluteFilePath());
    else
        m_library.open(file.absoluteFilePath().toStdString());
}

void MainWindow::tune(const QString& workload, const std::vector<Parameter>& overrides) {
    m_form->chooseWorkload(workload, overrides);
    m_start->trigger();
}

void MainWindow::start() {
    m_banner->hide();
    if (const std::optional<TuneRequest> request = m_form->request())
        m_tuner.start(m_library.path(), *request);
}

void MainWindow::exportKernel() {
    auto* dialog = new ExportDialog(m_library, m_tuner.workers(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ExportDialog::exported, m_banner, &Banner::showNotice);
    dialog->open();
}

void MainWindow::showAbout() {
    QMessageBox::about(this, "About Hone",
                       QString("Hone %1 tunes tensor programs for the machine that it runs on.\n\n"
                               "It is free software under the GNU GPL, version 3 or later. The "
                               "kernels that it exports are yours to ship under any terms.")
                           .arg(QCoreApplication::applicationVersion()));
}

void MainWindow::followPhase() {
    showState();
    if (m_tuner.phase() != Phase::Idle) {
        m_tick.start();
        return;
    }
    m_tick.stop();
    if (m_closing)
        close();
    else
        m_library.refresh();
}

QString MainWindow::statusText() {
    if (m_tuner.phase() == Phase::Preparing)
        return "Preparing: computing the reference output…";
    if (m_tuner.phase() == Phase::Retiming)
        return "Re-timing the leaders side by side…";
    if (m_tuner.phase() == Phase::Stopping)
        return "Stopping; every trial is kept…";
    const std::optional<RunDetails>& details = m_library.currentRun();
    if (!details)
        return "Ready";
    const RunRecord& run = details->run;
    QStringList parts{QString("Run %1 %2").arg(run.id).arg(qt(nameOf(run.state))),
                      trialCountText(m_library.trials().rowCount()),
                      QString("%1 failed").arg(m_library.trials().failedCount()),
                      QString("%1 s").arg(run.wallSeconds, 0, 'f', 1)};
    if (run.state == RunState::Finished)
        parts << qt(run.endReason);
    return parts.join(" · ");
}

void MainWindow::showState() {
    const bool idle = m_tuner.phase() == Phase::Idle;
    const std::optional<RunDetails>& details = m_library.currentRun();
    m_start->setEnabled(idle && m_form->isValid());
    m_stop->setEnabled(!idle && m_tuner.phase() != Phase::Stopping);
    m_openDatabase->setEnabled(idle);
    // Compiling beside a search would spoil its timings.
    m_export->setEnabled(idle && details && details->bestEver);
    m_status->setText(statusText());
    m_progress->setVisible(!idle);
    if (!idle)
        m_progress->setValue(qRound(100 * m_tuner.progress()));
    m_databaseName->setText("Database: " + qt(m_library.path().filename()));
    m_databaseName->setToolTip(plainToolTip(qt(m_library.path())));
}

void MainWindow::closeEvent(QCloseEvent* event) {
    m_closing = m_tuner.phase() != Phase::Idle;
    event->setAccepted(!m_closing);
    m_tuner.stop();
}

} // namespace hone::gui
