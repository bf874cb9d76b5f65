/// What the rules offer, and the shape of the code that they lead to.
#include "engine/backend/cpu/compile.h"
#include "engine/backend/host.h"
#include "engine/export/bundle.h"
#include "engine/frontend/workload.h"
#include "engine/lower/cpu/kernel.h"
#include "engine/measure/reference.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/estimate.h"
#include "engine/space/labels.h"
#include "engine/space/search_space.h"
#include "engine/space/space.h"
#include "engine/space/walk.h"
#include "engine/support/command.h"
#include "engine/support/refusal.h"
#include "engine/target/cache_line.h"
#include "tests/support/errors.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_workload.h"
#include "tests/support/says.h"
#include "tests/support/seeds.h"
#include "tests/support/space_cases.h"

#include <QStandardPaths>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace hone;
using test::decisionOf;
using test::pinning;
using test::workloadOf;

namespace {

const Target avx2 = genericTarget(InstructionSet::Avx2);

/// The space of one rule, which decides between "off" and `choice`. Walks are pinned to `pinned`.
SearchSpace spaceOfRule(const Choice& choice, const std::string& pinned) {
    const auto walkRule = [choice](const Assignment& assignment, std::mt19937_64* random) {
        space::Walk walk(workloadOf("matmul").program, avx2, assignment, random);
        walk.decide(KnobKind("STAGE.rule", "A rule under test.", {}).of("C"),
                    {{{"off"}}, {{"on"}, choice}});
        return std::move(walk).finish();
    };
    return {.complete = walkRule, .pins = {{"C.rule", {pinned}}}};
}

/// The first error of a few random walks on each kind of target, or nothing.
std::string walkFault(const Program& workload, test::Dice& dice) {
    for (const Target& target :
         {avx2, genericTarget(InstructionSet::Avx512, 16), genericTarget(InstructionSet::Neon, 4),
          test::nvidiaGpu(), test::mobileGpu()}) {
        try {
            for (const bool even : {false, true})
                checkSchedule(
                    complete(workload, target, {.evenDraws = even}, &dice.engine()).result());
        } catch (const Error& error) {
            return describe(target) + ": " + error.what();
        }
    }
    return "";
}

} // namespace

class SpaceTest : public QObject {
    Q_OBJECT
private slots:
    void tilesFillTheTargetsRegisters() {
        const Program matmul = workloadOf("matmul M=840 N=960 K=256").program;
        for (const auto set : {InstructionSet::Sse2, InstructionSet::Avx2, InstructionSet::Avx512,
                               InstructionSet::Neon}) {
            const Target target = genericTarget(set);
            const std::vector<double> tile =
                assignmentOf(complete(matmul, target)).preferred.at("C.register_tile").coordinates;
            const double vectors = tile[1] * 4 / target.vectorBytes;
            QVERIFY(tile[0] * vectors + vectors + 1 <= target.vectorRegisters);
            QVERIFY(tile[0] * vectors >= target.vectorRegisters / 2.0);
        }
    }

    void preferencesAreMetAsNearlyAsTheyCanBe() {
        const Program matmul = workloadOf("matmul M=1024 N=1024 K=1024").program;
        const Assignment preferences{.pinned = {{"C.order", {"columns-outer"}}},
                                     .preferred = {{"C.block.k", {"250", {250}}}}};
        const Trace trace = complete(matmul, avx2, preferences);
        QCOMPARE(decisionOf(trace, "C.order"), "columns-outer");
        QCOMPARE(decisionOf(trace, "C.block.k"), "256");
        QVERIFY(complete(matmul, avx2, assignmentOf(trace)).result() == trace.result());
        const Error error = test::errorFrom(
            [&] { std::ignore = complete(matmul, avx2, pinning("C.register_tile=9x99")); });
        QVERIFY2(QString(error.what()).contains("6x16"), error.what());
    }

