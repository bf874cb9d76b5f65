/// Turns a workload's statements into a Program, and throws Error at the first fault.
#include "engine/frontend/checker.h"

#include "engine/frontend/traps.h"
#include "engine/frontend/typing.h"
#include "engine/ir/exact_bounds.h"
#include "engine/ir/extremum_search.h"
#include "engine/ir/limits.h"
#include "engine/ir/size.h"
#include "engine/ir/spelling.h"
#include "engine/ir/subexpressions.h"
#include "engine/support/comma_numbers.h"
#include "engine/support/file_limits.h"
#include "engine/support/lists.h"
#include "engine/support/text_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace hone::language {
namespace {

/// Whether to reject the likely mistakes that traps.h describes.
enum class Traps : std::uint8_t { Refused, Allowed };

std::string textOf(const Number& number) {
    return std::visit([](auto value) { return fmt::format("{}", value); }, number);
}

/// The override's value, in the type of the value that it replaces.
template <typename Type>
Number overridden(const Parameter& given) {
    const std::string_view text =
        std::string_view(given.value).substr(given.value.starts_with('+') ? 1 : 0);
    Type value = 0;
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (status == std::errc::result_out_of_range || value == std::numeric_limits<Type>::lowest())
        throw Error(fmt::format("the value {} of '{}' overflows 64 bits", inQuotes(given.value),
                                given.name));
    if (status != std::errc() || end != text.data() + text.size() || std::isnan(value))
        throw Error(fmt::format("the param '{}' takes {}, not {}", given.name,
                                std::is_integral_v<Type> ? "a whole number" : "a number",
                                inQuotes(given.value)),
                    commaHint(given.value));
    return value;
}

std::set<std::string_view> wordsIn(const Syntax& syntax, Syntax::Kind kind) {
    std::set<std::string_view> words;
    forEachPart(syntax, [&](const Syntax& part) {
        if (part.kind == kind)
            words.insert(part.word);
    });
    return words;
}

Reduction reductionNamed(std::string_view word) {
    return word == "sum" ? Reduction::Sum : word.ends_with("max") ? Reduction::Max : Reduction::Min;
}

/// What the expressions around a stage's body tell it.
struct Surroundings {
    std::set<std::string> axes; ///< The names that are taken.
    std::vector<Index> limits;  ///< Over the stage's axes, from extents that depend on them.
};

class Checker {
public:
    Checker(const SourceText& source, const std::vector<Parameter>& overrides)
        : m_source(source), m_overrides(overrides), m_scope{.source = source} {}

    Workload run(const std::vector<Statement>& statements, Traps traps) && {
        for (const Statement& statement : statements)
            std::visit([&](const auto& each) { declare(each); }, statement);
        checkOverrideNames();
        for (const Statement& statement : statements)
            std::visit([&](const auto& each) { define(each); }, statement);
        if (m_scope.program.withRole(Role::Output).empty())
            m_source.fail(m_lastTensor.empty() ? m_source.text() : m_lastTensor,
                          "this workload has no output",
                          "mark a result with 'out', as in out Y[i: N] = X[i] + 1");
        if (traps == Traps::Refused)
            refuseTraps(statements, m_scope, m_overrides);
        return {.name = normalisedText(std::filesystem::path(m_source.file()).stem().string()),
                .source = std::string(m_source.text()),
                .parameters = std::move(m_parameters),
                .program = std::move(m_scope.program)};
    }

    std::vector<Parameter> parameters(const std::vector<Statement>& statements) && {
        for (const Statement& statement : statements) {
            if (const auto* number = std::get_if<NumberStatement>(&statement)) {
                declare(*number);
                define(*number);
            }
        }
        return std::move(m_parameters);
    }

private:
    void declare(const RequireStatement& /*statement*/) {}

