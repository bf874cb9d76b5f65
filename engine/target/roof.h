#pragma once

namespace hone {

/// The most that a target can do with all its threads, as measured. A GPU has no figures for
/// caches, and its `memoryBytesPerSecond` counts the bytes that a copy reads and writes.
struct Roof {
    double f32FlopsPerSecond = 0; ///< Multiply-adds on whole vectors, counted as two operations.
    double f64FlopsPerSecond = 0;
    double l1BytesPerSecond = 0; ///< Reading data that fits this level and no smaller one.
    double l2BytesPerSecond = 0;
    double l3BytesPerSecond = 0;
    double memoryBytesPerSecond = 0;

    bool operator==(const Roof&) const = default;
};

} // namespace hone
