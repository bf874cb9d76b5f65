#pragma once
#include <cstdint>
#include <string>

namespace hone {

struct LeaderTime;

enum class Verdict : std::uint8_t { Faster, Slower, CannotTell };

/// "faster", "slower" or "cannot tell".
[[nodiscard]] std::string nameOf(Verdict verdict);

/// One kernel's time over another's, from samples taken in turn.
struct PairedRatio {
    double value = 1;
    double low = 1; ///< An interval of about 95%, and never narrower than 1% each way.
    double high = 1;

    /// About the kernel above the line: Faster if the whole interval lies below 1.
    [[nodiscard]] Verdict verdict() const;
};

/// `second` over `first`, which come from one re-timing.
[[nodiscard]] PairedRatio pairedRatio(const LeaderTime& first, const LeaderTime& second);

} // namespace hone