    template <typename Named>
    void declare(const Named& statement) {
        const auto [first, isNew] = m_scope.declarations.emplace(statement.name, statement.name);
        if (!isNew)
            m_source.fail(statement.name,
                          fmt::format("'{}' is already declared on line {}", statement.name,
                                      m_source.placeOf(first->second).line));
        if constexpr (std::is_same_v<Named, NumberStatement>) {
            if (statement.isParam)
                m_paramNames.push_back(statement.name);
        } else if constexpr (std::is_same_v<Named, StageStatement>) {
            for (const Syntax& axis : statement.axes)
                m_axisNames.insert(axis.word);
            m_axisNames.merge(wordsIn(statement.body, Syntax::Kind::Axis));
        }
    }

    void checkOverrideNames() const {
        for (const Parameter& given : m_overrides) {
            if (std::ranges::find(m_paramNames, given.name) == m_paramNames.end())
                throw Error(Place{.file = m_source.file()},
                            "no param is named " + inQuotes(given.name),
                            m_paramNames.empty()
                                ? "this workload has no params"
                                : fmt::format("its params are {}", fmt::join(m_paramNames, ", ")));
            if (std::ranges::count(m_overrides, given.name, &Parameter::name) > 1)
                throw Error(fmt::format("the param '{}' is given more than once", given.name));
        }
    }

    void define(const NumberStatement& statement) {
        Number value = Expressions(m_scope).number(statement.value);
        const auto given = std::ranges::find(m_overrides, statement.name, &Parameter::name);
        if (given != m_overrides.end())
            value = std::holds_alternative<Int>(value) ? overridden<Int>(*given)
                                                       : overridden<double>(*given);
        m_scope.numbers[statement.name] = value;
        if (statement.isParam)
            m_parameters.push_back({std::string(statement.name), textOf(value)});
    }

    void define(const RequireStatement& statement) const { require(statement.condition); }

    void require(const Syntax& condition) const {
        if (condition.word == "and") {
            for (const Syntax& part : condition.operands)
                require(part);
        } else if (!Expressions(m_scope).holds(condition)) {
            m_source.fail(condition.text,
                          fmt::format("this workload requires {}{}", inQuotes(condition.text),
                                      valuesIn(condition)));
        }
    }

    /// Text such as ", and here CI = 3, groups = 2", or nothing if `syntax` names no number.
    [[nodiscard]] std::string valuesIn(const Syntax& syntax) const {
        constexpr std::size_t mostShown = 20;
        std::vector<std::string> values;
        forEachPart(syntax, [&](const Syntax& part) {
            if (part.kind != Syntax::Kind::Name || values.size() == mostShown)
                return;
            std::string text =
                fmt::format("{} = {}", part.word, textOf(m_scope.numbers.at(part.word)));
            if (std::ranges::count(values, text) == 0)
                values.push_back(std::move(text));
        });
        return values.empty() ? "" : fmt::format(", and here {}", fmt::join(values, ", "));
    }

    void define(const TensorStatement& statement) {
        Stage stage{
            .name = std::string(statement.name), .role = statement.role, .type = typeOf(statement)};
        std::tie(stage.testMin, stage.testMax) = usualRange(stage.type);
        for (const Syntax& extent : statement.extents)
            addAxis(stage, {.extent = Expressions(m_scope).integer(extent)}, extent);
        if (!statement.range.empty())
            setRange(stage, statement.range[0], statement.range[1]);
        if (statement.table)
            fillTable(stage, *statement.table, 0);
        append(std::move(stage), statement.name);
    }

    [[nodiscard]] ScalarType typeOf(const TensorStatement& statement) const {
        const std::optional<ScalarType> type = typeNamed(statement.type);
        if (!type) {
            const auto names =
                listOf(std::span(scalarTypes).first(scalarTypes.size() - 1), &TypeTraits::name);
            m_source.fail(statement.type, "no type is named " + inQuotes(statement.type),
                          fmt::format("the types are {}", fmt::join(names, ", ")));
        }
        if (isNibble(*type) && statement.role == Role::Table)
            m_source.fail(statement.type,
                          fmt::format("only an 'in' or a 'const' can be {}", statement.type));
        return *type;
    }

