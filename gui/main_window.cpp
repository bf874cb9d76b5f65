#include "gui/main_window.h"

#include "engine/library/import/import.h"
#include "engine/library/import/tvm_workloads.h"
#include "engine/support/error.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/panes/banner.h"
#include "gui/panes/bars.h"
#include "gui/panes/export_dialog.h"
#include "gui/panes/help_window.h"
#include "gui/panes/import_bar.h"
#include "gui/panes/launch_dialog.h"
#include "gui/panes/model_editor.h"
#include "gui/panes/save_report.h"
#include "gui/panes/status_bar.h"
#include "gui/panes/welcome_page.h"
#include "gui/panes/workload_editor.h"
#include "gui/state/recent_files.h"
#include "gui/text.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/layouts.h"
#include "gui/widgets/question.h"
#include "gui/workspace.h"

#include <QApplication>
#include <QCloseEvent>
#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QMimeData>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QTimer>

namespace hone::gui {
namespace {

constexpr const char* databaseFiles = "Databases (*.db);;All files (*)";

/// Applies the saved theme or, the first time, the one most like the desktop's.
void applySavedTheme() {
    const bool desktopIsDark = QApplication::palette().window().color().lightness() < 128;
    theme().setDark(QSettings().value("dark", desktopIsDark).toBool());
}

/// One file of any kind, or any number of logs.
QStringList droppedFiles(const QDropEvent& event) {
    QStringList files;
    for (const QUrl& url : event.mimeData()->urls())
        files << url.toLocalFile();
    const auto isOther = [](const QString& file) { return !isLog(file.toStdString()); };
    return files.contains("") || (files.size() > 1 && std::ranges::any_of(files, isOther))
               ? QStringList()
               : files;
}

QString mergeSummary(const QString& path, const ImportReport& report) {
    QString summary = QString("Merged %1: %2 new, of %3.")
                          .arg(path, QString::number(report.added), trialCountText(report.records));
    if (report.addedSittings > 0)
        summary += " Known trials gained " + countText(report.addedSittings, "sitting") + '.';
    if (!report.skipped.empty())
        summary +=
            QString(" Skipped %1; the first because %2")
                .arg(QString::number(report.skippedCount), qt(report.skipped.front().reason));
    return summary;
}

} // namespace

MainWindow::MainWindow(const std::filesystem::path& database, const WorkerOptions& workers)
    : m_workbench(database, workers), m_commands(*this) {
    applySavedTheme();
    setWindowIcon(applicationIcon());
    setAcceptDrops(true);
    createPanes();
    connectCommands(m_commands, m_workbench);
    connectFileCommands();
    connectOtherCommands();
    if (!restoreGeometry(QSettings().value("geometry").toByteArray())) {
        // With room for the frame.
        resize(QSize(1480, 900).boundedTo(screen()->availableSize() - QSize(0, 32)));
    }

    connect(&m_workbench, &Workbench::warned, m_banner, &Banner::showError);
    connect(&m_workbench, &Workbench::runChanged, this, &MainWindow::showPage);
    connect(&m_workbench.timingJobs().queue(), &RunQueue::changed, this, &MainWindow::showPage);
    connect(&m_workbench, &Workbench::databaseChanged, this,
            [this] { remember(QDir::cleanPath(qt(m_workbench.path()))); });
    listRecentFiles();
}

MainWindow::~MainWindow() {
    // The panes refer to the workbench, so they must go before it does.
    m_workbench.blockSignals(true);
    while (auto* child = findChild<QWidget*>({}, Qt::FindDirectChildrenOnly))
        delete child;
}

void MainWindow::createPanes() {
    m_launch = new LaunchDialog(m_workbench, m_commands.openWorkload, m_commands.openModel, this);
    withTopic(m_launch, "workbench.md#1-tune-and-ship");
    m_banner = named(new Banner, "banner");
    m_welcome = new WelcomePage(m_commands);
    m_workspace = new Workspace(m_workbench, m_commands);
    m_statusBar = new StatusBar(m_workbench);
    m_pages = new QStackedWidget;
    m_pages->addWidget(new QWidget); // Until the database has been read.
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_workspace);
    m_imports = new ImportBar(m_workbench);
    QWidget* imported =
        makeImportedNotice(m_workbench, m_commands.retune, [this](const Retuning& retuning) {
            m_launch->propose(retuning.workload, qt(retuning.note));
        });
    setCentralWidget(widgetOf(vbox({m_banner, m_imports, imported, {m_pages, 1}}, {.spacing = 0})));
    setStatusBar(m_statusBar);

