#include "tests/support/typed_cases.h"

#include "engine/measure/reference.h"
#include "engine/support/error.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_workload.h"

#include <QRegularExpression>

namespace hone::test {
namespace {

QString replaced(const QString& text, const char* pattern,
                 const std::function<QString(const QRegularExpressionMatch&)>& change) {
    QString result;
    qsizetype done = 0;
    const QRegularExpression expression(pattern, QRegularExpression::MultilineOption);
    for (const QRegularExpressionMatch& match : expression.globalMatch(text)) {
        result += text.mid(done, match.capturedStart() - done) + change(match);
        done = match.capturedEnd();
    }
    return result + text.mid(done);
}

QString retyped(QString text, Dice& dice) {
    const int floatPercent = dice.pick<int>({0, 0, 40, 100});
    const auto anyType = [&](bool isGiven) -> QString {
        if (dice.percent(floatPercent))
            return dice.pick<QString>({"f16", "f16", "f16", "bf16", "bf16", "bf16", "f32", "f64"});
        if (isGiven && dice.percent(30))
            return dice.pick<QString>({"i4", "u4"});
        return dice.pick<QString>({"i8", "i8", "u8", "u8", "i16", "u16", "i32", "i64"});
    };
    text = replaced(text, R"(^((?:in|const) \w+: )f\d\d(\[.*\]).*$)", [&](const auto& match) {
        return match.captured(1) + anyType(true) + match.captured(2) +
               (dice.percent(20) ? " range(0, 5)" : "");
    });
    text = replaced(text, R"(^(table \w+: )f\d\d(.*)$)", [&](const auto& match) {
        const bool isWhole = !match.captured(2).contains('.') && !dice.percent(floatPercent);
        return match.captured(1) + (isWhole ? "i8" : "f16") + match.captured(2);
    });
    text = replaced(text, R"(\b[XFS]\d+\[[^\[\]:]+\](?! else))", [&](const auto& match) {
        return dice.percent(8) ? anyType(false) + "(" + match.captured() + ")" : match.captured();
    });
    return replaced(text, R"(^((?:out )?S\d+\[.*?\] = )(.*)$)", [&](const auto& match) {
        return dice.percent(50) ? match.captured(1) + anyType(false) + "(" + match.captured(2) + ")"
                                : match.captured();
    });
}

Reference interpretedOn(const Program& workload, const TestData& data) {
    Interpreter interpreter(workload, data.reader());
    std::map<int, ExpectedOutput> expected;
    for (const int number : workload.withRole(Role::Output)) {
        const Stage& output = workload[number];
        std::string bytes(tensorBytes(output), '\0');
        for (Int offset = 0; offset < output.elementCount(); ++offset)
            setElement(output.type, bytes.data(), offset, interpreter.exactElement(number, offset));
        expected.emplace(number, ExpectedOutput::ofStored(output, std::move(bytes)));
    }
    return {{workload}, data, std::move(expected), "on test data"};
}

} // namespace

Workload typedWorkload(std::uint64_t /*seed*/, Dice& dice) {
    for (int draws = 1;; ++draws) {
        try {
            return parseWorkload(
                retyped(QString::fromStdString(randomWorkload(dice)), dice).toStdString());
        } catch (const Error&) {
            // Types that may not meet have met.
            if (draws == 50)
                throw;
        }
    }
}

std::string testDataFault(const Program& workload, const Program& scheduled, const Target& target,
                          int draw) {
    using enum TestData::Family;
    std::vector<TestData> families;
    std::vector<TensorBytes> sets;
    for (const TestData::Family family : {Spread, SameSigned, Outliers}) {
        const TestData& data = families.emplace_back(workload, TestData::Recipe{family, draw});
        TensorBytes& given = sets.emplace_back();
        for (const int number : externalTensors(workload)) {
            if (const Stage& tensor = workload[number]; tensor.role != Role::Output) {
                given[number].resize(tensorBytes(tensor));
                data.store(number, tensor.type, given[number].data());
            }
        }
    }
    const std::vector<TensorBytes> results = bytesForEach(workload, scheduled, target, sets);
    for (std::size_t set = 0; set < sets.size(); ++set) {
        const Reference reference = interpretedOn(workload, families[set]);
        for (const auto& [number, bytes] : results[set]) {
            if (std::string fault = reference.mismatch(number, workload[number].type, bytes.data());
                !fault.empty())
                return fault + " (set " + std::to_string(set) + ")";
        }
    }
    return {};
}

} // namespace hone::test