    /// A number of a table or a range. An integer type must hold it as it is.
    [[nodiscard]] double numberOf(const Stage& stage, const Syntax& syntax) const {
        const Exact exact = Expressions(m_scope).exact(syntax);
        if (isWhole(stage.type) && exactlyConverted(stage.type, exact) != exact)
            m_source.fail(syntax.text, fmt::format("{} is not a value of {}", inQuotes(syntax.text),
                                                   nameOf(stage.type)));
        const double near = Expressions(m_scope).real(syntax);
        if (isWhole(stage.type) && exactlyConverted(stage.type, near) != exact)
            m_source.fail(syntax.text, inQuotes(syntax.text) + " has more than 53 significant bits",
                          "give such numbers in a 'const', or write them in a body");
        // Adding zero makes 0 of -0, which no integer has.
        return isWhole(stage.type)                                 ? near + 0.0
               : stage.role == Role::Table && isNarrow(stage.type) ? convertedTo(stage.type, near)
                                                                   : near;
    }

    [[nodiscard]] Interval rangeOf(const Index& index, const Stage& stage) const {
        const std::vector<Interval> ranges = stage.axisRanges();
        return exactBounds(index, ranges, m_scope.proofBudget).value_or(bounds(index, ranges));
    }

    /// `extent` is how the text writes the extent of `axis`.
    void addAxis(Stage& stage, Axis axis, const Syntax& extent) const {
        if (countOf(stage.axes) == limits::maxAxes)
            m_source.fail(extent.text,
                          fmt::format("'{}' has more than {} axes", stage.name, limits::maxAxes));

        if (axis.extent < 1)
            m_source.fail(extent.text, fmt::format("a size must be at least 1, but {} is {}",
                                                   inQuotes(extent.text), axis.extent));
        stage.axes.push_back(std::move(axis));
    }

    void setRange(Stage& stage, const Syntax& low, const Syntax& high) const {
        stage.testMin = numberOf(stage, low);
        stage.testMax = numberOf(stage, high);
        const double largest = traitsOf(stage.type).limits.largest;
        const bool isFinite = std::abs(stage.testMin) <= largest &&
                              std::abs(stage.testMax) <= largest &&
                              std::isfinite(stage.testMax - stage.testMin);
        if (!isFinite && isFloat(stage.type))
            m_source.fail(low.text, "a range must be finite in " + nameOf(stage.type));
        if (stage.testMin > stage.testMax)
            m_source.fail(low.text, "a range gives its lowest value first");
    }

    void fillTable(Stage& stage, const Syntax& part, int axis) const {
        if (axis == countOf(stage.axes)) {
            stage.values.push_back(numberOf(stage, part));
            return;
        }
        const bool isList = part.kind == Syntax::Kind::List;
        if (!isList || countOf(part.operands) != stage.axes[axis].extent)
            m_source.fail(part.text,
                          fmt::format("the shape of '{}' calls for a list of {} here, not {}",
                                      stage.name, stage.axes[axis].extent,
                                      isList ? std::to_string(part.operands.size()) : "a number"));
        for (const Syntax& item : part.operands)
            fillTable(stage, item, axis + 1);
    }

    void define(const StageStatement& statement) {
        Stage stage{.name = std::string(statement.name), .role = statement.role};
        Surroundings none;
        addAxes(stage, statement.axes, false, none);
        checkHints(statement);
        defineBody(std::move(stage), statement.body, statement, {}, statement.name);
    }

