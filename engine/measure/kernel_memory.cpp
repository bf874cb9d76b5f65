#include "engine/measure/kernel_memory.h"

#include "engine/target/cache_line.h"
#include "resources/runtime/hone_memory.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace hone {

Block::Block(void* memory, Int bytes, std::function<void(void*)> release)
    : m_memory(memory, std::move(release)), m_bytes(bytes) {
    if (memory == nullptr)
        throw std::bad_alloc();
    std::memset(memory, 0, bytes);
}

Block Block::forCaller(Int bytes) {
    return {std::aligned_alloc(cacheLineBytes, roundUp(bytes, cacheLineBytes)), bytes, std::free};
}

Block Block::forState(Int bytes) {
    return {hone_allocate(bytes), bytes, [bytes](void* memory) { hone_release(memory, bytes); }};
}

void Block::flush() const {
    const char* begin = static_cast<const char*>(data());
#if defined(__aarch64__)
    for (Int offset = 0; offset < m_bytes; offset += cacheLineBytes)
        asm volatile("dc civac, %0" : : "r"(begin + offset) : "memory");
    asm volatile("dsb ish" : : : "memory");
#else
    for (Int offset = 0; offset < m_bytes; offset += cacheLineBytes)
        __builtin_ia32_clflush(begin + offset);
    __builtin_ia32_mfence();
#endif
}

void storeAs(ScalarType type, const std::vector<double>& values, void* tensor) {
    for (Int offset = 0; offset < std::ssize(values); ++offset)
        setElement(type, tensor, offset, values[offset]);
}

std::vector<double> valuesIn(ScalarType type, const void* tensor, Int count) {
    std::vector<double> values(count);
    for (Int offset = 0; offset < count; ++offset)
        values[offset] = static_cast<double>(elementAt(type, tensor, offset));
    return values;
}

std::string bytesOfValues(ScalarType type, const std::vector<double>& values, Int bytes) {
    std::string stored(std::max(bytes, bytesOf(type, std::ssize(values))), '\0');
    storeAs(type, values, stored.data());
    return stored;
}

} // namespace hone
