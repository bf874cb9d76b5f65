#pragma once
#include <stop_token>
#include <thread>

namespace hone::cli {

/// While it lives, the first Ctrl-C or SIGTERM requests a stop, and the second ends the process.
/// There may be only one at a time.
class InterruptWatch {
public:
    InterruptWatch();
    ~InterruptWatch();

    [[nodiscard]] std::stop_token token() const { return m_source.get_token(); }

private:
    std::stop_source m_source;
    std::thread m_relay;
};

} // namespace hone::cli
