#include "gui/jobs/side_by_side.h"

#include "engine/search/session.h"
#include "engine/support/error.h"
#include "gui/jobs/timing_jobs.h"
#include "gui/state/workbench.h"

namespace hone::gui {

SideBySide::SideBySide(Workbench& workbench, QObject* parent)
    : QObject(parent), m_workbench(workbench) {
    connect(&workbench, &Workbench::runsChanged, this, &SideBySide::read);
    connect(&workbench, &Workbench::databaseChanged, this, [this] { follow(0, 0); });
}

SideBySide& SideBySide::of(Workbench& workbench) {
    if (auto* shared = workbench.findChild<SideBySide*>())
        return *shared;
    auto* shared = new SideBySide(workbench, &workbench);
    const auto idOf = [](const auto& trial) { return trial ? trial->record.id : 0; };
    for (const auto signal : {&Workbench::currentTrialChanged, &Workbench::baselineChanged})
        connect(&workbench, signal, shared, [shared, &workbench, idOf] {
            shared->follow(idOf(workbench.baseline()), idOf(workbench.currentTrial()));
        });
    return *shared;
}

void SideBySide::follow(RecordId first, RecordId second) {
    if (std::exchange(m_pair, {first, second}) != Pair(first, second))
        m_comparison.reset();
    read();
}

void SideBySide::read() {
    if (m_pair.first == 0 || m_pair.second == 0 || m_pair.first == m_pair.second)
        return;
    const auto compare = [pair = m_pair](Database& database) -> std::optional<Comparison> {
        const std::optional<TuningRecord> first = database.tuningRecord(pair.first);
        const std::optional<TuningRecord> second = database.tuningRecord(pair.second);
        if (!first || !second || !timeOf(*first) || !timeOf(*second) ||
            first->workload != second->workload || first->target != second->target)
            return std::nullopt;
        return storedComparison(database, *first, *second);
    };
    m_workbench.read(this, compare, [this, pair = m_pair](const std::optional<Comparison>& found) {
        if (pair != m_pair)
            return;
        m_comparison = found;
        emit changed();
    });
}

void SideBySide::time() {
    if (!isTiming())
        begin(m_pair, tr("Timing #%1 beside #%2").arg(m_pair.second).arg(m_pair.first));
}

void SideBySide::timeAlone(RecordId trial) {
    begin({trial, trial}, tr("Timing #%1").arg(trial));
}

void SideBySide::begin(Pair pair, const QString& title) {
    m_timing = pair;
    const auto finish = [this, pair] {
        if (m_timing == pair)
            m_timing.reset();
        emit changed();
    };
    m_workbench.timingJobs().experiment(
        title, this,
        [pair, data = &m_workbench.timingJobs().queue().data()](Session& session,
                                                                const std::stop_token& stop) {
            const GivenInputs inputs = data->ofTrial(session.database(), pair.second);
            if (pair.first == pair.second && inputs.empty() &&
                !requireTrial(*openDatabase(session.database()), pair.first).data.empty())
                throw Error("this trial ran on your data, which this window has not read",
                            "start a run with the same Inputs");
            return session.compare(pair.first, pair.second, stop, inputs).has_value();
        },
        [finish](bool) { finish(); },
        [this, finish](const QString& message) {
            m_workbench.warn(message);
            finish();
        });
    emit changed();
}

} // namespace hone::gui
