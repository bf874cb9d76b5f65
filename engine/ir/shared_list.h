#pragma once
#include "engine/support/arithmetic.h"

#include <memory>
#include <vector>

namespace hone {

/// A list with value semantics whose copies share their items. Copying takes constant time, and a
/// change copies one chunk of pointers and the list of chunks.
template <typename Item>
class SharedList {
public:
    [[nodiscard]] int size() const { return m_size; }
    /// Stays valid until the item is replaced in every list that has it.
    const Item& operator[](int at) const { return *(*(*m_chunks)[at / chunkSize])[at % chunkSize]; }

    /// `at` may be `size()`, which appends.
    void set(int at, Item item) {
        auto chunks = m_chunks ? std::make_shared<Chunks>(*m_chunks) : std::make_shared<Chunks>();
        if (at / chunkSize == countOf(*chunks))
            chunks->push_back(std::make_shared<Chunk>());
        auto chunk = std::make_shared<Chunk>(*(*chunks)[at / chunkSize]);
        if (at == m_size) {
            chunk->emplace_back();
            ++m_size;
        }
        (*chunk)[at % chunkSize] = std::make_shared<const Item>(std::move(item));
        (*chunks)[at / chunkSize] = std::move(chunk);
        m_chunks = std::move(chunks);
    }

    /// The positions of the items that `other` lacks or does not share, in order.
    [[nodiscard]] std::vector<int> unsharedWith(const SharedList& other) const {
        std::vector<int> positions;
        for (int first = 0; first < m_size; first += chunkSize) {
            const int chunk = first / chunkSize;
            if (first < other.m_size && (*m_chunks)[chunk] == (*other.m_chunks)[chunk])
                continue;
            for (int at = first; at < m_size && at < first + chunkSize; ++at) {
                if (at >= other.m_size || &(*this)[at] != &other[at])
                    positions.push_back(at);
            }
        }
        return positions;
    }

private:
    static constexpr int chunkSize = 64;
    using Chunk = std::vector<std::shared_ptr<const Item>>;
    using Chunks = std::vector<std::shared_ptr<const Chunk>>;

    std::shared_ptr<const Chunks> m_chunks;
    int m_size = 0;
};

} // namespace hone
