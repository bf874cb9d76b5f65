#pragma once
#include <cstdint>
#include <string_view>

namespace hone {

/// 64-bit FNV-1a. It is stored, so it is the same on every machine and in every release.
[[nodiscard]] constexpr std::uint64_t stableHash(std::string_view bytes) {
    std::uint64_t hash = 0xCBF29CE484222325U;
    for (const char byte : bytes)
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
    return hash;
}

} // namespace hone
