#include "engine/backend/vulkan/glsl_writer.h"

#include "engine/backend/vulkan/glsl_operations.h"
#include "engine/backend/vulkan/glsl_scopes.h"
#include "engine/backend/vulkan/glsl_types.h"
#include "engine/backend/vulkan/glsl_vectors.h"
#include "engine/ir/magnitudes.h"
#include "engine/support/lists.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace hone::glsl {
namespace {

using Part = Neighbours::Part;

constexpr std::string_view componentNames = "xyzw";

// Three things keep a driver from changing results:
//  - Float controls forbid it to assume that values are finite.
//  - `precise` forbids it to regroup operations. With float controls alone, Mesa still turns x - x
//    into 0, and (a + b) - a into b.
//  - Zero and minus one are computed at run time, so a device without float controls cannot fold
//    0 * x or x - x.
// Sums are written with fma, so none of this slows them.

/// SignedZeroInfNanPreserve, for a width in bits.
constexpr std::string_view floatControlsSource =
    "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4466], 4461, "
    "{});\n";

constexpr std::string_view zeroSource =
    "    // A compiler that saw these might take 0 * x or x - x for zero even if x is infinite.\n"
    "    uint never = uint(gl_NumWorkGroups.z == 0u);\n"
    "    {0} zero = {0}(uintBitsToFloat(never));\n"
    "    {0} minusOne = {0}(uintBitsToFloat(0xbf800000u + never));\n";

class ShaderWriter {
public:
    ShaderWriter(const Program& program, const GpuNest& nest, const gpu::Kernel& kernel)
        : m_program(program), m_nest(nest), m_kernel(kernel),
          m_type(program[nest.host.stage].type == ScalarType::F64 ? ScalarType::F64
                                                                  : ScalarType::F32),
          m_scopes(kernel, {nest.host.stage}), m_sharedWidths(sharedWidths(kernel)) {}

    LinkedListing write(const std::array<Int, 3>& grid) && {
        writeNumbers(grid);
        writeBlock(m_kernel.body);
        std::string controls;
        for (const ScalarType type : m_kernel.floatTypes)
            controls += fmt::format(floatControlsSource, traitsOf(type).bits);
        LinkedListing source;
        source.add(
            fmt::format("#version 450\n{}{}#extension GL_EXT_spirv_intrinsics : require\n"
                        "// Infinities, NaN and the sign of zero are kept.\n{}\n",
                        m_kernel.usesI64
                            ? "#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require\n"
                            : "",
                        m_kernel.usesSubgroups
                            ? "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                            : "",
                        controls),
            {}, true);
        source.add(fmt::format("layout(local_size_x = {}) in;\n\n", m_nest.host.threads));
        writeDeclarations(source);
        source.add(functionDefinitions(m_kernel, needsExactQuotients(m_program)) +
                   "\nvoid main() {\n");
        source.add(m_usesZero ? fmt::format(zeroSource, typeName(m_type)) : "");
        source.add(std::move(m_scopes).finish());
        source.add("}\n");
        return source;
    }

private:
    void writeNumbers(const std::array<Int, 3>& grid) {
        const auto declare = [&](int variable, const std::string& value) {
            m_scopes.add(fmt::format("int {} = int({});", m_scopes.variableName(variable), value));
        };
        std::string position = "gl_WorkGroupID.x";
        if (grid[1] > 1)
            position += fmt::format(" + gl_WorkGroupID.y * {}u", grid[0]);
        if (grid[2] > 1)
            position += fmt::format(" + gl_WorkGroupID.z * {}u", grid[0] * grid[1]);
        declare(gpu::workgroupVariable, position);
        if (grid[0] * grid[1] * grid[2] > m_nest.workgroups)
            m_scopes.add(fmt::format("if ({} >= {}) return;",
                                     m_scopes.variableName(gpu::workgroupVariable),
                                     m_nest.workgroups));
        declare(gpu::threadVariable, "gl_LocalInvocationID.x");
        if (m_kernel.usesSubgroups) {
            declare(gpu::subgroupVariable, "gl_SubgroupID");
            // Mesa 22's lavapipe leaves a partial last subgroup out of its count.
            declare(gpu::subgroupCountVariable,
                    fmt::format("max(gl_NumSubgroups, {}u / gl_SubgroupSize + 1u)",
                                m_nest.host.threads - 1));
            declare(gpu::electedVariable, "subgroupElect()");
        }
    }

