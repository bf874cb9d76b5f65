#pragma once
#include <QAction>

class QMainWindow;
class QMenu;

namespace hone::gui {

class Workbench;

/// The window's actions and menus. Each action's object name is that of its member.
struct Commands {
    explicit Commands(QMainWindow& window);

    QAction* newRun = nullptr;
    QAction* openWorkload = nullptr;
    QAction* openModel = nullptr;
    QAction* openDatabase = nullptr;
    QAction* newDatabase = nullptr;
    QAction* mergeDatabase = nullptr;
    QAction* importLog = nullptr;
    QAction* openFolder = nullptr;
    QAction* mergeFolder = nullptr;
    QAction* exportKernel = nullptr;
    QAction* saveReport = nullptr;
    QAction* quit = nullptr;
    QAction* start = nullptr;
    QAction* pause = nullptr; ///< Also resumes.
    QAction* extend = nullptr;
    QAction* stop = nullptr;
    QAction* retune = nullptr;
    QAction* selectBest = nullptr;
    QAction* pin = nullptr;
    QAction* clearBaseline = nullptr;
    QAction* profile = nullptr;
    QAction* fork = nullptr;
    QAction* explain = nullptr;
    QAction* filter = nullptr;
    QAction* darkTheme = nullptr;
    QAction* resetLayout = nullptr;
    QAction* manual = nullptr;
    QAction* about = nullptr;

    QMenu* recentMenu = nullptr;
    QMenu* runMenu = nullptr;
    QMenu* viewMenu = nullptr;
};

/// Connects the actions that steer runs and act on trials, and enables them when they apply.
void connectCommands(const Commands& commands, Workbench& workbench);

/// An action with a tool tip that names its keys.
QAction* makeAction(QObject* parent, const QString& name, const QString& text, const QString& tip,
                    const QKeySequence& keys = {}, const QIcon& icon = {});

} // namespace hone::gui