    void pinnedAlgorithmsAreRight_data() {
        QTest::addColumn<QString>("workload");
        QTest::addColumn<QString>("pins");
        for (const char* size : {"2", "4"}) {
            const QString pin = QString("Y.algorithm=winograd-") + size;
            QTest::addRow("winograd-%s", size) << "conv2d N=2 H=9 W=7 CI=19 CO=21" << pin;
            QTest::addRow("dilated winograd-%s", size)
                << "conv2d H=11 W=9 CI=8 CO=17 dilation=2 pad=2" << pin;
            QTest::addRow("grouped winograd-%s", size)
                << "conv2d H=6 W=6 CI=12 CO=18 groups=3 pad=0" << pin;
            QTest::addRow("1-D winograd-%s", size) << "conv1d L=21 CI=9 CO=10 stride=1" << pin;
            QTest::addRow("3-D winograd-%s", size) << "conv3d D=3 H=5 W=6 CI=8 CO=9" << pin;
            QTest::addRow("channels-first winograd-%s", size)
                << "conv2d_nchw H=7 W=10 CI=9 CO=11" << pin;
        }
        QTest::newRow("phases") << "transposed_conv2d H=5 W=4 CI=7 CO=18" << "Y.algorithm=phases";
        QTest::newRow("uneven phases")
            << "transposed_conv2d H=4 W=3 CI=5 CO=9 R=5 stride=3" << "Y.algorithm=phases";
        QTest::newRow("flattened")
            << "conv2d H=7 W=7 CI=9 CO=24" << "Y.algorithm=direct Y.flatten=y,x";
        QTest::newRow("split reduction") << "norm2 M=101 N=97" << "Y.split_reduction=2";
        QTest::newRow("inlined") << "softmax M=9 N=45" << "E.inline=yes";
        QTest::newRow("materialised") << "softmax M=900 N=45" << "E.inline=no E.site=whole";
    }
    void pinnedAlgorithmsAreRight() {
        QFETCH(QString, workload);
        QFETCH(QString, pins);
        const Target target = hostTarget(2);
        const Trace trace = complete(workloadOf(workload).program, target, pinning(pins));
        for (const auto& [knob, decisions] : pinning(pins).pinned)
            QCOMPARE(decisionOf(trace, knob), *decisions.begin());
        QCOMPARE(test::kernelFault(trace, target), "");
    }

    void winogradKeepsFiveDigits() {
        const Target target = hostTarget(1);
        const Program workload = workloadOf("conv2d H=24 W=24 CI=64 CO=16").program;
        const Trace trace = complete(workload, target, pinning("Y.algorithm=winograd-4"));
        const TensorValues given = TestData(workload, {}).values();
        const TensorValues outputs = test::kernelOutputs(workload, trace.result(), target, given);
        const int output = workload.withRole(Role::Output).front();
        const std::vector<double> wanted = Interpreter(workload, given).tensor(output);
        double worst = 0;
        for (std::size_t at = 0; at < wanted.size(); ++at) {
            QVERIFY(std::isfinite(outputs.at(output)[at]));
            worst = std::max(worst, std::abs(outputs.at(output)[at] - wanted[at]));
        }
        const double share = worst / rootMeanSquareOfFinite(wanted);
        QVERIFY2(share < 1.5e-5, qPrintable(QString::number(share)));
    }

    void aStageMayBeNamedLikeAStepWithoutALabel() {
        const Program workload =
            parseWorkload("in X: f32[64, 64]\nout step[i: 64, j: 64] = X[j, i]").program;
        const Trace trace = complete(workload, hostTarget(1));
        const Assignment labels = labelsOf(parseSchedule(printSchedule(trace), workload));
        QCOMPARE(labels.preferred.size(), trace.entries().size());
        QVERIFY(
            labelsOf(parseSchedule("hone-schedule 1\nsplit step.i 4", workload)).preferred.empty());
    }

    void spellingMakesNoDifference_data() {
        QTest::addColumn<QString>("builtin");
        QTest::addColumn<QString>("spelt");
        QTest::newRow("operands swapped, unit axes")
            << "matmul M=200 N=300 K=100"
            << "in R: f32[1, 100, 300]\nin L: f32[200, 100]\n"
               "out O[u: 1, a: 200, b: 300] = sum(v: 1, c: 100) R[v, c, b] * L[a, c]";
        QTest::newRow("else on the read")
            << "conv2d H=28 W=28 CI=32 CO=48"
            << "in I: f32[28, 28, 32]\nconst K: f32[3, 3, 32, 48]\nconst b: f32[48]\n"
               "T[h: 28, w: 28, f: 48] = sum(u: 3, v: 3, d: 32) K[u, v, d, f] * I[h+u-1, w+v-1, d] "
               "else 0\n"
               "U[h: 28, w: 28, f: 48] = b[f] + T[h, w, f]\nout O[h: 28, w: 28, f: 48] = max(0, "
               "U[h, w, f])";
        QTest::newRow("exp written twice")
            << "softmax M=64 N=1000"
            << "in X: f32[64, 1000]\nm[i: 64] = max(j: 1000) X[i, j]\n"
               "s[i: 64] = sum(j: 1000) exp(X[i, j] - m[i])\n"
               "out Y[i: 64, j: 1000] = exp(X[i, j] - m[i]) / s[i]";
        QTest::newRow("groups of one")
            << "depthwise_conv2d H=28 W=28 C=64" << "conv2d H=28 W=28 CI=64 CO=64 groups=64";
    }
    void spellingMakesNoDifference() {
        QFETCH(QString, builtin);
        QFETCH(QString, spelt);
        const auto estimateOf = [](const QString& text) {
            return estimateSeconds(complete(workloadOf(text).program, avx2).result(), avx2);
        };
        QVERIFY(std::abs(estimateOf(spelt) / estimateOf(builtin) - 1) < 0.01);
    }

