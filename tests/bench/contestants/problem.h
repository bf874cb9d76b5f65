#pragma once
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace hone::bench {

using Numbers = std::vector<std::int64_t>;

/// A tensor's axes in the order that a library wants them, and where they lie in memory.
struct View {
    Numbers extents;
    Numbers strides;
};

/// One case: its settings, and tensors that hold the same numbers in every contestant.
class Problem {
public:
    /// Each argument is `KEY=VALUE`. `constants`, `inputs` and `output` give element counts.
    /// `variance` gives the place of a constant that must be positive.
    explicit Problem(std::span<char* const> arguments);

    [[nodiscard]] bool has(const std::string& key) const { return m_settings.contains(key); }
    [[nodiscard]] const std::string& text(const std::string& key) const;
    /// A list with commas.
    [[nodiscard]] Numbers numbers(const std::string& key) const;
    [[nodiscard]] std::int64_t number(const std::string& key) const { return numbers(key).at(0); }
    /// The settings `NAME.extents` and `NAME.strides`.
    [[nodiscard]] View view(const std::string& name) const;

    /// In declared order.
    [[nodiscard]] const std::vector<float*>& constants() const { return m_constants; }
    [[nodiscard]] const std::vector<float*>& inputs() const { return m_inputs; }
    [[nodiscard]] std::span<float> output() const { return m_output; }

    /// 64-byte-aligned memory that lives as long as the problem.
    [[nodiscard]] float* allocate(std::size_t elements);

private:
    std::map<std::string, std::string> m_settings;
    std::vector<std::unique_ptr<void, void (*)(void*)>> m_memory;
    std::vector<float*> m_constants;
    std::vector<float*> m_inputs;
    std::span<float> m_output;
};

} // namespace hone::bench
