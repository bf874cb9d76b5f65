#include "gui/widgets/syntax.h"

#include <QRegularExpression>

#include <array>

namespace hone::gui {
namespace {

/// Nobody reads further along a line, and a table of constants can be very long.
constexpr int longestColoured = 1000;

/// One pattern for each SyntaxSpan::Kind, in its order. Where several match, the first wins.
QRegularExpression rulesOf(const char* comment, const char* keyword, const char* type,
                           const char* name) {
    const char* number = R"((?<![\w.])\$?-?(?:0x[0-9a-fA-F]+|\d+\.?\d*(?:e[-+]?\d+)?)\b)";
    return QRegularExpression(
        QString("(%1)|(%2)|(%3)|(%4)|(%5)").arg(comment, keyword, type, name, number));
}

const QRegularExpression& rulesOf(Syntax syntax) {
    static const std::array rules{
        QRegularExpression("(?!)"),
        rulesOf("#.*", R"(\b(?:param|let|in|const|out|table|range|else|and|or|not|inf)\b|@\w+)",
                R"(\b(?:b?f16|f32|f64|[iu](?:4|8|16)|i32|i64)\b)",
                R"(\b(?:sum|(?:arg)?(?:max|min)|select|exp|expm1|log|log1p|r?sqrt|pow|sin|cos|)"
                R"(tanh|sigmoid|erfc?|abs|floor|ceil|round)(?=\s*\())"),
        rulesOf("#.*", R"(^\s*[a-z_-]+)", "(?!)", R"(\b[A-Za-z_]\w*(?=\.))"),
        rulesOf("#.*",
                R"(^\s*(?:parallel for|for|parallel|unrolled|vector|buffer|prefetch|when)\b)"
                R"(|\b(?:in|is|as|if|else)\b|^\S[a-z ]*:$)",
                R"(\b(?:lane|acc)\b)", R"(\b\w+(?=\()|\b[A-Za-z_]\w*(?=\.[A-Za-z_]))"),
        rulesOf(
            ";.*",
            R"((?<== )[a-z]+|^\s*(?:define|declare|attributes|store|br|ret|call|tail|switch)\b)",
            R"(\b(?:i\d+|float|double|half|ptr|void|label)\b)", R"([%@][\w.]+|^[\w.]+:)"),
        rulesOf(R"((?:#\s|//).*)", R"(^\s+[a-z][\w.]*)", R"(^\s+\.\w+|^[\w.$]+:)",
                R"(%\w+|\b[xwvqsd]\d+\b|\.L\w+)"),
        rulesOf("//.*",
                R"(^#\w+|\b(?:layout|in|buffer|shared|readonly|writeonly|restrict|const|for|if)"
                R"(|else|return|unroll|dont_unroll)\b)",
                R"(\b(?:void|bool|u?int|float|double|[bdiu]?vec[234])\b)",
                R"(\bgl_\w+|\b\w+(?=\())"),
        rulesOf(";.*", R"(\bOp(?!Type)\w+)", R"(\bOpType\w+)", R"(%\w+)"),
    };
    return rules[static_cast<std::size_t>(syntax)];
}

} // namespace

QList<SyntaxSpan> spansOf(Syntax syntax, const QString& line) {
    QList<SyntaxSpan> spans;
    const QString head = line.left(longestColoured);
    for (const QRegularExpressionMatch& match : rulesOf(syntax).globalMatch(head)) {
        spans.append({static_cast<int>(match.capturedStart()),
                      static_cast<int>(match.capturedLength()),
                      static_cast<SyntaxSpan::Kind>(match.lastCapturedIndex() - 1)});
    }
    return spans;
}

Syntax syntaxOfListing(std::string_view name) {
    if (name == "schedule")
        return Syntax::Schedule;
    if (name == "nest" || name == "loops" || name == "dispatches")
        return Syntax::Loops;
    if (name == "ir")
        return Syntax::LlvmIr;
    if (name == "glsl")
        return Syntax::Glsl;
    if (name == "spirv")
        return Syntax::Spirv;
    return name == "asm" ? Syntax::Assembly : Syntax::Plain;
}

} // namespace hone::gui
