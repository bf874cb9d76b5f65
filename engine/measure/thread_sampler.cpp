#include "engine/measure/thread_sampler.h"

#include "engine/support/error.h"
#include "engine/support/lists.h"

#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <random>
#include <thread>

namespace hone {
namespace {

// A signal may arrive after its sampler has ended, so handlers find it through these.
std::atomic<ThreadSampler*> activeSampler;
std::atomic<int> runningHandlers;

std::uintptr_t programCounter(const void* context) {
    const mcontext_t& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__aarch64__)
    return registers.pc;
#else
    return registers.gregs[REG_RIP];
#endif
}

} // namespace

std::vector<pid_t> threadsOf(hone_pool* pool, int threads) {
    using Clock = std::chrono::steady_clock;
    struct RollCall {
        std::vector<pid_t> ids;
        std::atomic<int> missing;
        /// The system may have refused the pool some of its threads.
        Clock::time_point end = Clock::now() + std::chrono::seconds(5);
    } roll{std::vector<pid_t>(threads), threads};
    // A thread that waits in its own task cannot steal another's.
    const hone_task answer = [](void* closure, std::int64_t /*task*/, std::int64_t thread) {
        auto& call = *static_cast<RollCall*>(closure);
        call.ids[thread] = gettid();
        for (--call.missing; call.missing > 0 && Clock::now() < call.end;)
            std::this_thread::yield();
    };
    hone_pool_run(pool, answer, &roll, threads);
    std::erase(roll.ids, 0);
    return roll.ids;
}

struct ThreadSampler::Watched {
    Watched(pid_t thread, int number, std::size_t bins) : inBins(bins), m_random(thread) {
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = SIGPROF;
        event.sigev_value.sival_int = number;
        event._sigev_un._tid = thread;
        if (timer_create(CLOCK_MONOTONIC, &event, &m_timer) != 0)
            throw Error(std::string("cannot create a timer to sample with: ") +
                        std::strerror(errno));
    }
    Watched(const Watched&) = delete;
    Watched& operator=(const Watched&) = delete;
    ~Watched() { timer_delete(m_timer); }

    /// The timer is set anew after each sample, so signals cannot pile up where they are slow.
    void setTimer() {
        constexpr long shortestNanoseconds = 100'000;
        constexpr long spreadNanoseconds = 200'000;
        itimerspec next{};
        next.it_value.tv_nsec =
            shortestNanoseconds + static_cast<long>(m_random() % spreadNanoseconds);
        timer_settime(m_timer, 0, &next, nullptr);
    }

    void count(const std::vector<std::uintptr_t>& edges, std::uintptr_t address) {
        const auto above = std::ranges::upper_bound(edges, address);
        if (above != edges.begin() && above != edges.end())
            ++inBins[above - edges.begin() - 1];
        ++total;
    }

    std::vector<std::uint32_t> inBins;
    std::atomic<std::uint32_t> total = 0;

private:
    timer_t m_timer{};
    std::minstd_rand m_random;
};

ThreadSampler::ThreadSampler(std::span<const pid_t> threads, std::vector<std::uintptr_t> edges)
    : m_edges(std::move(edges)) {
    for (const pid_t thread : threads)
        m_threads.push_back(std::make_unique<Watched>(thread, static_cast<int>(m_threads.size()),
                                                      m_edges.size() - 1));

    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* context) {
        const int savedError = errno;
        ++runningHandlers;
        const ThreadSampler* sampler = activeSampler;
        const auto number = static_cast<std::size_t>(info->si_value.sival_int);
        if (sampler && info->si_code == SI_TIMER && number < sampler->m_threads.size()) {
            Watched& thread = *sampler->m_threads[number];
            if (sampler->m_counting)
                thread.count(sampler->m_edges, programCounter(context));
            thread.setTimer();
        }
        --runningHandlers;
        errno = savedError;
    };
    sigaction(SIGPROF, &action, nullptr);
    activeSampler = this;
    for (const auto& thread : m_threads)
        thread->setTimer();
}

ThreadSampler::~ThreadSampler() {
    stop();
}

void ThreadSampler::stop() {
    activeSampler = nullptr;
    while (runningHandlers > 0)
        std::this_thread::yield();
}

std::uint32_t ThreadSampler::progress() const {
    return m_threads.front()->total;
}

std::vector<ThreadSampler::Counts> ThreadSampler::finish() {
    stop();
    return listOf(m_threads, [](const auto& thread) {
        return Counts{std::move(thread->inBins), thread->total};
    });
}

} // namespace hone