    /// An extent that depends on axes adds its limit to `outer`.
    void addAxes(Stage& stage, std::span<const Syntax> axes, bool reduces,
                 Surroundings& outer) const {
        for (const Syntax& axis : axes) {
            if (outer.axes.contains(std::string(axis.word)))
                m_source.fail(axis.word,
                              fmt::format("there is already an axis named '{}' here", axis.word));
            checkAxisName(stage, axis.word);
            const Syntax& written = axis.operands.front();
            const Index extent = Expressions(m_scope, stage.axes).extent(written);
            if (!reduces && !extent.isConstant())
                m_source.fail(
                    written.text, "only a reduction's extent may depend on an axis",
                    "a stage is a whole box; choose its values with select(j <= i, a, 0)");
            const Index limit = extent - 1 - Index::variable(countOf(stage.axes));
            addAxis(stage,
                    {.name = std::string(axis.word),
                     .extent = rangeOf(extent, stage).max,
                     .reduces = reduces},
                    written);
            if (bounds(limit, stage.axisRanges()).min < 0)
                outer.limits.push_back(limit);
        }
    }

    /// Completes and appends `stage`, which has its spatial axes. `syntax` is all or a part of the
    /// body of `statement`.
    void defineBody(Stage stage, const Syntax& syntax, const StageStatement& statement,
                    Surroundings outer, std::string_view place) {
        const bool reduces = syntax.kind == Syntax::Kind::Reduction;
        const int inherited = countOf(outer.limits);
        if (reduces) {
            stage.reduction = reductionNamed(syntax.word);
            addAxes(stage, syntax.axes(), true, outer);
        }
        checkSize(stage, place);
        for (Axis& axis : stage.axes) {
            outer.axes.insert(axis.name);
            applyHints(axis, statement.hints);
        }
        const Syntax& body = reduces ? syntax.operands.back() : syntax;
        defineReductionsIn(body, stage, statement, outer);
        Expressions expressions(m_scope, stage.axes, usualTypeOf(statement), outer.limits);
        if (reduces) {
            MaskedTerm masked{{outer.limits.begin() + inherited, outer.limits.end()},
                              expressions.body(body)};
            if (syntax.word.starts_with("arg")) {
                checkSearch(stage, syntax, outer.limits);
                stage.body = searchOf(stage, std::move(masked), syntax, statement.name);
                stage.reduction = Reduction::Min;
            } else {
                stage.body = bodyOf(masked, stage.reduction);
            }
            stage.type = stage.body->type;
        } else {
            std::tie(stage.type, stage.body) = expressions.stored(body);
        }
        appendComputed(std::move(stage), body, place);
    }

    /// Returns a read of it at its own axes.
    Expr appendComputed(Stage stage, const Syntax& body, std::string_view place) {
        stage.loops = defaultLoops(stage.axes);
        if (const ExprSize size = sizeOf(stage.body);
            size.depth > limits::maxBodyDepth || size.nodes > limits::maxBodyNodes)
            m_source.fail(body.text, "this expression is too long or too deeply nested",
                          "split it into several stages");
        append(std::move(stage), place);
        return resultOf(m_scope.program, m_scope.program.size() - 1);
    }

    void checkSearch(const Stage& stage, const Syntax& syntax,
                     std::span<const Index> limits) const {
        if (stage.pointCount() / static_cast<double>(stage.elementCount()) > noPosition)
            m_source.fail(syntax.word,
                          fmt::format("the positions of this '{}' do not fit in i32", syntax.word));
        // The first position must exist, wherever the reductions around this one count its result.
        std::vector<Index> first = variables(stage.rank());
        first.resize(stage.axes.size());
        const auto own = std::ranges::find_if(
            limits, [&](const Index& limit) { return substitute(limit, first) != limit; });
        for (const Index& limit : std::span(own, limits.end())) {
            if (!staysInside(substitute(limit, first), limits::maxIndexMagnitude,
                             {limits.begin(), own}, stage.axisRanges(), m_scope.proofBudget))
                m_source.fail(
                    syntax.word,
                    fmt::format(
                        "an extent of this '{}' can be below 1, and nothing has no position",
                        syntax.word),
                    "keep it at least 1, as in k: max(i, 1)");
        }
    }

