#include "gui/state/knob_controls.h"

#include "engine/search/session.h"
#include "gui/figures/knob_figures.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/state/obstacles.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

namespace hone::gui {

KnobControls::KnobControls(Workbench& workbench) : m_workbench(workbench) {
    connect(&workbench, &Workbench::runChanged, this, [this] {
        for (const Sweep& sweep : m_workbench.experiments().sweeps) {
            if (sweep.run == m_workbench.run()->run.id) {
                m_wanted = sweep.knob;
                emit swept();
            }
        }
    });
    connect(&workbench.timingJobs(), &TimingJobs::restrictionsChanged, this,
            &KnobControls::changed);
}

int KnobControls::chosen() const {
    const TrialSet& trials = m_workbench.trials();
    if (const int knob = trials.knobNamed(m_wanted); knob >= 0 || trials.knobs().empty())
        return knob;
    const auto first = std::ranges::find_if(trials.knobs(), varies);
    return first == trials.knobs().end() ? 0 : static_cast<int>(first - trials.knobs().begin());
}

void KnobControls::choose(int knob) {
    const std::vector<KnobColumn>& knobs = m_workbench.trials().knobs();
    if (knob >= 0 && knob < countOf(knobs) &&
        std::exchange(m_wanted, knobs[knob].name) != knobs[knob].name)
        emit changed();
}

std::string KnobControls::name() const {
    return chosen() < 0 ? std::string() : m_workbench.trials().knobs()[chosen()].name;
}

std::optional<std::string> KnobControls::decision() const {
    const std::shared_ptr<const LoadedTrial> trial = m_workbench.currentTrial();
    const RunDetails* run = m_workbench.run();
    if (!trial || !run || trial->record.workload != run->workload.id ||
        trial->record.target != run->target.id)
        return std::nullopt;
    const auto& trace = trial->record.trace;
    const auto found = std::ranges::find(trace, name(), &DecisionRecord::knob);
    return found == trace.end() ? std::nullopt : std::optional(found->decision);
}

bool KnobControls::isHeld() const {
    return m_workbench.timingJobs().restrictions().contains(name());
}

void KnobControls::toggleFreeze() {
    m_wanted = name();
    if (isHeld())
        m_workbench.timingJobs().restrict(name(), {});
    else if (const std::optional<std::string> held = decision())
        m_workbench.timingJobs().restrict(name(), {*held});
}

void KnobControls::freeAll() {
    for (const auto& [knob, decisions] : m_workbench.timingJobs().restrictions())
        m_workbench.timingJobs().restrict(knob, {});
}

QString KnobControls::whyNoSweep() const {
    if (const QString obstacle = whyNotTimed(m_workbench.currentTrial().get()); !obstacle.isEmpty())
        return obstacle;
    if (m_sweeping)
        return "A sweep is under way.";
    return decision() ? "" : "Select a trial that has this knob.";
}

void KnobControls::sweep() {
    if (!whyNoSweep().isEmpty())
        return;
    m_wanted = name();
    m_sweeping = true;
    m_workbench.selectTrial(m_workbench.currentTrial()->record.id);
    const auto time = [trial = m_workbench.currentTrial()->record.id, knob = name(),
                       data = &m_workbench.timingJobs().queue().data()](
                          Session& session, const std::stop_token& stop) {
        return session.sweep(trial, knob, {}, stop, data->forTrial(session.database(), trial));
    };
    const auto keep = [this](const std::optional<Sweep>& sweep) {
        m_sweeping = false;
        if (sweep) {
            m_workbench.inform(sweepVerdict(*sweep));
            emit swept();
        }
        emit changed();
    };
    m_workbench.timingJobs().experiment("Sweeping " + qt(name()), this, time, keep,
                                        [this](const QString& why) {
                                            m_sweeping = false;
                                            m_workbench.warn(why);
                                            emit changed();
                                        });
    emit changed();
}

const Sweep* KnobControls::storedSweep() const {
    const Sweep* chosen = nullptr;
    int bestMatch = 0;
    for (const Sweep& sweep : m_workbench.experiments().sweeps) {
        const auto isCurrent = [this](const SweepPoint& point) {
            return point.trial == m_workbench.currentTrialId();
        };
        const int match = sweep.trial == m_workbench.selectedTrial()     ? 3
                          : sweep.run == m_workbench.run()->run.id       ? 2
                          : std::ranges::any_of(sweep.points, isCurrent) ? 1
                                                                         : 0;
        if (sweep.knob == name() && match >= bestMatch) {
            chosen = &sweep;
            bestMatch = match;
        }
    }
    return chosen;
}

} // namespace hone::gui
