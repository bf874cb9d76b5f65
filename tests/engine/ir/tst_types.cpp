/// Casts and wide accumulators in the IR. tst_narrow_types has the language's types.
#include "engine/backend/host.h"
#include "engine/ir/printer.h"
#include "engine/ir/rounding_bounds.h"
#include "engine/ir/structure.h"
#include "engine/schedule/schedule_text.h"
#include "engine/schedule/transforms/transforms.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_schedule.h"
#include "tests/support/random_workload.h"
#include "tests/support/seeds.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"

#include <QTest>

using namespace hone;
using namespace hone::test;

namespace {

constexpr ScalarType f32 = ScalarType::F32;
constexpr ScalarType f64 = ScalarType::F64;

Program edited(Program program, int number, const std::function<void(Stage&)>& edit) {
    Stage stage = program[number];
    edit(stage);
    program.replace(number, std::move(stage));
    return program;
}

/// Each stage computes in `type` from its reads on, and is stored as before.
Program computingIn(ScalarType type, Program program) {
    for (int number = 0; number < program.size(); ++number) {
        program = edited(program, number, [&](Stage& stage) {
            stage.body = rewrite(computedIn(type, stage.body), [&](const Expr& node) {
                if (node->op != Op::Read || !isFloat(node->type))
                    return node;
                Node read = *node;
                read.type = program[node->source].type;
                return cast(type, Expr(std::move(read)));
            });
        });
    }
    return program;
}

const char* const longSum = "in X: f32[5, 64]\nout Y[i: 5] = sum(k: 64) X[i, k]";

/// In f32, the first term swallows all the ones, and the last then cancels it.
TensorValues cancellingRows() {
    TensorValues given{{0, std::vector<double>(5 * 64, 1)}};
    for (int row = 0; row < 5; ++row) {
        given[0][row * 64] = 0x1p40;
        given[0][row * 64 + 63] = -0x1p40;
    }
    return given;
}

/// The name of a stage with a node whose type does not follow from its operands or its tensor.
std::string illTypedStage(const Program& program) {
    std::string name;
    for (int number = 0; number < program.size(); ++number) {
        const Stage& stage = program[number];
        const auto check = [&](const Expr& node) {
            bool right = isCondition(node->op) == (node->type == ScalarType::Bool);
            if (node->op == Op::Read)
                right = node->type == program[node->source].type;
            else if (node->op == Op::Accumulator)
                right = node->type == stage.accumulatorType();
            for (const Expr& operand : std::span(node->operands).subspan(node->op == Op::Select))
                right &= node->op == Op::Read
                             ? !isFloat(operand->type)
                             : operand->type == node->operands.back()->type &&
                                   (node->op == Op::Cast || isCondition(node->op) ||
                                    operand->type == node->type);
            name = right ? name : stage.name;
        };
        forEachNode(stage.body, check);
        forEachNode(stage.epilogue, check);
    }
    return name;
}

} // namespace

class TypesTest : public QObject {
    Q_OBJECT
private slots:
    void castsRoundAndSaturate() {
        QCOMPARE(convertedTo(f32, 0x1p24 + 1), 0x1p24);
        QCOMPARE(convertedTo(f32, 0x1p24 + 3), 0x1p24 + 4);
        QCOMPARE(convertedTo(f32, 1e39), HUGE_VAL);
        QCOMPARE(convertedTo(ScalarType::I32, -2.9), -2.0);
        QCOMPARE(convertedTo(ScalarType::I32, 1e39), 0x1p31 - 1);
        QCOMPARE(convertedTo(ScalarType::I32, NAN), 0.0);
        QCOMPARE(bytesOf(ScalarType::Bool, 9), 2);
    }

