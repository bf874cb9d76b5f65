#include "engine/measure/task_cache.h"

#include "engine/frontend/workload.h"
#include "engine/measure/test_bench.h"
#include "engine/measure/vulkan/device_bench.h"

#include <algorithm>

namespace hone {

TaskCache::Entry& TaskCache::use(const TaskText& text) {
    // Each bench also has sleeping threads and mappings, however small its tensors are.
    constexpr std::size_t mostTasks = 64;
    if (const auto known = std::ranges::find(m_entries, text, &Entry::text);
        known != m_entries.end())
        m_entries.splice(m_entries.begin(), m_entries, known);
    else
        m_entries.push_front(
            {text, {parseWorkload(text.workload).program, text.target, text.tolerance}});
    if (m_entries.size() > mostTasks)
        m_entries.pop_back();
    return m_entries.front();
}

Bench& TaskCache::bench(const TaskText& text) {
    Entry& wanted = use(text);
    if (wanted.bench)
        return *wanted.bench;
    // A device may have far less memory than its host. Its tensors are a third of these bytes.
    constexpr double mostDeviceBytes = 4e9;
    const double room = text.target.gpu ? std::min(m_maxBytes, mostDeviceBytes) : m_maxBytes;
    double bytes = checkingBytes(wanted.task.workload);
    for (Entry& entry : m_entries) {
        bytes += entry.bench ? checkingBytes(entry.task.workload) : 0;
        if (bytes > room)
            entry.bench.reset();
    }
    if (text.target.gpu)
        wanted.bench = std::make_unique<DeviceBench>(wanted.task, sharedDevice(text.target));
    else
        wanted.bench = std::make_unique<TestBench>(wanted.task);
    return *wanted.bench;
}

bool TaskCache::holdsBenchOf(const TaskText& text) const {
    const auto known = std::ranges::find(m_entries, text, &Entry::text);
    return known != m_entries.end() && known->bench;
}

} // namespace hone