    void rowsStayInCache_data() {
        QTest::addColumn<QString>("workload");
        for (const char* name : {"softmax", "layer_norm", "rms_norm", "attention", "blur"})
            QTest::newRow(name) << name;
    }
    void rowsStayInCache() {
        QFETCH(QString, workload);
        const Program scheduled = complete(workloadOf(workload).program, avx2).result();
        QVERIFY(lower(scheduled, avx2).sharedScratchBytes <= avx2.l2Bytes);
    }

    void onlyThreadsLeaveGapsInScratch() {
        const auto unusedAndLargest = [](int threads) {
            const Target target = genericTarget(InstructionSet::Avx2, threads);
            const loop::Kernel kernel =
                lower(complete(workloadOf("attention").program, target).result(), target);
            Int end = 0;
            Int largest = 0;
            for (const loop::Buffer& buffer : kernel.buffers) {
                if (buffer.home == loop::Buffer::Home::Scratch ||
                    buffer.home == loop::Buffer::Home::ThreadScratch) {
                    end = std::max(end, buffer.position + buffer.bytes);
                    largest = std::max(largest, buffer.bytes);
                }
            }
            return std::pair(kernel.sharedScratchBytes + kernel.threadScratchBytes - end, largest);
        };
        QVERIFY(unusedAndLargest(1).first < cacheLineBytes);
        const auto [unused, largest] = unusedAndLargest(2);
        QVERIFY(largest > 8192 && unused >= 2 * largest);
    }

    void eachThreadKeepsItsOwnWinogradProducts() {
        const Trace trace =
            complete(workloadOf("conv2d").program, genericTarget(InstructionSet::Avx2, 2),
                     pinning("Y.algorithm=winograd-4 Y.block.tile=13"));
        QCOMPARE(decisionOf(trace, "Y_products.site"), "per-Y.tile-block");
    }

    void aFusedBlockLeavesRoomForWeightsThatFitTheCache() {
        const auto tilesWith = [](Int l2Bytes) {
            Target target = genericTarget(InstructionSet::Avx512, 2);
            target.l2Bytes = l2Bytes;
            const Trace trace =
                complete(workloadOf("conv2d").program, target, pinning("Y.algorithm=winograd-4"));
            return std::stoi(decisionOf(trace, "Y.block.tile"));
        };
        // The transformed weights take 576 KiB.
        const int beside = tilesWith(Int{1} << 20);
        QVERIFY(beside < tilesWith(Int{1} << 19));
        QVERIFY(beside < tilesWith(Int{1} << 22));
    }

    void aStencilWithDistantRowsTakesAWideTile() {
        const auto columnsOf = [](const std::string& channels, const std::string& window) {
            const Workload workload = loadWorkload(
                "depthwise_conv2d", {{"H", "48"}, {"W", "48"}, {"C", channels}, {"R", window}});
            const std::string tile =
                decisionOf(complete(workload.program, genericTarget(InstructionSet::Avx512, 1)),
                           "Y.register_tile");
            return std::stoi(tile.substr(tile.find('x') + 1));
        };
        QVERIFY(columnsOf("192", "3") > columnsOf("64", "3"));
        QVERIFY(columnsOf("192", "3") > columnsOf("192", "7"));
    }

