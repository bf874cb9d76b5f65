#include "engine/backend/vulkan/glsl_vectors.h"

#include <algorithm>

namespace hone::glsl {
namespace {

struct Widths {
    std::map<int, Int> read;
    std::map<int, Int> written;
};

void survey(const gpu::Kernel& kernel, const gpu::Block& block, Int widest, Widths& widths) {
    const auto note = [&](const Neighbours& neighbours, const Expr& access, Int& found) {
        for (Int width = widest; width > std::max<Int>(found, 1); width /= 2) {
            if (kernel.shared.contains(access->source) && neighbours.find(access, width))
                found = width;
        }
    };
    const Neighbours loads = loadsOf(block);
    forEachLoad(block, [&](const Expr& load) { note(loads, load, widths.read[load->source]); });
    Neighbours stores;
    for (std::size_t at = 0, end = 0; at < block.size(); ++at) {
        if (at >= end)
            stores = storesFrom(block, at, end);
        if (const auto* store = std::get_if<gpu::Store>(&block[at].node))
            note(stores, store->place, widths.written[store->place->source]);
        if (const gpu::Block* body = gpu::bodyOf(block[at]))
            survey(kernel, *body, widest, widths);
    }
}

} // namespace

void Neighbours::add(const Expr& access) {
    m_accesses.emplace(access->source, access->indices);
}

std::optional<Neighbours::Part> Neighbours::find(const Expr& access, Int width) const {
    const Index& offset = access->indices.front();
    const Index component = floorMod(offset, width);
    if (!component.isConstant())
        return std::nullopt;
    std::pair other{access->source, access->indices};
    for (Int next = 0; next < width; ++next) {
        other.second.front() = offset - component + next;
        if (!m_accesses.contains(other))
            return std::nullopt;
    }
    other.second.front() = floorDiv(offset, width);
    return Part{access->source, std::move(other.second), width, component.constant()};
}

void forEachLoad(const gpu::Block& block, const std::function<void(const Expr&)>& visit) {
    const auto visitLoad = [&](const Expr& node) {
        if (node->op == Op::Read)
            visit(node);
    };
    for (const gpu::Statement& statement : block) {
        if (const auto* assign = std::get_if<gpu::Assign>(&statement.node))
            forEachNode(assign->value, visitLoad);
        else if (const auto* store = std::get_if<gpu::Store>(&statement.node))
            forEachNode(store->value, visitLoad);
    }
}

Neighbours loadsOf(const gpu::Block& block) {
    Neighbours loads;
    forEachLoad(block, [&](const Expr& load) { loads.add(load); });
    return loads;
}

Neighbours storesFrom(const gpu::Block& block, std::size_t first, std::size_t& end) {
    Neighbours stores;
    for (end = first; end < block.size(); ++end) {
        if (const auto* store = std::get_if<gpu::Store>(&block[end].node))
            stores.add(store->place);
        else if (!std::holds_alternative<gpu::Assign>(block[end].node))
            break;
    }
    return stores;
}

std::map<int, Int> sharedWidths(const gpu::Kernel& kernel, Int widest) {
    Widths widths;
    survey(kernel, kernel.body, widest, widths);
    std::map<int, Int> chosen;
    for (const auto& [array, description] : kernel.shared)
        chosen[array] =
            std::max<Int>(widths.read[array] > 1 ? widths.read[array] : widths.written[array], 1);
    return chosen;
}

} // namespace hone::glsl
