#include "gui/commands.h"

#include "engine/search/tune_job.h"
#include "gui/icons.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/state/obstacles.h"
#include "gui/state/run_request.h"
#include "gui/state/workbench.h"
#include "gui/widgets/buttons.h"

#include <QMainWindow>
#include <QMenuBar>

namespace hone::gui {
namespace {

void describeAction(QAction* action, const QString& text, const QString& tip) {
    const QString keys = action->shortcut().toString(QKeySequence::NativeText);
    action->setText(text);
    action->setStatusTip(tip);
    action->setToolTip(keys.isEmpty() ? tip : tip + " (" + keys + ")");
}

void enableRunCommands(const Commands& commands, Workbench& workbench) {
    const RunQueue& queue = workbench.timingJobs().queue();
    const RunDetails* shown = workbench.run();
    const bool idle = queue.phase() == RunQueue::Phase::Idle;
    const QString obstacle = queue.isSteerable() ? QString()
                             : idle              ? whyNotContinued(shown)
                                                 : "The search is starting or ending.";
    const bool resumes = queue.phase() == RunQueue::Phase::Paused ||
                         (idle && obstacle.isEmpty() && isResumable(shown->run));
    if (const QString text = resumes ? "&Resume" : "&Pause"; commands.pause->text() != text) {
        describeAction(commands.pause, text,
                       resumes ? "Go on with the budget that is left"
                               : "Rest, and free the machine");
        commands.pause->setIcon(iconOf(resumes ? glyphs::play : glyphs::pause));
    }
    enableUnless(commands.pause, idle && !resumes && obstacle.isEmpty()
                                     ? "This run has ended. Extend gives it more budget."
                                     : obstacle);
    enableUnless(commands.extend, obstacle);
    const bool busy = workbench.timingJobs().isBusy();
    enableUnless(commands.stop, !busy ? "Nothing is running in this window."
                                : queue.phase() == RunQueue::Phase::Stopping ? "It is stopping."
                                                                             : "");
    for (QAction* action : {commands.openDatabase, commands.openFolder, commands.newDatabase})
        enableUnless(action, workbench.timingJobs().isWriting()
                                 ? "A run is writing to the open database. Stop it first."
                                 : "");
}

QString whyNoExport(const Workbench& workbench) {
    const RunDetails* shown = workbench.run();
    if (!shown || !can(Ability::Replay, shown->workload))
        return whyNotContinued(shown);
    const auto trial = workbench.currentTrial();
    const bool valid = whyNoTime(trial.get()).isEmpty() && trial->workload.id == shown->workload.id;
    return valid || !shown->best.why.empty() || workbench.network()
               ? ""
               : "This workload has no valid trial yet.";
}

/// Without a baseline, Explain takes the trial's parent or another trial of the run.
QString whyNoRival(const Workbench& workbench, const LoadedTrial& trial) {
    if (const auto baseline = workbench.baseline())
        return baseline->record.target == trial.record.target
                   ? ""
                   : "The baseline ran on another target.";
    const TrialSet& trials = workbench.trials();
    return trial.record.parent || trials.size() - trials.failedCount() > 1
               ? ""
               : "Explain needs two trials. Pin one of another run, or extend this one.";
}

void enableTrialCommands(const Commands& commands, const Workbench& workbench) {
    const auto trial = workbench.currentTrial();
    const auto unlessBaseline = [&](const QString& obstacle) {
        return obstacle.isEmpty() && trial->record.id == workbench.baselineId()
                   ? "This trial is the baseline. Select another."
                   : obstacle;
    };
    enableUnless(commands.selectBest, workbench.trials().best() ? "" : "No trial has a time yet.");
    enableUnless(commands.exportKernel, whyNoExport(workbench));
    enableUnless(commands.saveReport, workbench.run() ? "" : "There is no run yet.");
    enableUnless(commands.pin, unlessBaseline(whyNoTime(trial.get())));
    enableUnless(commands.clearBaseline, workbench.baselineId() != 0 ? "" : "No trial is pinned.");
    enableUnless(commands.profile, whyNotBuilt(trial.get()));
    enableUnless(commands.fork, whyNotBuilt(trial.get()));
    const QString obstacle = unlessBaseline(whyNotTimed(trial.get()));
    enableUnless(commands.explain, obstacle.isEmpty() ? whyNoRival(workbench, *trial) : obstacle);
    enableUnless(commands.filter, workbench.run() ? "" : "There is no run yet.");
}

} // namespace

QAction* makeAction(QObject* parent, const QString& name, const QString& text, const QString& tip,
                    const QKeySequence& keys, const QIcon& icon) {
    auto* action = new QAction(icon, {}, parent);
    action->setObjectName(name);
    action->setShortcut(keys);
    describeAction(action, text, tip);
    return action;
}

Commands::Commands(QMainWindow& window) {
    QMenu* menu = nullptr;
    const auto add = [&](const char* name, const char* text, const char* tip, const char* keys = "",
                         std::optional<Glyph> glyph = {}) {
        menu->addAction(makeAction(&window, name, text, tip, QKeySequence(keys),
                                   glyph ? iconOf(*glyph) : QIcon()));
        return menu->actions().back();
    };
    menu = window.menuBar()->addMenu("&File");
    newRun = add("newRun", "&New run…", "Choose what to tune", "Ctrl+N", glyphs::add);
    openWorkload =
        add("openWorkload", "&Open workload…", "Tune a .hone file", "Ctrl+O", glyphs::open);
    openModel =
        add("openModel", "Open mode&l…", "Tune an ONNX network", "Ctrl+Shift+M", glyphs::open);
    recentMenu = menu->addMenu("Open &recent");
    menu->addSeparator();
    openDatabase = add("openDatabase", "Open &database…", "Browse and add to other runs",
                       "Ctrl+Shift+O", glyphs::database);
    newDatabase = add("newDatabase", "New data&base…", "Keep runs apart", "Ctrl+Shift+N");
    mergeDatabase = add("mergeDatabase", "&Merge database…", "Add another's runs to this one");
    importLog = add("importLog", "&Import TVM log…", "Add the trials of a log to this database",
                    "Ctrl+Shift+I");
    openFolder = add("openFolder", "Open &folder store…", "Browse and add to runs kept as text");
    mergeFolder = add("mergeFolder", "Mer&ge folder store…", "Add a folder's runs to these");
    menu->addSeparator();
    exportKernel =
        add("exportKernel", "&Export…", "Write a kernel as a C library", "Ctrl+E", glyphs::upload);
    saveReport = add("saveReport", "&Save report…", "Write this workload or model as one web page");
    menu->addSeparator();
    quit = add("quit", "&Quit", "Close the window; every trial is kept", "Ctrl+Q");

    menu = runMenu = window.menuBar()->addMenu("&Run");
    start = add("start", "&Start", "Start the run that the launch form describes", "Ctrl+R",
                glyphs::play);
    pause = add("pause", "", "", "Ctrl+P");
    extend = add("extend", "&Extend", "Add half as much budget again", "Ctrl+M", glyphs::extend);
    stop = add("stop", "S&top", "End the work in hand and keep its trials", "Ctrl+.", glyphs::stop);
    retune = add("retune", "Retune &here…", "Tune an imported run's workload on this machine",
                 "Ctrl+Shift+R");
    menu->addSeparator();

    menu = window.menuBar()->addMenu("&Trial");
    selectBest = add("selectBest", "Select the &best", "Of this run", "Ctrl+B", glyphs::star);
    filter = add("filter", "F&ilter", "Show only some trials", "Ctrl+F", glyphs::filter);
    menu->addSeparator();
    pin =
        add("pin", "&Pin as baseline", "Compare other trials with this one", "Ctrl+D", glyphs::pin);
    pin->setIconText("Pin");
    clearBaseline = add("clearBaseline", "&Clear the baseline", "Clear the baseline",
                        "Ctrl+Shift+D", glyphs::close);
    profile =
        add("profile", "P&rofile", "See where its time goes, and why", "Ctrl+U", glyphs::profile);
    fork = add("fork", "&Fork", "Edit a copy of this schedule", "Ctrl+K", glyphs::fork);
    explain = add("explain", "&Explain", "Time each decision that differs from the baseline",
                  "Ctrl+J", glyphs::explain);

    menu = viewMenu = window.menuBar()->addMenu("&View");
    darkTheme = add("darkTheme", "&Dark theme", "Light text on a dark ground", "Ctrl+Shift+T");
    darkTheme->setCheckable(true);
    resetLayout = add("resetLayout", "&Reset the layout", "Put every pane back in its place");

    menu = window.menuBar()->addMenu("&Help");
    manual = add("manual", "&Manual", "Open the manual at what has the focus", "F1");
    about = add("about", "&About Hone", "Its version and licence");
    // A disabled entry says why in its tool tip.
    for (QMenu* each : window.menuBar()->findChildren<QMenu*>())
        each->setToolTipsVisible(true);
}

void connectCommands(const Commands& commands, Workbench& workbench) {
    TimingJobs& timingJobs = workbench.timingJobs();
    RunQueue& queue = timingJobs.queue();
    const auto on = [&workbench](QAction* action, std::function<void()> slot) {
        QObject::connect(action, &QAction::triggered, &workbench, std::move(slot));
    };
    on(commands.pause, [&] {
        if (queue.phase() == RunQueue::Phase::Idle)
            queue.resume(false);
        else if (queue.phase() == RunQueue::Phase::Paused)
            queue.proceed();
        else
            queue.pause();
    });
    on(commands.extend, [&] { queue.isSteerable() ? queue.extend() : queue.resume(true); });
    on(commands.stop, [&] {
        timingJobs.stopExperiments();
        queue.stop();
    });
    on(commands.selectBest, [&] { workbench.selectTrial(workbench.trials().best()->id); });
    on(commands.pin, [&] { workbench.setBaseline(workbench.currentTrialId()); });
    on(commands.clearBaseline, [&] { workbench.setBaseline(0); });
    on(commands.profile, [&] { workbench.profile(workbench.currentTrialId()); });
    on(commands.fork, [&] { workbench.fork(workbench.currentTrialId()); });
    on(commands.explain, [&] { workbench.explain(); });

    const auto enable = [&commands, &workbench] {
        enableRunCommands(commands, workbench);
        enableTrialCommands(commands, workbench);
    };
    for (const auto signal : {&Workbench::runChanged, &Workbench::runUpdated,
                              &Workbench::currentTrialChanged, &Workbench::baselineChanged})
        QObject::connect(&workbench, signal, commands.stop, enable);
    QObject::connect(&workbench, &Workbench::trialsAppended, commands.stop, enable);
    QObject::connect(&timingJobs, &TimingJobs::activityChanged, commands.stop, enable);
    enable();
}

} // namespace hone::gui
