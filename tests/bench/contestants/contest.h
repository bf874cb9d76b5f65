#pragma once
/// A contestant is a program that computes a problem with one library. It defines `enter`;
/// contest.cpp has its `main`, which checks and times every contestant in the same way.
#include "tests/bench/contestants/problem.h"

#include <functional>

namespace hone::bench {

/// Computes the problem's output once.
using Kernel = std::function<void()>;

struct Entry {
    std::string version;
    std::map<std::string, Kernel> variants; ///< Each way that the library offers, by name.
    /// For a variant whose tensors are in formats of its own: the same, from the problem's inputs
    /// to its output. It is run to check the variant, and is never timed.
    std::map<std::string, Kernel> wrapped{};
};

/// Does all that may be done ahead of the calls, such as reordering weights.
[[nodiscard]] Entry enter(Problem& problem);

/// A shared library that stays loaded until the process ends.
class Library {
public:
    explicit Library(const std::string& path);

    /// Null if there is no such symbol.
    template <class Function>
    [[nodiscard]] Function* find(const std::string& name) const {
        return reinterpret_cast<Function*>(address(name));
    }

private:
    [[nodiscard]] void* address(const std::string& name) const;
    void* m_handle;
};

} // namespace hone::bench