    void everyScheduleHonoursHints() {
        const Program workload =
            workloadOf("in X: f32[40, 36, 600]\nconst F: f32[4, 600, 64]\n"
                       "table T: f32[2, 4] = [[1, 2, 0.5, 3], [2, 1, -1, 4]]\n"
                       "@always_unroll_inner(r)\n@no_split_at_inner(c, x)\n"
                       "S[y: 36, x: 36, o: 64] = sum(r: 4, c: 600) X[y + r, x, c] * F[r, c, o]\n"
                       "@simplify_const_tensor_indices(a, b)\n"
                       "out Y[a: 2, y: 9, x: 36, o: 64] = sum(b: 4) T[a, b] * S[y*4 + b, x, o]")
                .program;
        std::mt19937_64 random(1);
        for (int draw = 0; draw < 50; ++draw) {
            const Target target = genericTarget(InstructionSet::Avx2, 1 + draw % 2);
            const Program scheduled = complete(workload, target, {}, &random).result();
            const Stage& stage = scheduled[scheduled.find("S")];
            for (const Loop& loop : stage.loops) {
                const Axis& axis = stage.axes[loop.axis];
                QVERIFY(!axis.noSplitAtInner || loop.step == 1 || loop.step >= axis.extent);
            }
            QCOMPARE(stage.loops.end()[-2], (Loop{3, 1, LoopKind::Unrolled}));
            QVERIFY(listingOf(scheduled, target, Listing::Loops).find("&T[") == std::string::npos);
        }
    }

    void theHotTileIsStraightArithmetic() {
        const Program matmul = workloadOf("matmul M=1021 N=1021 K=1021").program;
        const Program scheduled = complete(matmul, avx2, pinning("C.register_tile=6x16")).result();
        QVERIFY(lower(scheduled, avx2).functions.size() <= 16);
        const QString assembly =
            QString::fromStdString(listingOf(scheduled, avx2, Listing::Assembly));
        QVERIFY(assembly.contains("vfmadd231ps"));
        for (const QString& line : assembly.split('\n'))
            QVERIFY2(!(line.contains("ymm") && line.contains("Spill")), qPrintable(line));
    }

    void aLowTileKeepsEnoughSumsInFlight() {
        const Trace trace = parseSchedule("hone-schedule 1\nsplit C.i 6\nsplit C.k 4\n"
                                          "reorder C.i:6 C.k:4 C.k:1 C.i:1 C.j:1\n"
                                          "unroll C.k:1\nunroll C.i:1\nvectorize C.j:1",
                                          workloadOf("matmul M=8 N=16 K=66").program);
        std::set<int> registers;
        for (const loop::Function& function : lower(trace.result(), avx2).functions) {
            loop::forEachStatement(function.body, [&](const loop::Statement& statement) {
                if (const auto* assign = std::get_if<loop::Assign>(&statement.node))
                    registers.insert(assign->target);
            });
        }
        // Six rows of two vectors, and twice the last two rows.
        QCOMPARE(countOf(registers), 6 * 2 + 2 * 2 * 2);
        QCOMPARE(test::kernelFault(trace, hostTarget(1)), "");
    }

    void builtinsAreRightOnOtherProcessors_data() {
        QTest::addColumn<QString>("workload");
        for (const char* text :
             {"matmul M=37 N=83 K=61", "conv2d H=9 W=11 CI=18 CO=70",
              "conv2d_nchw H=9 W=19 CI=5 CO=7 stride=2", "depthwise_conv2d H=9 W=12 C=21",
              "softmax M=5 N=131", "feed_forward M=7 D=18 hidden=37", "transpose M=35 N=41"})
            QTest::newRow(text) << text;
    }
    void builtinsAreRightOnOtherProcessors() {
        QFETCH(QString, workload);
        const Workload parsed = workloadOf(workload);
        // AVX-512's tiles and tails run here as vectors that LLVM splits.
        const Target avx512 = genericTarget(InstructionSet::Avx512, 2);
        const Trace wide = complete(parsed.program, avx512);
        QVERIFY(listingOf(wide.result(), avx512, Listing::Assembly).find("zmm") !=
                std::string::npos);
        Target here = hostTarget(2);
        here.vectorBytes = avx512.vectorBytes;
        here.instructionSet = avx512.instructionSet;
        QCOMPARE(test::kernelFault(wide, here), "");

        const std::string compiler = "aarch64-linux-gnu-gcc";
        if (QStandardPaths::findExecutable(compiler.c_str()).isEmpty() ||
            QStandardPaths::findExecutable("qemu-aarch64").isEmpty())
            QSKIP("NEON needs gcc-aarch64-linux-gnu and qemu-user");
        const QTemporaryDir root;
        const std::filesystem::path folder = root.filePath("neon").toStdString();
        const Target neon = genericTarget(InstructionSet::Neon, 2);
        ExportRequest request{.workload = parsed,
                              .target = neon,
                              .trace = complete(parsed.program, neon),
                              .seconds = 1e-5,
                              .name = "k",
                              .folder = folder};
        request.compiler = compiler;
        exportBundle(request);
        runCommand(
            {compiler, "-static", folder / "k_check.c", folder / "libk.a", "-o", folder / "check"});
        QVERIFY(runCommand({"qemu-aarch64", folder / "check"}).find("ok: ") != std::string::npos);
    }

