#pragma once
#include "gui/models/library.h"
#include "gui/models/tuner.h"

#include <QMainWindow>

class QLabel;
class QProgressBar;

namespace hone::gui {

class Banner;
class LaunchForm;

/// The workbench. It wires one Library and one Tuner to the panes, and holds no data of its own.
class MainWindow final : public QMainWindow {
    Q_OBJECT
public:
    /// The database is created by the first run, if it does not exist.
    explicit MainWindow(const std::filesystem::path& database, WorkerOptions workers = {});
    ~MainWindow() override;

    /// A `.hone` workload, or else a database.
    void openFile(const QString& path);
    /// Fills in the form and starts, unless the form then shows a fault.
    void tune(const QString& workload, const std::vector<Parameter>& overrides = {});

    [[nodiscard]] Library& library() { return m_library; }
    [[nodiscard]] const Tuner& tuner() const { return m_tuner; }

protected:
    /// During a run, it stops the run and closes once that is stored.
    void closeEvent(QCloseEvent* event) override;

private:
    void createMenus();
    void createPanes();
    void createStatusBar();
    [[nodiscard]] QWidget* launchPane();
    void askForFile(const QString& title, const QString& filter);
    void start();
    void exportKernel();
    void showAbout();
    void followPhase();
    void showState();
    [[nodiscard]] QString statusText();

    Library m_library;
    Tuner m_tuner;
    QAction* m_openWorkload = nullptr;
    QAction* m_openDatabase = nullptr;
    QAction* m_export = nullptr;
    QAction* m_start = nullptr;
    QAction* m_stop = nullptr;
    QMenu* m_viewMenu = nullptr;
    LaunchForm* m_form = nullptr;
    Banner* m_banner = nullptr;
    QLabel* m_status = nullptr;
    QProgressBar* m_progress = nullptr;
    QLabel* m_databaseName = nullptr;
    QTimer m_tick; ///< Moves the progress bar, whichever run is on show.
    bool m_closing = false;
};

} // namespace hone::gui
