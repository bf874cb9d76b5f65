#include "gui/models/yardstick_keeper.h"

#include "engine/backend/cpu/host.h"
#include "engine/measure/openblas.h"
#include "engine/search/session.h"
#include "engine/target/target_json.h"
#include "gui/models/lab.h"
#include "gui/models/workbench.h"

namespace hone::gui {
namespace {

/// Stands for the code hash in OpenBLAS's measurement record. Stored, so it never changes.
constexpr const char* openBlasCode = "openblas";

bool isThisMachine(Target target) {
    const int threads = target.threads;
    target.cold = false;
    return threads <= hostTarget().threads && identityOf(target) == identityOf(hostTarget(threads));
}

} // namespace

YardstickKeeper& YardstickKeeper::of(Workbench& workbench) {
    auto* keeper = workbench.findChild<YardstickKeeper*>();
    return keeper ? *keeper : *new YardstickKeeper(workbench);
}

YardstickKeeper::YardstickKeeper(Workbench& workbench)
    : QObject(&workbench), m_workbench(workbench) {
    connect(&workbench, &Workbench::databaseChanged, this, [this] {
        m_task = {};
        m_yardsticks = {};
        m_attempted.clear();
    });
    connect(&workbench, &Workbench::runChanged, this, &YardstickKeeper::follow);
    connect(&workbench, &Workbench::runUpdated, this, &YardstickKeeper::changed);
    follow();
}

YardstickKeeper::Task YardstickKeeper::currentTask() const {
    const RunDetails* run = m_workbench.run();
    return run ? Task(run->workload.id, run->target.id) : Task();
}

void YardstickKeeper::follow() {
    if (std::exchange(m_task, currentTask()) != currentTask())
        m_yardsticks = {};
    const RunDetails* run = m_workbench.run();
    m_measurable = false;
    m_tunedHere = run && run->run.state == RunState::Running && m_workbench.lab().isBusy();
    if (run)
        load();
}

void YardstickKeeper::load() {
    const auto read = [task = m_task, run = *m_workbench.run()](Database& database) {
        const auto blas = database.measurement(task.first, task.second, openBlasCode);
        const Yardsticks found{untunedSeconds(database, task.first, task.second),
                               blas ? std::optional(blas->seconds) : std::nullopt};
        const bool measurable =
            run.machine && isThisMachine(*run.machine) &&
            (!found.untuned || (!blas && asPlainMatmul(workloadOf(run.workload).program)));
        return std::pair(found, measurable);
    };
    m_workbench.read(this, read, [this, task = m_task](const std::pair<Yardsticks, bool>& answer) {
        if (task != m_task)
            return;
        std::tie(m_yardsticks, m_measurable) = answer;
        emit changed();
    });
}

bool YardstickKeeper::canMeasure() const {
    // The Lab rests its own searches, but cannot rest another process's.
    const bool othersTune = !m_workbench.lab().isBusy() &&
                            std::ranges::any_of(m_workbench.runs(), [](const RunSummary& run) {
                                return run.run.state == RunState::Running;
                            });
    return m_measurable && !m_attempted.contains(m_task) && !othersTune;
}

void YardstickKeeper::measureIfTuning() {
    if (m_tunedHere && m_workbench.trials().bestRow() >= 0)
        measure();
}

void YardstickKeeper::measure() {
    if (!canMeasure())
        return;
    m_attempted.insert(m_task);
    const auto time = [run = *m_workbench.run(), needsBlas = !m_yardsticks.openBlas,
                       workers = m_workbench.lab().workers()](Session& session,
                                                              const std::stop_token& stop) {
        const Workload workload = workloadOf(run.workload);
        session.timeUntuned(workload, *run.machine, stop);
        const auto blas = needsBlas
                              ? timeOpenBlas({workload.program, *run.machine}, workers, {stop})
                              : std::nullopt;
        return std::pair(blas, stop.stop_requested());
    };
    const auto store = [this, task = m_task, path = m_workbench.path()](const auto& answer) {
        const auto& [blas, stopped] = answer;
        if (path != m_workbench.path())
            return;
        if (stopped) {
            m_attempted.erase(task);
            m_tunedHere = false;
        }
        if (blas) {
            const MeasurementRecord record{task.first, task.second, openBlasCode, blas->seconds,
                                           blas->samples};
            m_workbench.write([record](Database& database) { database.commitMeasurement(record); });
        }
        if (m_workbench.run())
            load();
    };
    m_workbench.lab().experiment("Timing the yardsticks", this, time, store,
                                 [this](const QString& why) { m_workbench.inform(why); });
    emit changed();
}

} // namespace hone::gui