    addToolBar(makeToolBar(m_workbench, m_commands, [this] {
        const WorkloadRecord& workload = m_workbench.run()->workload;
        if (can(Ability::Retune, workload))
            return m_commands.retune->trigger();
        std::vector<Parameter> sizes;
        for (const ParameterRecord& size : workload.parameters)
            sizes.push_back({size.name, size.value});
        m_launch->editor().choose(workload.name, workload.source, sizes);
        m_launch->open();
    }));
    connect(m_welcome, &WelcomePage::fileChosen, this, &MainWindow::openFile, Qt::QueuedConnection);
    connect(m_welcome, &WelcomePage::builtinChosen, this, [this](const QString& name) {
        m_launch->editor().choose(name);
        m_launch->open();
    });
    connect(m_welcome, &WelcomePage::typingChosen, this, [this] {
        m_launch->open();
        m_launch->editor().startTyping();
    });
    connect(m_launch, &QDialog::accepted, m_banner, &QWidget::hide);
    connect(&m_workbench, &Workbench::warned, this, &MainWindow::showPage);
}

void MainWindow::connectFileCommands() {
    const auto onFile = [this](QAction* action, const char* kinds, QFileDialog::FileMode mode,
                               void (MainWindow::*use)(const QString&)) {
        connect(action, &QAction::triggered, this, [=, this] {
            QWidget* parent = m_launch->isVisible() ? static_cast<QWidget*>(m_launch) : this;
            auto* dialog = new QFileDialog(parent, action->iconText().remove("…"), {}, kinds);
            dialog->setAttribute(Qt::WA_DeleteOnClose);
            dialog->setFileMode(mode);
            dialog->setOption(QFileDialog::DontConfirmOverwrite);
            dialog->setOption(QFileDialog::ShowDirsOnly, mode == QFileDialog::Directory);
            if (mode == QFileDialog::AnyFile) {
                dialog->setAcceptMode(QFileDialog::AcceptSave);
                dialog->setDefaultSuffix("db");
            }
            connect(dialog, &QFileDialog::fileSelected, this, use);
            dialog->open();
        });
    };
    onFile(m_commands.openWorkload, "Workloads (*.hone)", QFileDialog::ExistingFile,
           &MainWindow::openFile);
    onFile(m_commands.openModel, "ONNX models (*.onnx);;All files (*)", QFileDialog::ExistingFile,
           &MainWindow::openFile);
    onFile(m_commands.openDatabase, databaseFiles, QFileDialog::ExistingFile,
           &MainWindow::openFile);
    onFile(m_commands.newDatabase, "Databases (*.db)", QFileDialog::AnyFile,
           &MainWindow::createDatabase);
    onFile(m_commands.importLog, "Logs (*.json *.log *.jsonl);;All files (*)",
           QFileDialog::ExistingFile, &MainWindow::importLog);
    onFile(m_commands.mergeDatabase, databaseFiles, QFileDialog::ExistingFile,
           &MainWindow::mergeDatabase);
    onFile(m_commands.openFolder, "", QFileDialog::Directory, &MainWindow::openFile);
    onFile(m_commands.mergeFolder, "", QFileDialog::Directory, &MainWindow::mergeDatabase);
}

void MainWindow::connectOtherCommands() {
    connect(m_commands.newRun, &QAction::triggered, m_launch, &LaunchDialog::open);
    connect(m_commands.start, &QAction::triggered, m_launch, &LaunchDialog::accept);
    connect(m_commands.exportKernel, &QAction::triggered, this, &MainWindow::exportKernel);
    connect(m_commands.saveReport, &QAction::triggered, this,
            [this] { saveReport(m_workbench, this); });
    connect(m_commands.quit, &QAction::triggered, this, &QWidget::close);
    for (const QMenu* menu : menuBar()->findChildren<QMenu*>())
        connect(menu, &QMenu::aboutToHide, m_statusBar, [this] { m_statusBar->mention({}); });
    m_commands.darkTheme->setChecked(theme().isDark());
    connect(m_commands.darkTheme, &QAction::toggled, this, [](bool dark) {
        QSettings().setValue("dark", dark);
        applySavedTheme();
    });
    connectHelp(m_commands.manual, this);
    connect(m_commands.about, &QAction::triggered, this, [this] {
        QMessageBox::about(
            this, "About Hone",
            QString("<h3>Hone %1</h3><p>Tunes tensor programs for the machine that it runs on.</p>"
                    "<p>It is free software under the GNU GPL, version 3 or later. The "
                    "kernels that it exports are yours to ship under any terms.</p>")
                .arg(QCoreApplication::applicationVersion()));
    });
}

void MainWindow::showPage() {
    const bool empty = !m_workbench.run() && m_workbench.timingJobs().queue().entries().empty();
    QWidget* page = empty ? static_cast<QWidget*>(m_welcome) : m_workspace;
    if (m_pages->currentWidget() != page) {
        m_pages->setCurrentWidget(page);
        page->setFocus();
    }
    setWindowTitle(QDir(qt(m_workbench.path())).dirName() + " – Hone");
}

void MainWindow::remember(const QString& path) {
    noteRecentFile(path);
    listRecentFiles();
}

