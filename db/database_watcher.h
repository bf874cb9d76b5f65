#pragma once
#include <filesystem>
#include <memory>

namespace hone {

/// Notices changes to a store of either kind, by any process, without reading its records.
class DatabaseWatcher {
public:
    /// The store need not exist yet, and is never created or changed.
    explicit DatabaseWatcher(std::filesystem::path path);
    ~DatabaseWatcher();

    /// Whether the store may have changed since the previous call; true the first time. Takes
    /// microseconds and never waits or throws, so a timer may call it. Ask first, then read.
    /// A run whose process dies becomes Interrupted without any change to the store.
    [[nodiscard]] bool changed();

private:
    struct State;
    std::filesystem::path m_path;
    std::unique_ptr<State> m_state;
};

} // namespace hone
