#include "engine/cli/interrupt.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace hone::cli {
namespace {

// A signal handler may not request a stop itself, so it wakes a thread that does.
sem_t wakeUp;
std::atomic_flag interrupted;

void onSignal(int signal) {
    constexpr int killedBySignal = 128;
    if (interrupted.test_and_set())
        _exit(killedBySignal + signal);
    sem_post(&wakeUp);
}

void handleSignals(void (*handler)(int)) {
    struct sigaction action{};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM})
        sigaction(signal, &action, nullptr);
}

} // namespace

InterruptWatch::InterruptWatch() {
    sem_init(&wakeUp, 0, 0);
    m_relay = std::thread([this] {
        while (sem_wait(&wakeUp) != 0) {
        }
        m_source.request_stop();
    });
    handleSignals(onSignal);
}

InterruptWatch::~InterruptWatch() {
    handleSignals(SIG_DFL);
    sem_post(&wakeUp);
    m_relay.join();
    sem_destroy(&wakeUp);
}

} // namespace hone::cli