void MainWindow::listRecentFiles() {
    m_welcome->listRecentFiles();
    m_commands.recentMenu->clear();
    for (const QString& path : recentFiles())
        m_commands.recentMenu->addAction(
            QString(path).replace('&', "&&"), this, [this, path] { openFile(path); },
            Qt::QueuedConnection);
    m_commands.recentMenu->setEnabled(!m_commands.recentMenu->isEmpty());
}

bool MainWindow::canLeaveDatabase() {
    if (m_workbench.timingJobs().isWriting())
        m_workbench.warn("A run is writing to the open database. Stop it before opening another.");
    return !m_workbench.timingJobs().isWriting() && m_workspace->releaseEdits();
}

void MainWindow::openFile(const QString& path) {
    const QFileInfo file(path);
    m_banner->hide();
    if (!file.exists()) {
        m_workbench.warn(path + ": there is no such file");
    } else if (file.suffix().toLower() == "hone") {
        remember(file.absoluteFilePath());
        m_launch->editor().choose(file.absoluteFilePath());
        m_launch->open();
    } else if (looksLikeModel(path.toStdString())) {
        remember(file.absoluteFilePath());
        m_launch->modelEditor().choose(file.absoluteFilePath());
        m_launch->open();
    } else if (isLog(path.toStdString())) {
        importLog(file.absoluteFilePath());
    } else if (canLeaveDatabase()) {
        // The database being left joins the recent files, so that the user can return to it.
        if (!m_workbench.runs().empty())
            remember(QDir::cleanPath(qt(m_workbench.path())));
        m_workbench.open(file.absoluteFilePath().toStdString());
    }
}

void MainWindow::tune(const QString& workload, const std::vector<Parameter>& overrides) {
    if (looksLikeModel(workload.toStdString())) {
        ModelEditor& editor = m_launch->modelEditor();
        connect(&editor, &ModelEditor::settled, m_launch, &LaunchDialog::accept,
                Qt::SingleShotConnection);
        editor.choose(QFileInfo(workload).absoluteFilePath(), overrides);
        return;
    }
    m_launch->editor().choose(workload, overrides);
    m_launch->accept();
}

void MainWindow::createDatabase(const QString& path) {
    try {
        if (QFileInfo::exists(path))
            throw Error(path.toStdString() + " exists already", "open it, or choose another name");
        (void)openDatabase(path.toStdString());
        openFile(path);
    } catch (const Error& failure) {
        m_workbench.warn(faultText(failure));
    }
}

void MainWindow::importLog(const QString& path) {
    m_banner->hide();
    m_imports->add(path);
}

void MainWindow::mergeDatabase(const QString& path) {
    if (isLog(path.toStdString()))
        return importLog(path);
    m_workbench.inform("Merging " + path + "…");
    const auto report = std::make_shared<ImportReport>();
    m_workbench.write([report, source = path.toStdString()](
                          Database& database) { *report = importRecords(database, source); },
                      [this, report, path] {
                          m_workbench.inform(mergeSummary(path, *report));
                          m_banner->showNotice(mergeSummary(path, *report));
                      });
}

void MainWindow::exportKernel() {
    auto* dialog = new ExportDialog(m_workbench, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &ExportDialog::exported, m_banner, &Banner::showNotice);
    connect(dialog, &ExportDialog::exported, &m_workbench, &Workbench::inform);
    dialog->open();
}

bool MainWindow::event(QEvent* event) {
    if (event->type() != QEvent::StatusTip)
        return QMainWindow::event(event);
    // Only menus show status tips. A tool button's would hide the message about its action.
    if (QApplication::activePopupWidget() && m_statusBar)
        m_statusBar->mention(static_cast<QStatusTipEvent*>(event)->tip());
    return true;
}

void MainWindow::closeEvent(QCloseEvent* event) {
    event->ignore();
    TimingJobs& timingJobs = m_workbench.timingJobs();
    const auto leave = [this, &timingJobs] {
        m_closing = true;
        timingJobs.queue().stopAll();
        timingJobs.stopExperiments();
        if (QWidget* editing = focusWidget())
            editing->clearFocus(); // Losing the focus saves a note.
    };
    if (!m_closing && !m_workspace->releaseEdits())
        return;
    if (const std::size_t runs = timingJobs.queue().entries().size(); !m_closing && runs > 0) {
        ask(this,
            {.title = "Quit Hone",
             .text =
                 QString(
                     "Stop the run and quit?\nEvery trial is kept, and the run can be resumed.") +
                 (runs > 1 ? " The runs that wait in the queue will not start." : ""),
             .yes = "&Stop and quit",
             .no = "&Keep running"},
            [this, leave] {
                leave();
                close();
            });
        return;
    }
    leave();
    if (timingJobs.isBusy() || m_workbench.isLoading()) {
        QTimer::singleShot(std::chrono::milliseconds(50), this, &QWidget::close);
        return;
    }
    QSettings().setValue("geometry", saveGeometry());
    m_workspace->saveLayout();
    event->accept();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedFiles(*event).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    for (const QString& file : droppedFiles(*event))
        openFile(file);
}

} // namespace hone::gui