    /// A buffer is declared once for each width that it is accessed with.
    void writeDeclarations(LinkedListing& out) const {
        for (int binding = 0; binding < countOf(m_nest.tensors); ++binding) {
            const int tensor = m_nest.tensors[binding];
            const ScalarType type = m_program[tensor].type;
            const char* use = tensor != m_nest.host.stage ? "readonly"
                              : isNarrow(type)            ? ""
                                                          : "writeonly";
            for (const auto& [source, width] : m_views) {
                if (source == tensor)
                    out.add(fmt::format("layout(std430, binding = {0}) restrict {1} buffer "
                                        "Binding{0}x{2} {{ {3} {4}[]; }};\n",
                                        binding, use, width,
                                        isNarrow(type) ? "uint" : typeName(type, width),
                                        arrayName(source, width)),
                            {.tensor = tensor});
            }
        }
        for (const auto& [array, width] : m_sharedWidths)
            out.add(
                fmt::format("shared {} {}[{}];\n", typeName(m_kernel.shared.at(array).type, width),
                            arrayName(array, width), m_kernel.shared.at(array).elements / width),
                {.tensor = stageOfArray(array)});
    }

    /// The partial results of a stage's threads count as that stage.
    [[nodiscard]] int stageOfArray(int array) const { return array % m_program.size(); }

    [[nodiscard]] std::string arrayName(int source, Int width) const {
        const auto shared = m_kernel.shared.find(source);
        return fmt::format("{}_{}x{}",
                           identifierOf(shared != m_kernel.shared.end() ? shared->second.name
                                                                        : m_program[source].name),
                           source, width);
    }

    [[nodiscard]] Part widened(const Neighbours& neighbours, const Expr& access) const {
        const auto shared = m_sharedWidths.find(access->source);
        for (Int width = widestAccess(access->type); width > 1; width /= 2) {
            if (shared != m_sharedWidths.end() && shared->second != width)
                continue;
            if (std::optional<Part> part = neighbours.find(access, width))
                return *std::move(part);
        }
        return {access->source, access->indices};
    }

    std::string memory(const Part& part) {
        const Index& offset = part.indices.front();
        const auto shared = m_sharedWidths.find(part.source);
        const Int width = shared == m_sharedWidths.end() ? part.width : shared->second;
        m_views.emplace(part.source, width);
        const std::string name = arrayName(part.source, width);
        if (width == part.width)
            return fmt::format("{}[{}]", name, m_scopes.index(offset));
        const std::string vector =
            m_scopes.index(simplify(floorDiv(offset, width), m_kernel.ranges));
        return fmt::format("{}[{}][{}]", name, vector,
                           m_scopes.index(simplify(floorMod(offset, width), m_kernel.ranges)));
    }

    std::string guardOf(const Part& part) {
        return m_scopes.allHold(std::span(part.indices).subspan(1));
    }

    /// `name`, one of the constants that are computed at run time, as a value of `type`.
    std::string opaque(const std::string& name, ScalarType type) {
        m_usesZero = true;
        return type == m_type ? name : fmt::format("{}({})", typeName(type), name);
    }

    std::string number(double value, ScalarType type) {
        return value == 0 && !std::signbit(value) && isFloat(type) ? opaque("zero", type)
                                                                   : numberText(value, type);
    }

    [[nodiscard]] bool isInWords(const Expr& access) const {
        return isNarrow(access->type) && !m_kernel.shared.contains(access->source);
    }

    /// The word that holds a narrow element, and the bit at which the element begins.
    std::pair<Part, std::string> wordOf(const Expr& access) {
        const Index& offset = access->indices.front();
        const Int count = elementsInWord(access->type);
        Part word{access->source, access->indices};
        word.indices.front() = simplify(floorDiv(offset, count), m_kernel.ranges);
        return {word,
                m_scopes.index(simplify(floorMod(offset, count), m_kernel.ranges) * (32 / count))};
    }

    std::string loadNarrow(const Expr& read) {
        const auto [word, shift] = wordOf(read);
        const std::string guard = guardOf(word);
        const std::string bits = m_scopes.value(
            "uint",
            guard.empty() ? memory(word) : fmt::format("{} ? {} : 0u", guard, memory(word)));
        std::string text = elementText(read->type, bits, shift);
        if (read->outside)
            text = fmt::format("{} ? {} : {}", guard, text, number(*read->outside, read->type));
        return m_scopes.value(typeName(read->type), text);
    }

