#pragma once
#include "engine/search/session.h"
#include "gui/models/background.h"

#include <QElapsedTimer>

namespace hone::gui {

struct TuneRequest {
    Workload workload;
    Target target;
    TuneOptions options;
};

/// A Session whose workers start as `workers` says.
[[nodiscard]] Session makeSession(const std::filesystem::path& database,
                                  const WorkerOptions& workers);

/// Runs one search at a time in the background. Its trials reach the window through the database.
class Tuner final : public QObject {
    Q_OBJECT
public:
    enum class Phase : std::uint8_t { Idle, Preparing, Searching, Retiming, Stopping };

    explicit Tuner(WorkerOptions workers);
    /// Stops the search, and waits until its run is closed in the database.
    ~Tuner() override;

    /// Expects the phase Idle.
    void start(const std::filesystem::path& database, const TuneRequest& request);
    void stop();

    [[nodiscard]] Phase phase() const { return m_phase; }
    /// How much of the budget is spent, from 0 to 1.
    [[nodiscard]] double progress() const;
    [[nodiscard]] const WorkerOptions& workers() const { return m_workers; }

signals:
    void phaseChanged();
    void runBegan(hone::RecordId run);
    void failed(const QString& message);

private:
    void enter(Phase phase);
    [[nodiscard]] RunEvents events();

    WorkerOptions m_workers;
    Phase m_phase = Phase::Idle;
    std::stop_source m_stop;
    QElapsedTimer m_clock;
    std::optional<double> m_secondsBudget;
    std::optional<Int> m_trialBudget;
    std::atomic<Int> m_trials = 0;
    Background m_search;
};

} // namespace hone::gui