    void veryLongSumsAreSplit_data() {
        QTest::addColumn<QString>("axes");
        QTest::newRow("short first axis") << "i: 4, k: 50000000";
        QTest::newRow("no long axis") << "i: 32, j: 64, l: 112, k: 112";
        QTest::newRow("endless") << "k: 100000000000007, l: 1000";
    }
    void veryLongSumsAreSplit() {
        QFETCH(QString, axes);
        const Program sum =
            workloadOf("in X: f32[7]\nout Y[] = sum(" + axes + ") X[k % 7]").program;
        QVERIFY(complete(sum, avx2).result().find("Y_partial") >= 0);
    }

    void anAxisCalledNoneCanRunInParallel() {
        const Program map =
            workloadOf("in X: f32[400000]\nout Y[none: 400000] = exp(X[none])").program;
        const Target target = genericTarget(InstructionSet::Avx2, 2);
        const auto isParallel = [&](const QString& pins) {
            const Program scheduled = complete(map, target, pinning(pins)).result();
            return scheduled[1].loops.front().kind == LoopKind::Parallel;
        };
        QVERIFY(isParallel(""));
        QVERIFY(isParallel("Y.parallel=axis-none"));
    }

    void longHintedAxesFitTheStatementLimit_data() {
        QTest::addColumn<QString>("stages");
        QTest::newRow("whole rows") << "@always_unroll_inner(k)\n@no_split_at_inner(j)\n"
                                       "out Y[i: 101, j: 500] = sum(k: 1024) S0[i, k] * S0[k, j]";
        QTest::newRow("borders")
            << "@always_unroll_inner(r, s)\nout Y[y: 999, x: 999] = sum(r: 31, s: 31) "
               "S0[y + r - 3, x + s - 3] else 0";
        QString chain;
        for (int stage = 1; stage <= 110; ++stage)
            chain +=
                QString("@always_unroll_inner(k)\nout S%1[i: 1, j: 1] = sum(k: 1024) S0[k, %1]\n")
                    .arg(stage);
        QTest::newRow("many stages") << chain;
    }
    void longHintedAxesFitTheStatementLimit() {
        QFETCH(QString, stages);
        const Program workload = workloadOf("in S0: f32[1024, 1024]\n" + stages).program;
        for (const Trace& trace : {complete(workload, avx2), plainTrace(workload, avx2)}) {
            for (const loop::Function& function : lower(trace.result(), avx2).functions) {
                int statements = 0;
                loop::forEachStatement(function.body, [&](const auto&) { ++statements; });
                QVERIFY(statements < 10'000);
            }
        }
    }

    void aRulesBugIsNotDroppedAsARefusal() {
        constexpr int c = 2;
        const std::vector<std::pair<Choice, QString>> bugs{
            {{{{"unroll", {LoopRef{c, 0, 8}}}}}, "there is no loop 'C.i:8'"},
            {{{{"inline", {StageRef{9}}}}}, "no stage number 9"},
            {{{{"split", {AxisRef{c, 0}, Int{0}}}}}, "0 is not a number"},
            {{{{"parallel", {LoopRef{c, 2, 1}}}}}, "the same element"},
            {{{{"pack", {StageRef{c}, Int{3}}}}}, "no read number 3"},
            {{{}, {"fits_registers", {Int{1}}}}, "wrong arguments"}};
        const Program matmul = workloadOf("matmul").program;
        for (const auto& bug : bugs) {
            const Choice& choice = bug.first;
            const QString walked =
                test::messageFrom([&] { std::ignore = spaceOfRule(choice, "on").walk({}); });
            VERIFY_SAYS(walked, "rule for 'C.rule' is faulty");
            VERIFY_SAYS(walked, bug.second);
            for (const Step& step : choice.steps)
                VERIFY_SAYS(test::messageFrom([&] { std::ignore = space::tryStep(matmul, step); }),
                            bug.second);
        }
    }

    void aRefusedChoiceIsDropped() {
        constexpr int c = 2;
        const Choice tooLarge{
            {{"factor", {AxisRef{c, 0}, Int{1} << 40}}, {"factor", {AxisRef{c, 2}, Int{1} << 40}}}};
        const Choice tooFewRegisters{{}, {"fits_registers", {Int{17}, Int{16}}}};
        for (const Choice& choice : {tooLarge, tooFewRegisters}) {
            QVERIFY(!spaceOfRule(choice, "on").walk({}));
            QVERIFY(spaceOfRule(choice, "off").walk({}));
        }
        QVERIFY(!space::tryStep(workloadOf("matmul").program, {"hoist", {StageRef{c}}}));
        QVERIFY_THROWS_EXCEPTION(Refusal, std::ignore = spaceOfRule({}, "neither").firstWalk());
    }

    void walksOfTheBuiltinsRaiseNothing() {
        for (const std::uint64_t seed : test::seeds(2)) {
            test::Dice dice(seed);
            for (const BuiltinWorkload& builtin : builtinWorkloads()) {
                const std::string name(builtin.name);
                Workload workload = loadWorkload(name, {});
                if (seed % 2 == 0)
                    workload = loadWorkload(name, test::smallSizes(workload, dice));
                const std::string fault = walkFault(workload.program, dice);
                test::failIfAny(fault.empty() ? "" : describe(workload) + " on " + fault, seed);
            }
        }
    }

    void walksOfRandomWorkloadsRaiseNothing() {
        for (const std::uint64_t seed : test::seeds(100)) {
            test::Dice dice(seed);
            const std::string text = test::randomWorkload(dice);
            const std::string fault = walkFault(parseWorkload(text).program, dice);
            test::failIfAny(fault.empty() ? "" : text + fault, seed);
        }
    }

    void illegalStepsSayWhy_data() {
        QTest::addColumn<QString>("workload");
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("cause");
        QTest::newRow("steps that do not nest")
            << "matmul" << "split C.k 8\nsplit C.k 12" << "does not nest";
        QTest::newRow("inner loop outside")
            << "matmul" << "split C.k 8\nreorder C.k:1 C.k:8" << "must stay outside";
        QTest::newRow("vector loop outside") << "matmul" << "vectorize C.j:1" << "innermost";
        QTest::newRow("parallel loops apart")
            << "batch_matmul" << "parallel C.b:1\nparallel C.j:1" << "adjacent";
        QTest::newRow("nested parallel loops")
            << "softmax" << "parallel Y.i:1\ncompute_at total Y.i:1\nparallel total.i:1"
            << "inside a parallel loop";
        QTest::newRow("consumer outside")
            << "softmax" << "compute_at E Y.i:1" << "'total' reads it outside";
        QTest::newRow("not upstream")
            << "softmax" << "compute_at total top.i:1" << "does not depend";
        QTest::newRow("not constant") << "softmax" << "precompute E" << "changes from call to call";
        QTest::newRow("not an epilogue") << "softmax" << "fuse Y total" << "reads each";
        QTest::newRow("too late") << "conv2d" << "split P.x 4\ninline P" << "scheduled already";
        QTest::newRow("strided Winograd")
            << "conv2d stride=2" << "winograd 4 S.y S.r" << "Winograd";
        QTest::newRow("no phases") << "conv2d" << "split_phases S.y S.r 2" << "all but one";
        QTest::newRow("too many points")
            << "softmax" << "factor Y.i 1099511627776\nfactor Y.j 1099511627776"
            << "too many points";
        QTest::newRow("missing level") << "softmax" << "store_as E.j:1" << "lack 'E.i:1'";
    }
    void illegalStepsSayWhy() {
        QFETCH(QString, workload);
        QFETCH(QString, steps);
        QFETCH(QString, cause);
        const Error error = test::errorFrom([&] {
            std::ignore = parseSchedule("hone-schedule 1\n" + steps.toStdString(),
                                        workloadOf(workload).program);
        });
        QVERIFY2(QString(error.what()).contains(cause), error.what());
    }
};

QTEST_APPLESS_MAIN(SpaceTest)
#include "tst_space.moc"
