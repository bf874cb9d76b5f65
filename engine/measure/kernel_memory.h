#pragma once
#include "engine/ir/program.h"
#include "resources/runtime/hone_pool.h"

namespace hone {

/// Zeroed, 64-byte-aligned memory, with its pages present. The makers throw std::bad_alloc.
class Block {
public:
    /// From the heap, like the tensors that a program passes to an exported kernel.
    [[nodiscard]] static Block forCaller(Int bytes);
    /// From hone_allocate, like the memory that an exported kernel keeps.
    [[nodiscard]] static Block forState(Int bytes);

    [[nodiscard]] void* data() const { return m_memory.get(); }
    [[nodiscard]] Int bytes() const { return m_bytes; }
    /// Removes it from every cache of every core.
    void flush() const;

private:
    Block(void* memory, Int bytes, std::function<void(void*)> release);

    std::unique_ptr<void, std::function<void(void*)>> m_memory;
    Int m_bytes;
};

using ThreadPool = std::unique_ptr<hone_pool, void (*)(hone_pool*)>;

[[nodiscard]] inline ThreadPool makeThreadPool(int threads) {
    return {hone_pool_create(threads), hone_pool_destroy};
}

/// Writes `values` to `tensor` as elements of `type`.
void storeAs(ScalarType type, const std::vector<double>& values, void* tensor);

/// The first `count` elements of `tensor`. An i64 becomes the nearest double.
[[nodiscard]] std::vector<double> valuesIn(ScalarType type, const void* tensor, Int count);

/// `values` as elements of `type`, with zeros after them up to `bytes`.
[[nodiscard]] std::string bytesOfValues(ScalarType type, const std::vector<double>& values,
                                        Int bytes);

} // namespace hone
