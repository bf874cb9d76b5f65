#include "gui/workspace.h"

#include "engine/library/stored_network.h"
#include "gui/commands.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/panes/activity_panes.h"
#include "gui/panes/code_tab.h"
#include "gui/panes/tabs.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/dock.h"

#include <QEvent>
#include <QMenu>
#include <QSettings>

namespace hone::gui {
namespace {

/// Rises when docks come or go, so that a layout from before is not restored.
constexpr int layoutVersion = 1;

constexpr int problemsTab = 1;
constexpr int queueTab = 2;

QString withCount(const char* title, qint64 count) {
    return count > 0 ? QString("%1 (%2)").arg(title).arg(count) : title;
}

/// Where the manual describes the tab or pane of that title.
QString topicOfPane(const QString& title) {
    static const QMap<QString, QString> topics{
        {"Summary", "workbench.md#1-tune-and-ship/Summary"},
        {"Progress", "workbench.md#1-tune-and-ship/Progress"},
        {"Profile", "profiling.md"},
        {"Knobs", "workbench.md#2-see-what-the-search-decided"},
        {"Compare", "workbench.md#3-learn-why-a-beats-b"},
        {"Code", "workbench.md#4-edit-by-hand"},
        {"Network", "networks.md#in-the-window"},
        {"Studies", "workbench.md#6-study-sizes-threads-and-machines"},
        {"Library", "workbench.md#5-browse-the-history"},
        {"Inspector", "workbench.md#the-workbench/The current trial"},
        {"Trials", "workbench.md#5-browse-the-history/Trials"},
        {"Problems", "measuring.md#how-a-trial-ends"},
        {"Queue", "workbench.md#1-tune-and-ship/Queue"},
        {"Log", "workbench.md#the-workbench"},
    };
    return topics.value(title);
}

} // namespace

Workspace::Workspace(Workbench& workbench, const Commands& commands)
    : m_workbench(workbench), m_code(new CodeTab(workbench)) {
    setWindowFlags(Qt::Widget);
    setCorner(Qt::BottomLeftCorner, Qt::LeftDockWidgetArea);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    createTabs(commands);
    createDocks(commands);
    connect(commands.resetLayout, &QAction::triggered, this, &Workspace::resetLayout);
    connect(&workbench, &Workbench::runUpdated, this, &Workspace::showTitles);
    connect(&workbench, &Workbench::trialsAppended, this, &Workspace::showTitles);
    connect(&workbench.timingJobs().queue(), &RunQueue::changed, this, &Workspace::showTitles);
    connect(&workbench, &Workbench::runChanged, this, &Workspace::followNetwork);
    followNetwork();
}

void Workspace::createTabs(const Commands& commands) {
    m_tabs->tabBar()->setAccessibleName("Views of the run");
    const auto add = [&](QWidget* view, const QString& title, int key) {
        const int tab = m_tabs->addTab(withTopic(view, topicOfPane(title)), title);
        // The settings know a tab by its key, which stays the same when others are added.
        m_tabs->tabBar()->setTabData(tab, key - 1);
        if (QSettings().value("tab", 1).toInt() == key - 1)
            m_tabs->setCurrentIndex(tab);
        QAction* show = makeAction(this, "show" + title, title, "Show this tab",
                                   QKeySequence(QString("Ctrl+%1").arg(key)));
        connect(show, &QAction::triggered, this, [this, tab] {
            m_tabs->setCurrentIndex(tab);
            m_tabs->tabBar()->setFocus();
        });
        commands.viewMenu->insertAction(commands.darkTheme, show);
    };
    // In the order of Tab.
    add(makeSummaryTab(m_workbench), "Summary", 1);
    add(makeProgressTab(m_workbench), "Progress", 2);
    add(makeProfileTab(m_workbench), "Profile", 7);
    add(makeKnobsTab(m_workbench), "Knobs", 3);
    add(makeCompareTab(m_workbench), "Compare", 4);
    add(m_code, "Code", 5);
    add(makeStudiesTab(m_workbench), "Studies", 8);
    add(makeNetworkTab(m_workbench), "Network", 6);
    m_runTitle->setContentsMargins(0, 0, 10, 6);
    m_runTitle->setAlignment(Qt::AlignRight | Qt::AlignBottom);
    m_tabs->installEventFilter(this);
    m_tabs->setCornerWidget(m_runTitle);
    setCentralWidget(m_tabs);
    setFocusProxy(m_tabs);
    commands.viewMenu->insertSeparator(commands.darkTheme);
    connect(&m_workbench, &Workbench::tabRequested, this,
            [this](Tab tab) { m_tabs->setCurrentIndex(static_cast<int>(tab)); });
}

void Workspace::createDocks(const Commands& commands) {
    QWidget* library = makeLibraryPane(m_workbench);
    commands.runMenu->addActions(library->actions());

    m_library = makeDock("Library", library);
    m_inspector = makeDock("Inspector", makeInspector(m_workbench, commands));
    const QList<DockPage> pages{
        makeTrialsPage(m_workbench,
                       {commands.pin, commands.profile, commands.fork, commands.explain}),
        makeProblemsPage(m_workbench),
        makeQueuePage(m_workbench),
        makeLogPage(m_workbench),
    };
    for (const DockPage& page : pages)
        withTopic(page.pane, topicOfPane(page.title));
    m_details = makeDock("Trials", m_detailTabs, pages);
    const std::initializer_list<std::pair<QDockWidget*, const char*>> docks{
        {m_library, "Ctrl+L"}, {m_inspector, "Ctrl+I"}, {m_details, "Ctrl+T"}};
    for (const auto& entry : docks) {
        QDockWidget* dock = entry.first;
        addDockWidget(Qt::LeftDockWidgetArea, dock);
        withTopic(dock, topicOfPane(dock->windowTitle()));
        QAction* go = makeAction(this, "goTo" + dock->windowTitle(), dock->windowTitle(),
                                 "Show this pane and go to it; from within, hide it",
                                 QKeySequence(entry.second));
        connect(go, &QAction::triggered, dock, [dock] { enterOrHide(dock); });
        commands.viewMenu->insertAction(commands.darkTheme, go);
    }
    commands.viewMenu->insertSeparator(commands.darkTheme);
}

void Workspace::showEvent(QShowEvent* event) {
    QMainWindow::showEvent(event);
    if (std::exchange(m_laidOut, true))
        return;
    resetLayout();
    restoreState(QSettings().value("layout").toByteArray(), layoutVersion);
    m_dragged = QSettings().value("draggedDocks").toStringList();
    fitDocks();
}

bool Workspace::event(QEvent* event) {
    // The separators are no widgets, so their drags arrive here.
    if (event->type() == QEvent::MouseButtonPress)
        m_sizesAtPress = dockSizes();
    const bool handled = QMainWindow::event(event);
    if (event->type() == QEvent::MouseButtonRelease) {
        const QMap<QString, int> sizes = dockSizes();
        for (const QString& name : m_sizesAtPress.keys())
            if (sizes[name] != m_sizesAtPress[name] && !m_dragged.contains(name))
                m_dragged << name;
        m_sizesAtPress.clear();
    } else if (event->type() == QEvent::Resize && m_laidOut) {
        fitDocks();
    }
    return handled;
}

bool Workspace::eventFilter(QObject* watched, QEvent* event) {
    if (watched == m_tabs && event->type() == QEvent::Resize)
        showTitles();
    return QMainWindow::eventFilter(watched, event);
}

QMap<QString, int> Workspace::dockSizes() const {
    return {{m_library->objectName(), m_library->width()},
            {m_inspector->objectName(), m_inspector->width()},
            {m_details->objectName(), m_details->height()}};
}

void Workspace::fitDocks() {
    const auto fit = [this](QDockWidget* dock, Qt::DockWidgetArea home, int size) {
        if (dockWidgetArea(dock) == home && !dock->isFloating() &&
            !m_dragged.contains(dock->objectName()))
            resizeDocks({dock}, {size},
                        home == Qt::BottomDockWidgetArea ? Qt::Vertical : Qt::Horizontal);
    };
    const int digit = fontMetrics().horizontalAdvance('0');
    fit(m_library, Qt::LeftDockWidgetArea, std::clamp(width() / 7, 29 * digit, 40 * digit));
    fit(m_inspector, Qt::RightDockWidgetArea,
        std::clamp(width() * 18 / 100, 37 * digit, 52 * digit));
    // A small window needs its height for the tabs, and a large one shares what it has to spare.
    fit(m_details, Qt::BottomDockWidgetArea,
        std::max(height() * 27 / 100, height() / 2 - 10 * fontMetrics().height()));
}

void Workspace::resetLayout() {
    const std::initializer_list<std::pair<QDockWidget*, Qt::DockWidgetArea>> places{
        {m_library, Qt::LeftDockWidgetArea},
        {m_inspector, Qt::RightDockWidgetArea},
        {m_details, Qt::BottomDockWidgetArea}};
    for (const auto& [dock, area] : places) {
        dock->setFloating(false);
        addDockWidget(area, dock);
        dock->show();
    }
    m_dragged.clear();
    fitDocks();
}

void Workspace::saveLayout() const {
    if (!m_laidOut)
        return;
    QSettings settings;
    settings.setValue("layout", saveState(layoutVersion));
    settings.setValue("draggedDocks", m_dragged);
    settings.setValue("tab", m_tabs->tabBar()->tabData(m_tabs->currentIndex()));
}

bool Workspace::releaseEdits() {
    return m_code->releaseEdits();
}

void Workspace::followNetwork() {
    constexpr int tab = static_cast<int>(Tab::Network);
    const NetworkSearch* search = m_workbench.network();
    const quint64 shown = search ? search->lead().uid : 0;
    if (!search && m_tabs->currentIndex() == tab)
        m_tabs->setCurrentIndex(static_cast<int>(Tab::Progress));
    m_tabs->setTabVisible(tab, search != nullptr);
    findChild<QAction*>("showNetwork")->setEnabled(search != nullptr);
    if (std::exchange(m_network, shown) != shown && search)
        m_tabs->setCurrentIndex(tab);
    showTitles();
}

void Workspace::showTitles() {
    const RunDetails* shown = m_workbench.run();
    const QString title = shown ? titleOf(shown->run) + " · " + qt(describe(shown->workload)) : "";
    // The corner takes the room that its text asks for, even from the tabs.
    const int room = m_tabs->width() - m_tabs->tabBar()->sizeHint().width() - 24;
    m_runTitle->setText(fontMetrics().elidedText(title, Qt::ElideRight, room));
    m_runTitle->setToolTip(plainToolTip(title));
    m_detailTabs->setTabText(problemsTab,
                             withCount("Problems", m_workbench.trials().failedCount()));
    m_detailTabs->setTabText(
        queueTab, withCount("Queue", countOf(m_workbench.timingJobs().queue().entries()) - 1));
}

} // namespace hone::gui
