#include "tests/bench/contestants/problem.h"

#include <algorithm>
#include <random>
#include <sstream>
#include <stdexcept>

namespace hone::bench {

Problem::Problem(std::span<char* const> arguments) {
    for (const std::string argument : arguments) {
        const std::size_t equals = argument.find('=');
        m_settings[argument.substr(0, equals)] = argument.substr(equals + 1);
    }
    std::mt19937 random(1);
    std::uniform_real_distribution<float> values(-1, 1);
    const auto draw = [&](const std::string& key) {
        std::vector<float*> tensors;
        for (const std::int64_t elements : numbers(key)) {
            tensors.push_back(allocate(elements));
            std::generate_n(tensors.back(), elements, [&] { return values(random); });
        }
        return tensors;
    };
    m_constants = draw("constants");
    if (has("variance")) {
        const std::int64_t place = number("variance");
        for (float& value : std::span(m_constants.at(place), numbers("constants").at(place)))
            value = 1 + value / 2;
    }
    m_inputs = draw("inputs");
    const std::size_t elements = number("output");
    m_output = {allocate(elements), elements};
}

const std::string& Problem::text(const std::string& key) const {
    if (!has(key))
        throw std::runtime_error("no setting named " + key);
    return m_settings.at(key);
}

Numbers Problem::numbers(const std::string& key) const {
    Numbers list;
    std::istringstream stream(text(key));
    for (std::string item; std::getline(stream, item, ',');)
        list.push_back(std::stoll(item));
    return list;
}

View Problem::view(const std::string& name) const {
    return {numbers(name + ".extents"), numbers(name + ".strides")};
}

float* Problem::allocate(std::size_t elements) {
    constexpr std::size_t alignment = 64;
    const std::size_t bytes = (elements * sizeof(float) / alignment + 1) * alignment;
    void* memory = m_memory.emplace_back(std::aligned_alloc(alignment, bytes), std::free).get();
    if (!memory)
        throw std::bad_alloc();
    return static_cast<float*>(memory);
}

} // namespace hone::bench
