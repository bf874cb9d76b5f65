#pragma once
#include "gui/look.h"

#include <QMainWindow>
#include <QTabBar>
#include <QTabWidget>

namespace hone::gui {

class CodeTab;
struct Commands;
class Workbench;

/// The tabs and the docks around them, laid out as the user last left them.
class Workspace final : public QMainWindow {
    Q_OBJECT
public:
    /// Adds its views and the library's actions to the menus of `commands`.
    Workspace(Workbench& workbench, const Commands& commands);

    void saveLayout() const;
    /// False if the user keeps editing a schedule that would be lost.
    [[nodiscard]] bool releaseEdits();

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void createTabs(const Commands& commands);
    void createDocks(const Commands& commands);
    void resetLayout();
    /// Sizes the docks to suit the window, except those that the user has dragged.
    void fitDocks();
    /// The width or height of each dock, whichever its separator sets, by its name.
    [[nodiscard]] QMap<QString, int> dockSizes() const;
    void showTitles();
    /// Shows the Network tab only for a network's runs, and raises it for each new network.
    void followNetwork();

    Workbench& m_workbench;
    QTabWidget* m_tabs = named(new QTabWidget, "tabs");
    CodeTab* m_code;
    QLabel* m_runTitle = elidedLabel(&Colours::muted);
    QDockWidget* m_library = nullptr;
    QDockWidget* m_inspector = nullptr;
    QDockWidget* m_details = nullptr;
    QTabBar* m_detailTabs = named(new QTabBar, "details", "Details of the run");
    quint64 m_network = 0; ///< The uid of the shown network's first run.
    QMap<QString, int> m_sizesAtPress;
    QStringList m_dragged;
    bool m_laidOut = false;
};

} // namespace hone::gui
