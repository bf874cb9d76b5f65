#include "gui/panes/conditions_box.h"

#include "engine/library/stored_network.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "gui/widgets/layouts.h"

namespace hone::gui {

ConditionsBox::ConditionsBox(Workbench& workbench)
    : m_workbench(workbench),
      m_dropPins(
          textButton("dropPins", "Drop the pins", "Let trials with other decisions be the best")) {
    m_why->setAlignment(Qt::AlignTop);
    setFixedHeight(fontMetrics().height());
    setLayout(hbox({{m_why, 1}, vbox({m_dropData, m_dropPins}, {.spacing = 3})}));
    onClick(m_dropData, this, [this] { drop(true); })->hide();
    onClick(m_dropPins, this, [this] { drop(false); })->hide();
    connect(&workbench, &Workbench::runsChanged, this, &ConditionsBox::read);
    read();
}

void ConditionsBox::showFor(bool network) {
    if (std::exchange(m_ofNetwork, network) != network)
        read();
}

void ConditionsBox::read() {
    const RunDetails* shown = m_workbench.run();
    if (!shown)
        return;
    std::vector<Task> tasks{{.workload = shown->workload.id}};
    if (const NetworkSearch* network = m_workbench.network(); network && m_ofNetwork) {
        tasks.clear();
        for (const NetworkSearch::Task& task : network->tasks)
            tasks.push_back({qt(task.name), task.run.run.workload});
    }
    const auto work = [tasks, target = shown->target.id](Database& database) {
        const std::vector<RunSummary> runs = database.runs();
        std::vector<Task> known = tasks;
        for (Task& task : known)
            task.best = bestOf(database, runs, task.workload, target);
        return known;
    };
    m_workbench.read(this, work, [this](const std::vector<Task>& known) { present(known); });
}

void ConditionsBox::present(const std::vector<Task>& tasks) {
    m_tasks = tasks;
    QStringList lines;
    QStringList held;
    bool data = false;
    bool pins = false;
    for (const auto& [name, workload, best] : tasks) {
        data = data || !best.conditions.data.empty();
        pins = pins || !best.conditions.pins.empty();
        const QString why = qt(best.why);
        if (name.isEmpty())
            lines << (best.trial ? QString("The best is trial %1. ").arg(best.trial->id) + why
                                 : why);
        if (!name.isEmpty() && !best.conditions.empty()) {
            lines << name + ": " + why;
            held << name;
        }
    }
    m_why->setToolTip(plainToolTip(lines.join('\n')));
    m_why->setText(lines.isEmpty()     ? "Each task ships its fastest valid trial."
                   : lines.size() == 1 ? lines.front()
                                       : "Held to your data or to pins: " + held.join(", "));
    m_dropData->setVisible(data);
    m_dropPins->setVisible(pins);
    // A form would give a wrapping label the height that it needs at its narrowest.
    const bool isBrief = !data && !pins && fontMetrics().horizontalAdvance(m_why->text()) < width();
    setFixedHeight(isBrief ? fontMetrics().height() : m_dropData->sizeHint().height() * 2 + 3);
}

void ConditionsBox::drop(bool data) {
    m_workbench.write(
        [tasks = m_tasks, target = m_workbench.run()->target.id, data](Database& database) {
            for (const Task& task : tasks) {
                if (data)
                    dropData(database, task.workload);
                else
                    dropPins(database, task.workload, target);
            }
        });
}

} // namespace hone::gui
