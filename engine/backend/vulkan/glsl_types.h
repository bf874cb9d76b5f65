#pragma once
#include "engine/lower/gpu/kernel.h"

// Casts and narrow elements in GLSL. A shader holds a narrow value as its promoted type, in shared
// memory too, and sees a buffer of them as 32-bit words. So no device needs an optional feature.
namespace hone::glsl {

[[nodiscard]] constexpr Int elementsInWord(ScalarType type) {
    return 32 / traitsOf(type).bits;
}

/// `value` cast from one type to another, as the language defines it.
[[nodiscard]] std::string castText(ScalarType from, ScalarType to, const std::string& value);

/// The narrow element that begins at bit `shift` of `word`.
[[nodiscard]] std::string elementText(ScalarType type, const std::string& word,
                                      const std::string& shift);

/// The uint whose low bits store `value` as a narrow type. A float is rounded; an integer must fit.
[[nodiscard]] std::string bitsText(ScalarType type, const std::string& value);

/// The definitions of the functions that those texts call in `kernel`.
[[nodiscard]] std::string conversionDefinitions(const gpu::Kernel& kernel);

} // namespace hone::glsl