    /// A word is stored once its last element is known. Where other threads hold some of its
    /// elements, each one changes only its own bits.
    void storeNarrow(const loop::Store& store, const Neighbours& stores) {
        const ScalarType type = store.place->type;
        const bool rounds = store.value->op == Op::Cast && isFloat(type) &&
                            store.value->operands[0]->type == ScalarType::F32;
        const auto [word, shift] = wordOf(store.place);
        const std::string bits = fmt::format(
            "{} << ({})", bitsText(type, operand(rounds ? store.value->operands[0] : store.value)),
            shift);
        std::string text =
            fmt::format("{{ atomicAnd({0}, ~({1:#x}u << ({2}))); atomicOr({0}, {3}); }}",
                        memory(word), (1 << traitsOf(type).bits) - 1, shift, bits);
        if (const std::optional<Part> whole = stores.find(store.place, elementsInWord(type))) {
            std::vector<std::string>& elements = m_waiting[{whole->source, whole->indices}];
            elements.resize(whole->width);
            elements[whole->component] = m_scopes.value("uint", bits, m_registerWrites);
            if (std::ranges::any_of(elements, &std::string::empty))
                return;
            text = fmt::format("{} = {};", memory(word), fmt::join(elements, " | "));
            m_waiting.erase({whole->source, whole->indices});
        }
        const std::string guard = guardOf(word);
        m_scopes.add(guard.empty() ? text : fmt::format("if ({}) {}", guard, text));
    }

    std::string load(const Expr& read) {
        if (isInWords(read))
            return loadNarrow(read);
        const Part part = widened(*m_loads, read);
        const std::string type = typeName(read->type, part.width);
        std::string text = memory(part);
        if (read->outside)
            text = fmt::format("{} ? {} : {}({})", guardOf(part), text, type,
                               number(*read->outside, read->type));
        const std::string name =
            m_scopes.value(type, text, m_versions[read->source], stageOfArray(read->source));
        return part.width == 1 ? name : name + "." + componentNames[part.component];
    }

    /// A position that is outside is read as 0, and not used.
    std::string gathered(const Expr& gather) {
        std::vector<std::string> inside;
        std::vector<std::string> positions;
        for (const Expr& position : gather->operands) {
            const std::string name = operand(position);
            const int version = position->op == Op::Accumulator ? m_registerWrites : 0;
            const std::string last =
                numberText(static_cast<double>(gather->extents[inside.size()] - 1), position->type);
            inside.push_back(
                m_scopes.value("bool", fmt::format("{0} >= 0 && {0} <= {1}", name, last), version));
            positions.push_back(
                m_scopes.value("int", fmt::format("{} ? int({}) : 0", inside.back(), name)));
        }
        m_scopes.bindPositions(std::move(positions));
        const std::string element = load(gather);
        return fmt::format("{} ? {} : {}", fmt::join(inside, " && "), element,
                           number(gather->literal, gather->type));
    }

    [[nodiscard]] std::string registerName(int number) const {
        return m_kernel.registers[number] + std::to_string(number);
    }

    /// A name or a number for `expr`. Its operations are written as statements of their own.
    std::string operand(const Expr& expr) {
        if (expr->op == Op::Literal)
            return number(expr->literal, expr->type);
        if (expr->operands.empty())
            return operation(expr);
        const bool readsRegister = std::ranges::any_of(
            expr->operands, [](const Expr& inner) { return inner->op == Op::Accumulator; });
        const std::string text = operation(expr);
        return m_scopes.value(isCondition(expr->op) ? "bool" : "precise " + typeName(expr->type),
                              text, readsRegister ? m_registerWrites : 0);
    }

    /// The text of the outermost operation of `expr`.
    std::string operation(const Expr& expr) {
        const Op op = expr->op;
        if (op == Op::Literal)
            return numberText(expr->literal, expr->type);
        if (op == Op::Read)
            return isGather(*expr) ? gathered(expr) : load(expr);
        if (op == Op::IndexValue)
            return "(" + m_scopes.index(expr->indices.front()) + ")";
        if (op == Op::Accumulator)
            return registerName(expr->source);
        if (op == Op::NonNegative)
            return m_scopes.allHold(expr->indices);
        if (op == Op::Cast)
            return castText(expr->operands[0]->type, expr->type, operand(expr->operands[0]));
        if (isWhole(expr->type))
            return operationText(
                *expr, listOf(expr->operands, [&](const Expr& one) { return operand(one); }));
        const bool accumulates = op == Op::Add && expr->operands[0]->op == Op::Accumulator &&
                                 expr->operands[1]->op == Op::Multiply;
        std::vector<std::string> texts;
        for (const Expr& inner : (accumulates ? expr->operands[1] : expr)->operands)
            texts.push_back(operand(inner));
        if (accumulates)
            return fmt::format("fma({}, {})", fmt::join(texts, ", "), operand(expr->operands[0]));
        if (op == Op::Negate || (op == Op::Subtract && expr->operands[1]->op != Op::Literal))
            return fmt::format("{} * {}", fmt::join(texts, " + "), opaque("minusOne", expr->type));
        if (op == Op::Max || op == Op::Min || op == Op::Divide)
            return fmt::format("{}({})", functionName(op), fmt::join(texts, ", "));
        return operationText(*expr, texts);
    }

