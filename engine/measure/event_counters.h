#pragma once
#include "engine/backend/kernel_profile.h"
#include "engine/support/process.h"

#include <sys/types.h>

#include <span>

namespace hone {

/// Something that Linux can count, as perf_event_open(2) names it.
struct CountedEvent {
    const char* name = ""; ///< For people.
    std::uint32_t type = 0;
    std::uint64_t config = 0;
};

/// Cycles, instructions, and the misses of caches and branches.
[[nodiscard]] std::span<const CountedEvent> hardwareEvents();

/// Counts events in the user-space code of some threads of this process. An event that the system
/// refuses for any of them is left out, as most virtual machines and containers refuse all.
class EventCounters {
public:
    /// It starts paused.
    EventCounters(std::span<const pid_t> threads, std::span<const CountedEvent> events);

    void setCounting(bool counting);
    /// The sums over all threads, divided by `calls`.
    [[nodiscard]] std::vector<KernelProfile::Counter> perCall(Int calls) const;

private:
    struct Opened {
        std::string name;
        std::vector<Descriptor> ofThreads;
    };

    std::vector<Opened> m_events;
};

} // namespace hone