    /// Appends the stages that the argmax or argmin `stage` needs, and returns its body.
    Expr searchOf(const Stage& stage, MaskedTerm masked, const Syntax& syntax,
                  std::string_view name) {
        const Syntax& body = syntax.operands.back();
        if (!isReproducible(masked.term)) {
            Detached terms = detach(stage, masked.term);
            const Expr stored = appendComputed({.name = freshName(fmt::format("{}_terms", name)),
                                                .type = terms.body->type,
                                                .axes = terms.axes,
                                                .body = terms.body},
                                               body, syntax.word);
            masked.term = substitute(stored, terms.indices);
        }
        const Expr extremum = appendComputed(
            {.name = freshName(fmt::format("{}_{}", name, spellingOf(stage.reduction))),
             .type = masked.term->type,
             .axes = stage.axes,
             .reduction = stage.reduction,
             .body = bodyOf(masked, stage.reduction)},
            body, syntax.word);
        return searchBody(m_scope.program, extremum->source, masked);
    }

    [[nodiscard]] ScalarType usualTypeOf(const StageStatement& statement) const {
        std::vector<ScalarType> types;
        for (const std::string_view name : wordsIn(statement.body, Syntax::Kind::Read)) {
            if (const int tensor = m_scope.program.find(name); tensor >= 0)
                types.push_back(m_scope.program[tensor].type);
        }
        return usualType(types);
    }

    /// Turns each reduction within `syntax` into a stage over the axes of `reader` that it names.
    void defineReductionsIn(const Syntax& syntax, const Stage& reader,
                            const StageStatement& statement, const Surroundings& outer) {
        if (syntax.kind != Syntax::Kind::Reduction) {
            for (const Syntax& operand : syntax.operands)
                defineReductionsIn(operand, reader, statement, outer);
            return;
        }
        const std::set<std::string_view> named = wordsIn(syntax, Syntax::Kind::Name);
        Stage stage{.name = freshName(fmt::format("{}_{}", statement.name, syntax.word))};
        std::vector<Index> indices;
        std::vector<Index> renumbered(reader.axes.size());
        std::vector<Index> limits = outer.limits;
        for (int axis = 0; axis < countOf(reader.axes); ++axis) {
            if (!named.contains(reader.axes[axis].name)) {
                std::erase_if(limits, [&](const Index& limit) { return limit.uses(axis); });
            } else {
                renumbered[axis] = Index::variable(countOf(stage.axes));
                stage.axes.push_back({reader.axes[axis].name, reader.axes[axis].extent});
                indices.push_back(Index::variable(axis));
            }
        }
        for (Index& limit : limits)
            limit = substitute(limit, renumbered);
        defineBody(std::move(stage), syntax, statement, {outer.axes, std::move(limits)},
                   syntax.word);
        m_scope.reductions[&syntax] =
            readOf(m_scope.program, m_scope.program.size() - 1, std::move(indices));
    }

    /// `wanted`, with a number after it if a declaration, an axis or a reduction has that name.
    std::string freshName(const std::string& wanted) {
        int& count = m_reductionCounts[wanted];
        std::string name;
        while (name.empty() || m_scope.declarations.contains(name) || m_axisNames.contains(name))
            name = ++count == 1 ? wanted : wanted + std::to_string(count);
        return name;
    }

    void checkAxisName(const Stage& stage, std::string_view name) const {
        if (const auto other = m_scope.declarations.find(name); other != m_scope.declarations.end())
            m_source.fail(
                name,
                fmt::format("the axis '{}' has the same name as the declaration on line {}", name,
                            m_source.placeOf(other->second).line),
                "an axis may not share a name with a param, let or tensor");
        if (std::ranges::find(stage.axes, name, &Axis::name) != stage.axes.end())
            m_source.fail(name,
                          fmt::format("'{}' already has an axis named '{}'", stage.name, name));
    }