    /// subgroupMax and subgroupMin ignore NaN, so it is tested for separately.
    std::string folded(const loop::Assign& assign) {
        const std::string value = operand(assign.value);
        if (assign.fold == Reduction::Sum)
            return fmt::format("subgroupAdd({})", value);
        std::string extremum = m_scopes.value(
            typeName(assign.value->type),
            fmt::format("subgroup{}({})", assign.fold == Reduction::Max ? "Max" : "Min", value),
            m_registerWrites);
        if (isWhole(assign.value->type))
            return extremum;
        return fmt::format("subgroupOr(uint(isnan({}))) != 0u ? {} : {}", value,
                           numberText(NAN, assign.value->type), extremum);
    }

    void writeAssign(const loop::Assign& assign) {
        const std::string value =
            assign.fold == Reduction::None ? operation(assign.value) : folded(assign);
        const bool isNew = m_declared.insert(assign.target).second;
        m_scopes.add(fmt::format("{}{} = {};",
                                 isNew ? "precise " + typeName(assign.value->type) + " " : "",
                                 registerName(assign.target), value));
        ++m_registerWrites;
    }

    /// A vector is stored once its last component is known.
    void writeStore(const loop::Store& store, const Neighbours& stores) {
        if (isInWords(store.place))
            return storeNarrow(store, stores);
        const Part part = widened(stores, store.place);
        const std::pair key{part.source, part.indices};
        std::vector<std::string>& components = m_waiting[key];
        components.resize(part.width);
        components[part.component] = operand(store.value);
        if (std::ranges::any_of(components, &std::string::empty))
            return;
        const std::string value =
            part.width == 1 ? components.front()
                            : fmt::format("{}({})", typeName(store.place->type, part.width),
                                          fmt::join(components, ", "));
        const std::string guard = guardOf(part);
        m_scopes.add(fmt::format("{}{} = {};", guard.empty() ? "" : "if (" + guard + ") ",
                                 memory(part), value),
                     stageOfArray(part.source));
        m_waiting.erase(key);
        ++m_versions[part.source];
    }

    void openLoop(const loop::For& loop) {
        // From the second iteration on, the whole body sees what any part of it has stored.
        loop::forEachStatement(loop.body, [&](const loop::Statement& statement) {
            if (const auto* store = std::get_if<loop::Store>(&statement.node))
                ++m_versions[store->place->source];
        });
        ++m_registerWrites;
        m_scopes.open(fmt::format("for (int {0} = {1}; {0} < {2}; ++{0})",
                                  m_scopes.variableName(loop.variable), loop.first,
                                  m_scopes.index(loop.end)),
                      loop.variable);
    }

    /// The builder's conditions say that none of some indices is negative.
    void openBranch(const loop::If& branch) {
        std::vector<Index> indices;
        forEachNode(branch.condition, [&](const Expr& node) {
            std::ranges::copy(node->indices, std::back_inserter(indices));
        });
        m_scopes.open(fmt::format("if ({})", m_scopes.allHold(indices)));
    }

    void writeBlock(const loop::Block& block) {
        const Neighbours loads = loadsOf(block);
        Neighbours stores;
        for (std::size_t at = 0, end = 0; at < block.size(); ++at) {
            m_loads = &loads;
            m_scopes.setOrigin(block[at].origin);
            if (at >= end)
                stores = storesFrom(block, at, end);
            if (const auto* assign = std::get_if<loop::Assign>(&block[at].node))
                writeAssign(*assign);
            else if (const auto* store = std::get_if<loop::Store>(&block[at].node))
                writeStore(*store, stores);
            else if (const auto* counted = std::get_if<loop::For>(&block[at].node))
                openLoop(*counted);
            else if (const auto* branch = std::get_if<loop::If>(&block[at].node))
                openBranch(*branch);
            else
                m_scopes.add("barrier();");
            if (const loop::Block* body = loop::bodyOf(block[at])) {
                writeBlock(*body);
                m_scopes.close();
            }
        }
        m_loads = nullptr;
    }

    const Program& m_program;
    const GpuNest& m_nest;
    const gpu::Kernel& m_kernel;
    ScalarType m_type; ///< Of `zero` and `minusOne`.
    Scopes m_scopes;
    std::map<int, Int> m_sharedWidths;
    std::set<std::pair<int, Int>> m_views;
    bool m_usesZero = false;
    std::set<int> m_declared;
    const Neighbours* m_loads = nullptr; ///< Of the block that is being written.
    std::map<std::pair<int, std::vector<Index>>, std::vector<std::string>> m_waiting;
    /// How often each array has been written. A loaded value is reused until that changes.
    std::map<int, int> m_versions;
    int m_registerWrites = 1;
};

} // namespace

LinkedListing shaderSource(const Program& program, const GpuNest& nest, const gpu::Kernel& kernel,
                           const std::array<Int, 3>& grid) {
    return ShaderWriter(program, nest, kernel).write(grid);
}

} // namespace hone::glsl
