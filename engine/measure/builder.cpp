#include "engine/measure/builder.h"

#include "db/stable_hash.h"
#include "engine/backend/cpu/host.h"
#include "engine/measure/worker_client.h"

#include <fmt/core.h>

#include <atomic>
#include <future>

namespace hone {
namespace {

std::string codeHashOf(const CompiledKernel& kernel) {
    const std::string sizes = fmt::format("{} {} ", kernel.persistentBytes, kernel.scratchBytes);
    return fmt::format("{:016x}", stableHash(sizes + kernel.object));
}

BuildResult buildResultOf(const Reply& reply) {
    if (const auto* failure = std::get_if<Failure>(&reply))
        return {.status = failure->timedOut ? TrialStatus::Timeout : TrialStatus::BuildError,
                .message = failure->cause};
    const auto& kernel = std::get<CompiledKernel>(reply);
    return {.kernel = kernel, .codeHash = codeHashOf(kernel)};
}

class WorkerBuilder final : public Builder {
public:
    explicit WorkerBuilder(const WorkerOptions& options)
        : m_timeoutSeconds(options.buildTimeoutSeconds) {
        for (int core = availableCores(); core > 0; --core)
            m_workers.emplace_back(options.command);
    }

    std::vector<std::optional<BuildResult>> build(const MeasureTask& task,
                                                  std::span<const std::vector<Step>> schedules,
                                                  const Interruption& interruption) override {
        const TaskText text = toText(task);
        std::vector<std::optional<BuildResult>> results(schedules.size());
        std::atomic<std::size_t> next = 0;
        const auto keepBusy = [&](WorkerClient& worker) {
            for (std::size_t mine = next++; mine < schedules.size(); mine = next++)
                if (const auto reply = worker.ask(BuildRequest{text, schedules[mine]},
                                                  m_timeoutSeconds, interruption))
                    results[mine] = buildResultOf(*reply);
        };
        std::vector<std::future<void>> threads;
        for (std::size_t n = 0; n < std::min(m_workers.size(), schedules.size()); ++n)
            threads.push_back(std::async(std::launch::async, keepBusy, std::ref(m_workers[n])));
        for (std::future<void>& thread : threads)
            thread.get();
        return results;
    }

private:
    double m_timeoutSeconds;
    std::vector<WorkerClient> m_workers;
};

} // namespace

std::unique_ptr<Builder> makeWorkerBuilder(const WorkerOptions& options) {
    return std::make_unique<WorkerBuilder>(options);
}

} // namespace hone
