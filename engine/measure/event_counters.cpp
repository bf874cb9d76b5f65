#include "engine/measure/event_counters.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace hone {

std::span<const CountedEvent> hardwareEvents() {
    constexpr std::uint64_t l1ReadMisses = PERF_COUNT_HW_CACHE_L1D |
                                           PERF_COUNT_HW_CACHE_OP_READ << 8 |
                                           PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
    static constexpr auto events = std::to_array<CountedEvent>(
        {{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
         {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
         {"L1 misses", PERF_TYPE_HW_CACHE, l1ReadMisses},
         {"last-level misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
         {"branch misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}});
    return events;
}

EventCounters::EventCounters(std::span<const pid_t> threads, std::span<const CountedEvent> events) {
    for (const CountedEvent& event : events) {
        perf_event_attr request{};
        request.size = sizeof request;
        request.type = event.type;
        request.config = event.config;
        request.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        request.disabled = 1;
        request.exclude_kernel = 1;
        request.exclude_hv = 1;
        Opened opened{event.name};
        for (const pid_t thread : threads) {
            const long file =
                syscall(SYS_perf_event_open, &request, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
            if (file >= 0)
                opened.ofThreads.emplace_back(static_cast<int>(file));
        }
        if (opened.ofThreads.size() == threads.size())
            m_events.push_back(std::move(opened));
    }
}

void EventCounters::setCounting(bool counting) {
    for (const Opened& event : m_events)
        for (const Descriptor& file : event.ofThreads)
            ioctl(file.get(), counting ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

std::vector<KernelProfile::Counter> EventCounters::perCall(Int calls) const {
    std::vector<KernelProfile::Counter> counters;
    for (const Opened& event : m_events) {
        std::optional<double> sum;
        for (const Descriptor& file : event.ofThreads) {
            std::array<std::uint64_t, 3> values{};
            const bool whole = read(file.get(), values.data(), sizeof values) == sizeof values;
            // Events take turns if the processor has too few counters for them all.
            if (const auto [count, enabled, running] = values; whole && running > 0)
                sum = sum.value_or(0) + static_cast<double>(count) * static_cast<double>(enabled) /
                                            static_cast<double>(running);
        }
        if (sum)
            counters.push_back({event.name, *sum / static_cast<double>(calls)});
    }
    return counters;
}

} // namespace hone