    void aCastIsPrintedHashedAndInterpreted() {
        const Program plain = workloadOf("in X: f64[2]\nout Y[i: 2] = X[i] - 1").program;
        const Program rounding = edited(plain, 1, [&](Stage& stage) {
            const Expr rounded = cast(f64, cast(f32, stage.body->operands[0]));
            stage.body = operation(Op::Subtract, {rounded, literal(1, f64)});
        });
        const Program narrow = edited(plain, 1, [](Stage& stage) { stage.type = f32; });
        QCOMPARE(printWorkload(rounding), "in X: f64[2]\nout Y[i: 2] = f64(f32(X[i])) - 1\n");
        QCOMPARE(printWorkload(narrow), "in X: f64[2]\nout Y[i: 2] = f32(X[i] - 1)\n");
        QCOMPARE(std::set({structuralHash(plain), structuralHash(rounding), structuralHash(narrow)})
                     .size(),
                 3U);
        const TensorValues given{{0, {1 + 0x1p-30, 0x1p24 + 2}}};
        QCOMPARE(Interpreter(plain, given).tensor(1), std::vector({0x1p-30, 0x1p24 + 1}));
        QCOMPARE(Interpreter(rounding, given).tensor(1), std::vector({0.0, 0x1p24 + 1}));
        QCOMPARE(Interpreter(narrow, given).tensor(1), std::vector({0x1p-30, 0x1p24}));
    }

    void aWideAccumulatorNarrowsTheRoundingBounds() {
        const Program narrow = workloadOf(longSum).program;
        const TensorValues given = cancellingRows();
        const auto boundsOf = [&](const Program& program) {
            RoundingBounds bounds(
                program, [&](int, Int offset) { return given.at(0)[offset]; },
                [](ScalarType type) { return traitsOf(type).tolerance; });
            return bounds.element(1, 0).value();
        };
        QVERIFY(boundsOf(narrow).admit(0, 0));
        const Bounds wide = boundsOf(computingIn(f64, narrow));
        QVERIFY(wide.admit(62, 0) && !wide.admit(0, 0));
    }

    void copiesKeepTheirOperandsTypeAndPartialSumsTheAccumulators() {
        Program program = computingIn(f64, workloadOf(longSum).program);
        transforms::pack(program, {1}, 1);
        transforms::splitReduction(program, {1, 1}, 8);
        QCOMPARE(program[program.find("X_packed")].type, f32);
        QCOMPARE(program[program.find("Y_partial")].type, f64);
        QCOMPARE(program[1].type, f32);
        QCOMPARE(program[1].accumulatorType(), f64);
    }

    void transformsKeepProgramsWellTyped() {
        for (const std::uint64_t seed : seeds(300)) {
            Dice dice(seed);
            const Program parsed = workloadOf(QString::fromStdString(randomWorkload(dice))).program;
            QCOMPARE(illTypedStage(parsed), "");
            const Program mixed = computingIn(dice.percent(50) ? f64 : f32, parsed);
            QCOMPARE(illTypedStage(randomSchedule(mixed, dice).result()), "");
        }
    }

    void aWideAccumulatorKeepsSmallTerms() {
        const Program wide = computingIn(f64, workloadOf(longSum).program);
        for (const Target& target : {hostTarget(1), validatedDevice().target()}) {
            for (const Trace& trace : {plainTrace(wide, target), complete(wide, target)})
                QCOMPARE(
                    outputsForEach(wide, trace.result(), target, {cancellingRows()}).front().at(1),
                    std::vector<double>(5, 62));
        }
    }

    void kernelsOfMixedTypesMatchTheInterpreter() {
        for (const std::uint64_t seed : seeds(30)) {
            Dice dice(seed);
            const Program mixed =
                computingIn(f64, workloadOf(QString::fromStdString(randomWorkload(dice))).program);
            const Target target = seed % 3 == 0 ? validatedDevice().target() : hostTarget(1);
            QCOMPARE(kernelFault(plainTrace(mixed, target), target, seed), "");
        }
    }

    void theSpaceKeepsProgramsWellTyped() {
        for (const char* pins : {"", "Y.algorithm=winograd-4"}) {
            const Program mixed =
                computingIn(f64, workloadOf("conv2d H=9 W=9 CI=16 CO=16").program);
            QCOMPARE(illTypedStage(complete(mixed, hostTarget(1), pinning(pins)).result()), "");
        }
    }
};

QTEST_APPLESS_MAIN(TypesTest)
#include "tst_types.moc"