    void checkHints(const StageStatement& statement) const {
        std::set<std::string_view> axes = wordsIn(statement.body, Syntax::Kind::Axis);
        for (const Syntax& axis : statement.axes)
            axes.insert(axis.word);
        const auto names = listOf(hintSpellings, &HintSpelling::text);
        for (const HintSyntax& hint : statement.hints) {
            if (std::ranges::count(names, hint.name) == 0)
                m_source.fail(hint.name, "no hint is named " + inQuotes(hint.name),
                              fmt::format("the hints are {}", fmt::join(names, ", ")));
            for (const std::string_view name : hint.axes) {
                if (!axes.contains(name))
                    m_source.fail(name,
                                  fmt::format("'{}' has no axis named '{}'", statement.name, name));
            }
        }
    }

    /// Expects hints that `checkHints` accepts.
    static void applyHints(Axis& axis, const std::vector<HintSyntax>& hints) {
        for (const HintSyntax& hint : hints) {
            if (std::ranges::count(hint.axes, axis.name) > 0)
                axis.*std::ranges::find(hintSpellings, hint.name, &HintSpelling::text)->flag = true;
        }
    }

    void checkSize(const Stage& stage, std::string_view name) const {
        const double bytes =
            traitsOf(stage.type).bits / 8.0 * productOver(stage.shape(), std::identity());
        if (bytes > static_cast<double>(limits::maxTensorBytes))
            m_source.fail(name, fmt::format("'{}' is too large: {} elements need more memory than "
                                            "the limit of {} TiB",
                                            name, fmt::join(stage.shape(), " x "),
                                            limits::maxTensorBytes >> 40));
        if (stage.pointCount() > static_cast<double>(limits::maxStagePoints))
            m_source.fail(name, fmt::format("'{}' is too large: it takes {:.2g} steps, and the "
                                            "limit is {:.2g}",
                                            name, stage.pointCount(),
                                            static_cast<double>(limits::maxStagePoints)));
    }

    void append(Stage stage, std::string_view name) {
        if (m_scope.program.size() == limits::maxTensors)
            m_source.fail(name,
                          fmt::format("a workload has at most {} tensors", limits::maxTensors));
        checkSize(stage, name);
        m_scope.program.append(std::move(stage));
        m_lastTensor = name;
    }

    const SourceText& m_source;
    const std::vector<Parameter>& m_overrides;
    Scope m_scope;
    std::vector<std::string_view> m_paramNames;
    std::vector<Parameter> m_parameters;
    std::set<std::string_view> m_axisNames; ///< Every axis name in the file.
    std::map<std::string, int> m_reductionCounts;
    std::string_view m_lastTensor;
};

Workload workloadFromText(std::string_view source, const std::string& file,
                          const std::vector<Parameter>& overrides, Traps traps) {
    if (std::ssize(source) > limits::maxSourceBytes)
        throw Error(Place{.file = file}, fmt::format("a workload's text has at most {} MiB",
                                                     limits::maxSourceBytes >> 20));
    const SourceText text(file, source);
    return Checker(text, overrides).run(parseStatements(text), traps);
}

} // namespace
} // namespace hone::language

namespace hone {

Workload parseWorkload(std::string_view source, const std::string& file,
                       const std::vector<Parameter>& overrides) {
    return language::workloadFromText(source, file, overrides, language::Traps::Refused);
}

Workload parseStoredWorkload(std::string_view source, const std::string& file,
                             const std::vector<Parameter>& overrides) {
    return language::workloadFromText(source, file, overrides, language::Traps::Allowed);
}

std::vector<Parameter> parametersUnder(const Workload& workload,
                                       const std::vector<Parameter>& overrides) {
    const SourceText text(workload.name, workload.source);
    return language::Checker(text, overrides).parameters(language::parseStatements(text));
}

} // namespace hone
