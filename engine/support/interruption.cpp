#include "engine/support/interruption.h"

#include <utility>

namespace hone {
namespace {

struct Interrupted {};

thread_local const Interruption* innermostInterruption = nullptr;

class InterruptionScope {
public:
    explicit InterruptionScope(const Interruption& interruption)
        : m_outer(std::exchange(innermostInterruption, &interruption)) {}
    InterruptionScope(const InterruptionScope&) = delete;
    InterruptionScope& operator=(const InterruptionScope&) = delete;
    ~InterruptionScope() { innermostInterruption = m_outer; }

private:
    const Interruption* m_outer;
};

} // namespace

bool runUntil(const Interruption& interruption, const std::function<void()>& work) {
    const InterruptionScope scope(interruption);
    try {
        work();
        return true;
    } catch (const Interrupted&) {
        return false;
    }
}

void interruptionPoint() {
    if (innermostInterruption != nullptr && innermostInterruption->isDue())
        throw Interrupted{};
}

Interruption currentInterruption() {
    return innermostInterruption != nullptr ? *innermostInterruption : Interruption{};
}

} // namespace hone
