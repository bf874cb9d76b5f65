#include "gui/state/profiles.h"

#include "engine/search/session.h"
#include "engine/support/lists.h"
#include "gui/state/workbench.h"
#include "gui/text.h"

namespace hone::gui {

Profiles& Profiles::of(Workbench& workbench) {
    auto* shared = workbench.findChild<Profiles*>();
    return shared ? *shared : *new Profiles(workbench);
}

Profiles::Profiles(Workbench& workbench) : QObject(&workbench), m_workbench(workbench) {
    connect(&workbench, &Workbench::databaseChanged, this, [this] {
        m_entries.clear();
        m_taking.clear();
        m_attempts.clear();
        // Until the new database's run is on show, panes would request the old one's trials.
        QMetaObject::invokeMethod(this, &Profiles::changed, Qt::QueuedConnection);
    });
}

Profiles::Entry Profiles::entryOf(RecordId trial) const {
    const auto found = std::ranges::find(m_entries, trial, &Entry::trial);
    return found == m_entries.end() ? Entry() : *found;
}

std::shared_ptr<const Profile> Profiles::find(RecordId trial) const {
    return entryOf(trial).profile;
}

QString Profiles::failureOf(RecordId trial) const {
    return entryOf(trial).failure;
}

bool Profiles::wouldPauseSearch() const {
    return m_workbench.timingJobs().queue().phase() != RunQueue::Phase::Idle ||
           std::ranges::any_of(m_workbench.runs(), [](const RunSummary& listed) {
               return listed.run.state == RunState::Running && isSearch(listed.run);
           });
}

void Profiles::request(RecordId trial, Purpose purpose) {
    if (entryOf(trial).trial != trial)
        take(trial, purpose);
}

void Profiles::take(RecordId trial, Purpose purpose) {
    if (!m_taking.insert(trial).second)
        return;
    const auto work = [trial, data = &m_workbench.timingJobs().queue().data()](
                          Session& session, const std::stop_token& stop) {
        std::optional<Profile> profile =
            session.profile(trial, stop, data->ofTrial(session.database(), trial));
        return profile ? Entry{trial, std::make_shared<const Profile>(*std::move(profile))}
                       : Entry{trial, nullptr, "Profiling was stopped."};
    };
    const auto failed = [this, trial](const QString& why) {
        if (!why.isEmpty())
            return keep({trial, nullptr, why});
        m_taking.erase(trial); // It gave way, so it may be requested again.
        emit changed();
    };
    m_workbench.timingJobs().experiment(
        "Profiling " + trialName(trial), this, work, [this](const Entry& entry) { keep(entry); },
        failed, purpose);
    emit changed();
}

void Profiles::keep(Entry entry) {
    constexpr std::size_t mostKept = 16;
    m_taking.erase(entry.trial);
    if (!entry.profile)
        entry.profile = find(entry.trial);
    std::erase_if(m_entries, [&](const Entry& kept) { return kept.trial == entry.trial; });
    m_entries.push_front(std::move(entry));
    m_entries.resize(std::min(m_entries.size(), mostKept));
    emit changed();
}

void Profiles::tryRemedy(RecordId trial, const Remedy& remedy) {
    if (const auto known = attemptAt(trial, remedy);
        known && !known->sweep && known->failure.isEmpty())
        return;
    const AttemptKey key{trial, listOf(remedy.edits, &Remedy::Edit::description)};
    m_attempts[key] = {};
    const auto work = [trial, remedy, data = &m_workbench.timingJobs().queue().data()](
                          Session& session, const std::stop_token& stop) {
        const std::optional<Sweep> sweep =
            session.tryRemedy(trial, remedy, {}, stop, data->forTrial(session.database(), trial));
        return RemedyAttempt{sweep, sweep ? "" : "It was stopped."};
    };
    const auto finish = [this, key](const RemedyAttempt& attempt) {
        if (m_attempts.contains(key))
            m_attempts[key] = attempt;
        emit changed();
    };
    m_workbench.timingJobs().experiment(
        "Timing " + countText(countOf(remedy.edits), "edit") + " beside " + trialName(trial), this,
        work, finish, [finish](const QString& why) { finish({.failure = why}); });
    emit changed();
}

std::optional<RemedyAttempt> Profiles::attemptAt(RecordId trial, const Remedy& remedy) const {
    const AttemptKey key{trial, listOf(remedy.edits, &Remedy::Edit::description)};
    if (const auto found = m_attempts.find(key); found != m_attempts.end())
        return found->second;
    const std::vector<Sweep>& stored = m_workbench.experiments().sweeps;
    const auto latest = std::find_if(stored.rbegin(), stored.rend(), [&](const Sweep& sweep) {
        return sweep.trial == trial && sweep.points.size() == key.second.size() + 1 &&
               std::equal(key.second.begin(), key.second.end(), sweep.points.begin() + 1,
                          [](const std::string& edit, const SweepPoint& point) {
                              return edit == point.decision;
                          });
    });
    return latest == stored.rend() ? std::nullopt : std::optional(RemedyAttempt{*latest});
}

} // namespace hone::gui
