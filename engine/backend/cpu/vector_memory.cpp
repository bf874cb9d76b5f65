#include "engine/backend/cpu/vector_memory.h"

#include "engine/ir/conditions.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

#include <bit>

namespace hone::cpu {
namespace {

using loop::Lanes;
using loop::laneVariable;

/// The stride between the lanes' elements, if it is constant.
std::optional<Int> strideOf(const Expr& read) {
    const Index& offset = read->indices.front();
    if (!offset.isLinearIn(laneVariable))
        return std::nullopt;
    return offset.coefficientOf(laneVariable);
}

Expr guardOf(const Expr& read) {
    return allNonNegative(loop::guardsOn(read));
}

llvm::Align alignmentOf(ScalarType type) {
    return llvm::Align(bytesOf(type));
}

Index atLane(const Index& index, Int lane) {
    return substitute(index, laneVariable, lane);
}

/// The read of the byte that holds a nibble. Its `else` value has that nibble twice.
Expr byteOf(const Expr& read) {
    Node node = *read;
    node.type = ScalarType::U8;
    node.indices.front() = floorDiv(node.indices.front(), 2);
    if (node.outside)
        node.outside = 0x11 * encoded(read->type, *node.outside);
    return Expr(std::move(node));
}

} // namespace

VectorMemory::VectorMemory(Emitter& emitter, const llvm::Function& function, ScalarType type,
                           const Target& target)
    : m_emitter(emitter), m_ir(emitter.ir()), m_function(function),
      m_laneBits(traitsOf(promoted(type)).bits), m_instructionSet(target.instructionSet),
      m_mostMaskedBytes(listsFeature(target, "-avx512f") ? 32 : 64),
      m_threaded(target.threads > 1) {}

void VectorMemory::beginRun(const std::vector<Expr>& reads) {
    m_columnsWanted.clear();
    m_columnsLoaded.clear();
    for (const Expr& written : reads) {
        const Expr read = isNibble(written->type) ? byteOf(written) : written;
        const Index& offset = read->indices.front();
        if (!guardOf(read) && std::abs(strideOf(read).value_or(0)) > 2)
            m_columnsWanted[{read->source, offset - offset.constant()}].insert(offset.constant());
    }
}

llvm::Value* VectorMemory::address(const Expr& read, const Index& offset) {
    if (isNibble(read->type))
        return address(byteOf(read), floorDiv(offset, 2));
    llvm::Type* element = m_emitter.typeOf(read->type);
    llvm::Value* moving = m_ir.CreateGEP(element, m_function.getArg(read->source),
                                         m_emitter.integer(offset - offset.constant()));
    return m_ir.CreateGEP(element, moving, m_ir.getInt64(offset.constant()));
}

/// The address of one lane's element, or `otherwise` where the guard fails: no branch is needed.
llvm::Value* VectorMemory::guardedAddress(const Expr& read, int lane, llvm::Value* otherwise) {
    llvm::Value* inside = address(read, atLane(read->indices.front(), lane));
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
    llvm::Constant* value = m_emitter.constant(*read->outside, read->type, width);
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
        llvm::IntegerType* lane = m_ir.getIntNTy(m_laneBits);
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

/// Loads consecutive elements under a guard that differs between lanes. When this machine checks
/// code for another, the vector may be wider than its registers. Each half then gets its own mask,
/// because LLVM 19, when it splits such a load itself, can read a half that is wholly masked off.
llvm::Value* VectorMemory::loadWhereGuarded(const Expr& read, Lanes lanes) {
    llvm::Type* type = m_emitter.typeOf(read->type, lanes.width);
    if (bytesOf(read->type, lanes.width) <= m_mostMaskedBytes) {
        llvm::Value* mask = maskOf(read, lanes);
        return m_ir.CreateMaskedLoad(type, address(read, atLane(read->indices.front(), 0)),
                                     alignmentOf(read->type), mask,
                                     m_emitter.constant(*read->outside, read->type, lanes.width));
    }
    const int half = lanes.width / 2;
    const Expr upper = mapIndices(read, [&](const Index& index) {
        return substitute(index, laneVariable, Index::variable(laneVariable) + half);
    });
    return llvm::concatenateVectors(
        m_ir,
        {load(read, {half, std::min(lanes.active, half)}),
         lanes.active > half ? load(upper, {half, lanes.active - half})
                             : llvm::Constant::getNullValue(m_emitter.typeOf(read->type, half))});
}

/// Loads the active lanes from consecutive elements. The others are zero, since arithmetic on
/// leftover values could be slow.
llvm::Value* VectorMemory::loadFirst(ScalarType element, llvm::Value* from, Lanes lanes) {
    llvm::Type* type = m_emitter.typeOf(element, lanes.width);
    if (lanes.active == lanes.width)
        return m_ir.CreateAlignedLoad(type, from, alignmentOf(element));
    // Only AVX-512 masks narrow elements.
    if (isNarrow(element) && m_instructionSet != InstructionSet::Avx512)
        return loadInPieces(element, from, lanes);
    return m_ir.CreateMaskedLoad(type, from, alignmentOf(element), maskOf({}, lanes),
                                 llvm::Constant::getNullValue(type));
}

/// One load for each power of two in the number of active lanes.
llvm::Value* VectorMemory::loadInPieces(ScalarType element, llvm::Value* from, Lanes lanes) {
    llvm::Type* type = m_emitter.typeOf(element, lanes.width);
    llvm::Value* all = llvm::Constant::getNullValue(type);
    for (int count = lanes.width / 2, done = 0; count > 0; count /= 2) {
        if ((lanes.active & count) == 0)
            continue;
        llvm::Type* piece = m_ir.getIntNTy(count * traitsOf(element).bits);
        llvm::Value* loaded = m_ir.CreateAlignedLoad(
            piece, m_ir.CreateConstGEP1_64(type->getScalarType(), from, done),
            alignmentOf(element));
        all = m_ir.CreateBitCast(all, llvm::FixedVectorType::get(piece, lanes.width / count));
        all = m_ir.CreateInsertElement(all, loaded, done / count);
        done += count;
    }
    return m_ir.CreateBitCast(all, type);
}

/// How far up in its byte the nibble at `offset` lies, in bits.
llvm::Value* VectorMemory::shiftOf(const Index& offset) {
    return m_ir.CreateTrunc(m_emitter.integer(floorMod(offset, 2) * 4), m_ir.getInt8Ty());
}

llvm::Value* VectorMemory::loadNibbles(const Expr& read, Lanes lanes) {
    const Index first = atLane(read->indices.front(), 0);
    const std::optional<Int> stride = lanes.width == 1 ? 0 : strideOf(read);
    if (stride && *stride % 2 == 0) {
        llvm::Value* bytes = load(byteOf(read), lanes);
        llvm::Value* shift = shiftOf(first);
        shift = lanes.width == 1 ? shift : m_ir.CreateVectorSplat(lanes.width, shift);
        return m_ir.CreateAnd(m_ir.CreateLShr(bytes, shift), 15);
    }
    const Index odd = floorMod(first, 2);
    if (stride == 1 && odd.isConstant() && !uses(guardOf(read), laneVariable)) {
        const int skipped = static_cast<int>(odd.constant());
        const int count = (skipped + lanes.active + 1) / 2;
        const int width = std::max(2, static_cast<int>(std::bit_ceil<unsigned>(count)));
        const Expr byte = byteOf(read);
        llvm::Value* bytes = loadFirst(
            byte->type, guardedAddress(byte, 0, constantMemory(byte, width)), {width, count});
        std::vector<int> picks(lanes.width);
        for (int lane = 0; lane < lanes.width; ++lane)
            picks[lane] = (lane + skipped) / 2 % width + (lane + skipped) % 2 * width;
        llvm::Value* both = m_ir.CreateShuffleVector(bytes, m_ir.CreateLShr(bytes, 4), picks);
        return m_ir.CreateAnd(both, 15);
    }
    llvm::Value* gathered = llvm::Constant::getNullValue(m_emitter.typeOf(read->type, lanes.width));
    for (int lane = 0; lane < lanes.active; ++lane) {
        const Expr one = mapIndices(read, [&](const Index& index) { return atLane(index, lane); });
        gathered = m_ir.CreateInsertElement(gathered, loadNibbles(one, {}), lane);
    }
    return gathered;
}

/// Nibbles are stored only in copies of a tensor, so `place` has no guard.
void VectorMemory::storeNibbles(const Expr& place, llvm::Value* value, Lanes lanes) {
    const Index& offset = place->indices.front();
    int done = 0;
    if (lanes.active > 1 && strideOf(place) == 1 && floorMod(atLane(offset, 0), 2) == 0) {
        const int count = lanes.active / 2;
        llvm::Value* low = m_ir.CreateShuffleVector(value, llvm::createStrideMask(0, 2, count));
        llvm::Value* high = m_ir.CreateShuffleVector(value, llvm::createStrideMask(1, 2, count));
        llvm::Value* bytes = m_ir.CreateOr(m_ir.CreateShl(high, 4), low);
        m_ir.CreateAlignedStore(bytes, address(place, atLane(offset, 0)), llvm::Align(1));
        done = 2 * count;
    }
    for (int lane = done; lane < lanes.active; ++lane) {
        llvm::Value* to = address(place, atLane(offset, lane));
        llvm::Value* shift = shiftOf(atLane(offset, lane));
        llvm::Value* others = m_ir.CreateNot(m_ir.CreateShl(m_ir.getInt8(15), shift));
        llvm::Value* bits = m_ir.CreateShl(
            lanes.width == 1 ? value : m_ir.CreateExtractElement(value, lane), shift);
        // Another thread may be storing the other half.
        if (m_threaded) {
            constexpr auto order = llvm::AtomicOrdering::Monotonic;
            m_ir.CreateAtomicRMW(llvm::AtomicRMWInst::And, to, others, llvm::Align(1), order);
            m_ir.CreateAtomicRMW(llvm::AtomicRMWInst::Or, to, bits, llvm::Align(1), order);
        } else {
            llvm::Value* kept = m_ir.CreateAnd(m_ir.CreateLoad(m_ir.getInt8Ty(), to), others);
            m_ir.CreateStore(m_ir.CreateOr(kept, bits), to);
        }
    }
}

/// Two loads that cover exactly the elements from the first lane's to the last one's.
llvm::Value* VectorMemory::loadEveryOther(const Expr& read, Lanes lanes) {
    const Index first = atLane(read->indices.front(), 0);
    const int span = 2 * lanes.active - 1;
    const int second = std::max(0, span - lanes.width);
    const Lanes part{lanes.width, std::min(span, lanes.width)};
    llvm::Value* low = loadFirst(read->type, address(read, first), part);
    llvm::Value* high = loadFirst(read->type, address(read, first + second), part);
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
        rows[lane] =
            loadFirst(read->type, address(read, atLane(offset, lane)), {lanes.width, count});
    transpose(rows);
    for (int column = 0; column < count; ++column)
        m_columnsLoaded[{family, offset.constant() + column}] = rows[column];
    return rows.front();
}

llvm::Value* VectorMemory::load(const Expr& read, Lanes lanes) {
    if (isNibble(read->type))
        return loadNibbles(read, lanes);
    llvm::Type* type = m_emitter.typeOf(read->type, lanes.width);
    const auto loadLane = [&](int lane) {
        return m_ir.CreateAlignedLoad(type->getScalarType(),
                                      guardedAddress(read, lane, constantMemory(read, 1)),
                                      alignmentOf(read->type));
    };
    if (lanes.width == 1)
        return loadLane(0);
    if (!uses(read, laneVariable))
        return m_ir.CreateVectorSplat(lanes.width, loadLane(0));
    const std::optional<Int> stride = strideOf(read);
    if (stride == 1 && uses(guardOf(read), laneVariable))
        return loadWhereGuarded(read, lanes);
    if (stride == 1)
        return loadFirst(read->type, guardedAddress(read, 0, constantMemory(read, lanes.width)),
                         lanes);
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
    if (isNibble(place->type))
        return storeNibbles(place, value, lanes);
    constexpr int widestVector = 16;
    llvm::Value*& discard = m_discards[place->type];
    if (guardOf(place) && !discard)
        discard = m_emitter.local(m_emitter.typeOf(place->type, widestVector));
    const llvm::Align alignment = alignmentOf(place->type);
    if (lanes.width == 1 || strideOf(place) != 1) {
        for (int lane = 0; lane < lanes.active; ++lane) {
            llvm::Value* element =
                lanes.width == 1 ? value : m_ir.CreateExtractElement(value, lane);
            m_ir.CreateAlignedStore(element, guardedAddress(place, lane, discard), alignment);
        }
        return;
    }
    const bool varies = uses(guardOf(place), laneVariable);
    llvm::Value* to = varies ? address(place, atLane(place->indices.front(), 0))
                             : guardedAddress(place, 0, discard);
    const bool partial = lanes.active < lanes.width;
    // Before AVX-512, a masked store is much slower than a few narrow ones.
    if (varies || (partial && m_instructionSet == InstructionSet::Avx512))
        m_ir.CreateMaskedStore(value, to, alignment, maskOf(place, lanes));
    else if (partial)
        m_ir.CreateAlignedStore(
            m_ir.CreateShuffleVector(value, llvm::createSequentialMask(0, lanes.active, 0)), to,
            alignment);
    else
        m_ir.CreateAlignedStore(value, to, alignment);
}

void VectorMemory::prefetch(const Expr& place) {
    constexpr int forReading = 0;
    constexpr int intoEveryLevel = 3;
    constexpr int asData = 1;
    m_ir.CreateIntrinsic(llvm::Intrinsic::prefetch, {m_ir.getPtrTy()},
                         {address(place, place->indices.front()), m_ir.getInt32(forReading),
                          m_ir.getInt32(intoEveryLevel), m_ir.getInt32(asData)});
}

} // namespace hone::cpu
