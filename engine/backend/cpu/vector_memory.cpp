#include "engine/backend/cpu/vector_memory.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

namespace hone::cpu {
namespace {

using loop::Lanes;
using loop::laneVariable;

/// How far apart the lanes' elements lie, if evenly.
std::optional<Int> strideOf(const Expr& read) {
    const Index& offset = read->indices.front();
    if (!offset.isLinearIn(laneVariable))
        return std::nullopt;
    return offset.coefficientOf(laneVariable);
}

Expr guardOf(const Expr& read) {
    return read->operands.empty() ? Expr() : read->operands.front();
}

Index atLane(const Index& index, Int lane) {
    return substitute(index, laneVariable, lane);
}

} // namespace

VectorMemory::VectorMemory(Emitter& emitter, const llvm::Function& function, ScalarType type,
                           const Target& target)
    : m_emitter(emitter), m_ir(emitter.ir()), m_function(function), m_type(type),
      m_alignment(bytesOf(type)), m_instructionSet(target.instructionSet),
      m_mostMaskedLanes((listsFeature(target, "-avx512f") ? 32 : 64) / bytesOf(type)) {}

void VectorMemory::beginRun(const std::vector<Expr>& reads) {
    m_columnsWanted.clear();
    m_columnsLoaded.clear();
    for (const Expr& read : reads) {
        const Index& offset = read->indices.front();
        if (!guardOf(read) && std::abs(strideOf(read).value_or(0)) > 2)
            m_columnsWanted[{read->source, offset - offset.constant()}].insert(offset.constant());
    }
}

llvm::Value* VectorMemory::address(int pointer, const Index& offset) {
    llvm::Type* element = m_emitter.typeOf(m_type);
    llvm::Value* moving = m_ir.CreateGEP(element, m_function.getArg(pointer),
                                         m_emitter.integer(offset - offset.constant()));
    return m_ir.CreateGEP(element, moving, m_ir.getInt64(offset.constant()));
}

/// The address of one lane's element, or `otherwise` where the guard fails: no branch is needed.
llvm::Value* VectorMemory::guardedAddress(const Expr& read, int lane, llvm::Value* otherwise) {
    llvm::Value* inside = address(read->source, atLane(read->indices.front(), lane));
    if (!guardOf(read))
        return inside;
    const Expr guard =
        mapIndices(guardOf(read), [&](const Index& index) { return atLane(index, lane); });
    return m_ir.CreateSelect(condition(guard, 1), inside, otherwise);
}

/// Memory that holds `width` copies of a guarded read's `else` value.
llvm::Value* VectorMemory::constantMemory(const Expr& read, int width) {
    if (!guardOf(read))
        return nullptr;
    llvm::Constant* value = llvm::ConstantFP::get(m_emitter.typeOf(m_type, width), *read->outside);
    llvm::GlobalVariable*& memory = m_constants[value];
    if (!memory) {
        memory = new llvm::GlobalVariable(m_emitter.module(), value->getType(), true,
                                          llvm::GlobalValue::PrivateLinkage, value, "outside");
        // Were it known to be constant, LLVM would turn the choice of address back into a branch.
        memory->setExternallyInitialized(true);
    }
    return memory;
}

llvm::Value* VectorMemory::condition(const Expr& condition, int width) {
    const bool varies = width > 1 && uses(condition, laneVariable);
    if (condition->op == Op::And) {
        std::vector<llvm::Value*> sides;
        for (const Expr& side : condition->operands) {
            sides.push_back(this->condition(side, width));
            if (varies && !sides.back()->getType()->isVectorTy())
                sides.back() = m_ir.CreateVectorSplat(width, sides.back());
        }
        return m_ir.CreateAnd(sides[0], sides[1]);
    }
    const Index& index = condition->indices.front();
    if (!varies)
        return m_ir.CreateICmpSGE(m_emitter.integer(atLane(index, 0)), m_ir.getInt64(0));
    const Int slope = index.coefficientOf(laneVariable);
    constexpr Int reach = 1 << 24;
    if (index.isLinearIn(laneVariable) && std::abs(slope) * width < reach) {
        // Clamping changes no lane's sign, and lets the comparison use the values' own lane size.
        llvm::IntegerType* lane = m_ir.getIntNTy(8 * bytesOf(m_type));
        llvm::Value* first = m_emitter.integer(maxOf(minOf(atLane(index, 0), reach), -reach));
        std::vector<llvm::Constant*> limits(width);
        for (int at = 0; at < width; ++at)
            limits[at] = llvm::ConstantInt::getSigned(lane, -slope * at);
        return m_ir.CreateICmpSGE(m_ir.CreateVectorSplat(width, m_ir.CreateTrunc(first, lane)),
                                  llvm::ConstantVector::get(limits));
    }
    llvm::Value* bits = llvm::PoisonValue::get(llvm::FixedVectorType::get(m_ir.getInt1Ty(), width));
    for (int lane = 0; lane < width; ++lane)
        bits = m_ir.CreateInsertElement(bits, this->condition(nonNegative(atLane(index, lane)), 1),
                                        lane);
    return bits;
}

/// The lanes that are active and, if the guard differs between lanes, pass it.
llvm::Value* VectorMemory::maskOf(const Expr& read, Lanes lanes) {
    std::vector<llvm::Constant*> bits(lanes.width);
    for (int lane = 0; lane < lanes.width; ++lane)
        bits[lane] = m_ir.getInt1(lane < lanes.active);
    llvm::Value* active = llvm::ConstantVector::get(bits);
    if (!read || !uses(guardOf(read), laneVariable))
        return active;
    return m_ir.CreateAnd(condition(guardOf(read), lanes.width), active);
}

/// Consecutive elements, under a guard that differs between lanes. Where this machine checks
/// another's code, that vector may be wider than its own. Each half then gets its own mask, because
/// LLVM 19 reads all of a half that it finds to be masked off only while selecting instructions.
llvm::Value* VectorMemory::loadWhereGuarded(const Expr& read, Lanes lanes) {
    llvm::Type* type = m_emitter.typeOf(m_type, lanes.width);
    if (lanes.width <= m_mostMaskedLanes)
        return m_ir.CreateMaskedLoad(type, address(read->source, atLane(read->indices.front(), 0)),
                                     m_alignment, maskOf(read, lanes),
                                     llvm::ConstantFP::get(type, *read->outside));
    const int half = lanes.width / 2;
    const Expr upper = mapIndices(read, [&](const Index& index) {
        return substitute(index, laneVariable, Index::variable(laneVariable) + half);
    });
    return llvm::concatenateVectors(
        m_ir, {load(read, {half, std::min(lanes.active, half)}),
               lanes.active > half ? load(upper, {half, lanes.active - half})
                                   : llvm::Constant::getNullValue(m_emitter.typeOf(m_type, half))});
}

/// The active lanes from consecutive elements. The others are zero, so they are never slow.
llvm::Value* VectorMemory::loadFirst(llvm::Value* from, Lanes lanes) {
    llvm::Type* type = m_emitter.typeOf(m_type, lanes.width);
    if (lanes.active == lanes.width)
        return m_ir.CreateAlignedLoad(type, from, m_alignment);
    return m_ir.CreateMaskedLoad(type, from, m_alignment, maskOf({}, lanes),
                                 llvm::Constant::getNullValue(type));
}

/// Two loads that cover exactly the elements from the first lane's to the last one's.
llvm::Value* VectorMemory::loadEveryOther(const Expr& read, Lanes lanes) {
    const Index first = atLane(read->indices.front(), 0);
    const int span = 2 * lanes.active - 1;
    const int second = std::max(0, span - lanes.width);
    const Lanes part{lanes.width, std::min(span, lanes.width)};
    llvm::Value* low = loadFirst(address(read->source, first), part);
    llvm::Value* high = loadFirst(address(read->source, first + second), part);
    std::vector<int> picks(lanes.width, 0);
    for (int lane = 0; lane < lanes.active; ++lane)
        picks[lane] = 2 * lane < lanes.width ? 2 * lane : lanes.width + 2 * lane - second;
    return m_ir.CreateShuffleVector(low, high, picks);
}

/// Swaps blocks of half a row, then of a quarter, and so on down to single elements.
void VectorMemory::transpose(std::vector<llvm::Value*>& rows) {
    const int width = countOf(rows);
    for (int block = width / 2; block > 0; block /= 2) {
        std::vector<int> low(width);
        std::vector<int> high(width);
        for (int lane = 0; lane < width; ++lane) {
            low[lane] = (lane & block) == 0 ? lane : width + lane - block;
            high[lane] = low[lane] + block;
        }
        for (int row = 0; row < width; ++row) {
            if ((row & block) != 0)
                continue;
            llvm::Value* first = rows[row];
            rows[row] = m_ir.CreateShuffleVector(first, rows[row + block], low);
            rows[row + block] = m_ir.CreateShuffleVector(first, rows[row + block], high);
        }
    }
}

/// A strided read, together with the columns that follow it in this run; null if too few do.
llvm::Value* VectorMemory::loadColumn(const Expr& read, Lanes lanes) {
    const Index& offset = read->indices.front();
    const Family family{read->source, offset - offset.constant()};
    if (const auto loaded = m_columnsLoaded.find({family, offset.constant()});
        loaded != m_columnsLoaded.end())
        return loaded->second;
    const std::set<Int>& wanted = m_columnsWanted[family];
    int count = 1;
    while (count < lanes.width && wanted.contains(offset.constant() + count))
        ++count;
    if (count < std::min(3, lanes.width))
        return nullptr;
    std::vector<llvm::Value*> rows(lanes.width);
    for (int lane = 0; lane < lanes.width; ++lane)
        rows[lane] = loadFirst(address(read->source, atLane(offset, lane)), {lanes.width, count});
    transpose(rows);
    for (int column = 0; column < count; ++column)
        m_columnsLoaded[{family, offset.constant() + column}] = rows[column];
    return rows.front();
}

llvm::Value* VectorMemory::load(const Expr& read, Lanes lanes) {
    llvm::Type* type = m_emitter.typeOf(m_type, lanes.width);
    const auto loadLane = [&](int lane) {
        return m_ir.CreateAlignedLoad(type->getScalarType(),
                                      guardedAddress(read, lane, constantMemory(read, 1)),
                                      m_alignment);
    };
    if (lanes.width == 1)
        return loadLane(0);
    if (!uses(read, laneVariable))
        return m_ir.CreateVectorSplat(lanes.width, loadLane(0));
    const std::optional<Int> stride = strideOf(read);
    if (stride == 1 && uses(guardOf(read), laneVariable))
        return loadWhereGuarded(read, lanes);
    if (stride == 1)
        return loadFirst(guardedAddress(read, 0, constantMemory(read, lanes.width)), lanes);
    if (stride == 2 && !guardOf(read))
        return loadEveryOther(read, lanes);
    if (llvm::Value* column =
            guardOf(read) || lanes.active < lanes.width ? nullptr : loadColumn(read, lanes))
        return column;
    llvm::Value* gathered = llvm::Constant::getNullValue(type);
    for (int lane = 0; lane < lanes.active; ++lane)
        gathered = m_ir.CreateInsertElement(gathered, loadLane(lane), lane);
    return gathered;
}

void VectorMemory::store(const Expr& place, llvm::Value* value, Lanes lanes) {
    // A stage that adds to its own buffer reads again what it has changed.
    std::erase_if(m_columnsLoaded,
                  [&](const auto& column) { return column.first.first.first == place->source; });
    if (guardOf(place) && !m_discard) {
        constexpr int widestVector = 16;
        m_discard = m_emitter.local(m_emitter.typeOf(m_type, widestVector));
    }
    if (lanes.width == 1 || strideOf(place) != 1) {
        for (int lane = 0; lane < lanes.active; ++lane) {
            llvm::Value* element =
                lanes.width == 1 ? value : m_ir.CreateExtractElement(value, lane);
            m_ir.CreateAlignedStore(element, guardedAddress(place, lane, m_discard), m_alignment);
        }
        return;
    }
    const bool varies = uses(guardOf(place), laneVariable);
    llvm::Value* to = varies ? address(place->source, atLane(place->indices.front(), 0))
                             : guardedAddress(place, 0, m_discard);
    const bool partial = lanes.active < lanes.width;
    // Before AVX-512, a masked store is much slower than a few narrow ones.
    if (varies || (partial && m_instructionSet == InstructionSet::Avx512))
        m_ir.CreateMaskedStore(value, to, m_alignment, maskOf(place, lanes));
    else if (partial)
        m_ir.CreateAlignedStore(
            m_ir.CreateShuffleVector(value, llvm::createSequentialMask(0, lanes.active, 0)), to,
            m_alignment);
    else
        m_ir.CreateAlignedStore(value, to, m_alignment);
}

void VectorMemory::prefetch(const Expr& place) {
    constexpr int forReading = 0;
    constexpr int intoEveryLevel = 3;
    constexpr int asData = 1;
    m_ir.CreateIntrinsic(llvm::Intrinsic::prefetch, {m_ir.getPtrTy()},
                         {address(place->source, place->indices.front()), m_ir.getInt32(forReading),
                          m_ir.getInt32(intoEveryLevel), m_ir.getInt32(asData)});
}

} // namespace hone::cpu
