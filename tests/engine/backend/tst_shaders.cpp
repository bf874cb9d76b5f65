/// Schedules for a GPU, written by hand or pinned: those that run, and why the others do not.
#include "engine/backend/cpu/compile.h"
#include "engine/backend/host.h"
#include "engine/backend/passes.h"
#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "tests/support/errors.h"
#include "tests/support/kernel_check.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"

#include <QTest>

using namespace hone;
using namespace hone::test;

namespace {

const QString product = "matmul M=40 N=36 K=27";

/// Workgroups of 4 x 4 threads, with 4 x 4 results each.
const QString tiles = "split C.i 16\nsplit C.j 16\nsplit C.i 4\nsplit C.j 4\nsplit C.k 8\n"
                      "reorder C.i:16 C.j:16 C.i:4 C.j:4 C.k:8 C.k:1 C.i:1 C.j:1\n"
                      "bind_workgroups C.i:16\nbind_workgroups C.j:16\n"
                      "bind_threads C.i:4\nbind_threads C.j:4\nunroll C.i:1\nvectorize C.j:1\n";
const QString sharedTiles =
    tiles + "pack C 1\npack C 2\nshare A_packed C.k:8\nshare B_packed C.k:8\n";
const QString rows =
    "bind_workgroups Y.i:1\nsplit Y.j 24\nbind_threads Y.j:1\n"
    "share total Y.i:1\nshare E Y.i:1\nshare top Y.i:1\n"
    "split top.j 24\nbind_threads top.j:1\nsplit total.j 24\nbind_threads total.j:1\n";

Trace written(const QString& workload, const QString& steps) {
    return parseSchedule("hone-schedule 1\n" + steps.toStdString(),
                         test::workloadOf(workload).program);
}

/// `workload` with the body of its last stage replaced, as only C++ can while the language has no
/// casts.
Trace retyped(const QString& workload, const std::function<Expr(const Expr&)>& change,
              const QString& steps) {
    Program program = test::workloadOf(workload).program;
    Stage stage = program[program.size() - 1];
    stage.body = change(stage.body);
    program.replace(program.size() - 1, std::move(stage));
    return parseSchedule("hone-schedule 1\n" + steps.toStdString(), program);
}

Expr inF64(const Expr& value) {
    return cast(ScalarType::F64, value);
}

std::vector<double> outputOf(const Trace& trace, bool onGpu, const std::vector<double>& input) {
    const Target target = onGpu ? validatedDevice().target() : hostTarget(1);
    return outputsForEach(trace.input(), trace.result(), target, {TensorValues{{0, input}}})
        .front()
        .begin()
        ->second;
}

} // namespace

class ShadersTest : public QObject {
    Q_OBJECT
private slots:
    void writtenSchedulesRun_data() {
        QTest::addColumn<QString>("workload");
        QTest::addColumn<QString>("steps");
        QTest::newRow("register tiles") << product << tiles;
        QTest::newRow("shared tiles") << product << sharedTiles;
        QTest::newRow("fetched ahead")
            << product << sharedTiles + "fetch_ahead A_packed\nfetch_ahead B_packed";
        QTest::newRow("double buffers, transposed and padded")
            << product
            << sharedTiles + "double_buffer A_packed\ndouble_buffer B_packed\n"
                             "store_as A_packed.k:1 A_packed.i:1\npad_rows A_packed 1";
        QTest::newRow("rows through shared memory") << "softmax M=5 N=100" << rows;
        QTest::newRow("rows by subgroups")
            << "softmax M=5 N=100" << rows + "subgroup_reduce top\nsubgroup_reduce total";
        QTest::newRow("threads on two axes of a reduction")
            << "norm2 M=11 N=13" << "bind_threads squares.i:1\nbind_threads squares.j:1";
        QTest::newRow("a partial last subgroup")
            << "norm2 M=3 N=17" << "bind_threads squares.j:1\nsubgroup_reduce squares";
        QTest::newRow("a stencil's border in shared memory")
            << "blur H=20 W=23"
            << "split Y.y 8\nsplit Y.x 8\nreorder Y.y:8 Y.x:8 Y.y:1 Y.x:1\nbind_workgroups Y.y:8\n"
               "bind_workgroups Y.x:8\nbind_threads Y.y:1\nbind_threads Y.x:1\nshare across Y.x:8";
        QTest::newRow("Winograd's algorithm")
            << "conv1d L=10 CI=3 CO=4 stride=1" << "winograd 2 S.x S.r\nprecompute S_weights";
        QTest::newRow("names that GLSL reserves")
            << "in gl_In: f32[5]\nmain[__x: 5] = gl_In[__x]\nout float[gl: 5] = sum(int: 5) "
               "main[int]"
            << "bind_threads float.gl:1";
    }
    void writtenSchedulesRun() {
        QFETCH(QString, workload);
        QFETCH(QString, steps);
        QCOMPARE(kernelFault(written(workload, steps), validatedDevice().target()), "");
    }

    /// What a large GPU would be given, at sizes that leave tails.
    void tunedShapesRun_data() {
        QTest::addColumn<QString>("workload");
        QTest::addColumn<QString>("pins");
        QTest::newRow("8x8 tiles, double-buffered")
            << "matmul M=132 N=136 K=28"
            << "C.thread_tile=8x8 C.workgroup_tile=128x128 C.staging=double-buffer "
               "C.reduction_step=8 C.unroll=2";
        QTest::newRow("a convolution, fetched ahead")
            << "conv2d N=2 H=7 W=7 CI=8 CO=16"
            << "Y.thread_tile=4x4 Y.workgroup_tile=32x16 Y.staging=prefetch Y.split_reduction=none";
        QTest::newRow("bands of workgroups")
            << "matmul M=64 N=72 K=8"
            << "C.thread_tile=1x2 C.workgroup_tile=8x8 C.order=bands-of-4";
        QTest::newRow("parts of a product") << "matmul M=8 N=8 K=1030" << "C.split_reduction=4";
        QTest::newRow("rows in registers")
            << "layer_norm M=3 N=768" << "Y.reduction_threads=64 Y.unroll=all Y.combine=subgroups";
        QTest::newRow("a transposition in registers") << "transpose M=68 N=40" << "Y.thread_tile=4";
    }
    void tunedShapesRun() {
        QFETCH(QString, workload);
        QFETCH(QString, pins);
        const Trace trace =
            complete(test::workloadOf(workload).program, nvidiaGpu(), pinning(pins));
        for (const auto& [knob, decisions] : pinning(pins).pinned)
            QCOMPARE(decisionOf(trace, knob), *decisions.begin());
        QCOMPARE(kernelFault(trace, validatedDevice().target()), "");
    }

    void anAccumulatorMayBeWiderThanItsTensor_data() {
        QTest::addColumn<bool>("onGpu");
        QTest::addColumn<QString>("steps");
        QTest::newRow("scalars") << false << "";
        QTest::newRow("vectors along the sum") << false << "split Y.j 16\nvectorize Y.j:1";
        QTest::newRow("vectors across rows") << false << "reorder Y.j:1 Y.i:1\nvectorize Y.i:1";
        QTest::newRow("a thread a row") << true << "";
        const QString threads = "bind_workgroups Y.i:1\nsplit Y.j 12\nbind_threads Y.j:1\n";
        QTest::newRow("a tree of threads") << true << threads;
        QTest::newRow("subgroups") << true << threads + "subgroup_reduce Y";
    }
    void anAccumulatorMayBeWiderThanItsTensor() {
        QFETCH(bool, onGpu);
        QFETCH(QString, steps);
        // In f32, 2^30 would swallow the small terms.
        std::vector<double> input;
        for (const double small : {1, 2, 3}) {
            input.push_back(0x1p30);
            input.insert(input.end(), 35, small);
            input.push_back(-0x1p30);
        }
        const Trace trace =
            retyped("in X: f32[3, 37]\nout Y[i: 3] = sum(j: 37) X[i, j]", inF64, steps);
        QCOMPARE(outputOf(trace, onGpu, input), std::vector<double>({35, 70, 105}));
    }

    /// The space's own schedules, with an epilogue, and with staging on the GPU.
    void aProductMayAccumulateInF64() {
        Program program = test::workloadOf("dense M=20 N=36 K=27").program;
        Stage sum = program[program.find("S")];
        sum.body =
            operation(Op::Multiply, {inF64(sum.body->operands[0]), inF64(sum.body->operands[1])});
        program.replace(program.find("S"), std::move(sum));
        std::mt19937_64 random(1);
        for (const Target& target : {hostTarget(2), validatedDevice().target()}) {
            for (int draw = 0; draw < 6; ++draw) {
                const Trace trace = complete(program, target, {}, draw == 0 ? nullptr : &random);
                QCOMPARE(kernelFault(trace, target), "");
            }
        }
    }

    void partialSumsNeverPassThroughANarrowTensor() {
        const Trace trace = retyped("in X: f32[3, 37]\nout Y[i: 3] = sum(j: 37) X[i, j]", inF64,
                                    "split Y.j 8\nreorder Y.j:8 Y.i:1 Y.j:1");
        std::vector<double> input(3 * 37, 1);
        input[0] = 0x1p40;
        input[36] = -0x1p40;
        QCOMPARE(outputOf(trace, false, input), std::vector<double>({35, 37, 37}));
    }

    void aPassThatFailsSaysWhy() {
        const Trace trace =
            retyped("in X: f32[200000]\nout Y[i: 200000] = X[i]", inF64, "unroll Y.i:1");
        QVERIFY(QString::fromStdString(printPasses(trace, hostTarget(1)))
                    .contains("=== The loop IR\nfailed: a loop of 'Y' is too long to unroll"));
    }

    void aCastRoundsAndFunctionsFollowTheirType() {
        // exp in f64, less exp in f32: about the rounding error of the latter.
        const auto difference = [](const Expr& x) {
            return operation(Op::Subtract, {operation(Op::Exp, {x}),
                                            inF64(operation(Op::Exp, {cast(ScalarType::F32, x)}))});
        };
        const auto rounded = [](const Expr& x) { return inF64(cast(ScalarType::F32, x)); };
        const auto tenth = [](const Expr& x) {
            return operation(Op::Subtract, {inF64(literal(0.1, ScalarType::F32)), x});
        };
        const QString copy = "in X: f64[3]\nout Y[i: 3] = X[i]";
        const std::vector<double> input{0.1, -1.7, 1e300};
        for (const bool onGpu : {false, true}) {
            const QString steps = onGpu ? "" : "vectorize Y.i:1";
            const std::vector<double> cast = outputOf(retyped(copy, rounded, steps), onGpu, input);
            QVERIFY(cast == std::vector<double>({0.1F, -1.7F, HUGE_VAL}));
            QVERIFY(outputOf(retyped(copy, tenth, steps), onGpu, input).front() == 0.1F - 0.1);
            const double error = outputOf(retyped(copy, difference, steps), onGpu, input).front();
            const double inF32 = std::exp(0.1) - error;
            QVERIFY(std::abs(error) > 1e-10 && std::abs(error) < 3e-7);
            QVERIFY(std::abs(inF32 - static_cast<float>(inF32)) < 1e-15);
        }
    }

    void everyPassIsListed() {
        const QString workload = "in X: f32[8]\nout Y[i: 8] = exp(X[i])";
        for (const bool onGpu : {false, true}) {
            const QString step = onGpu ? "bind_threads Y.i:1" : "vectorize Y.i:1";
            const QStringList passes =
                QString::fromStdString(
                    printPasses(written(workload, step), onGpu ? nvidiaGpu() : hostTarget(1)))
                    .split("=== ", Qt::SkipEmptyParts);
            QStringList headings;
            for (const QString& pass : passes)
                headings << pass.section('\n', 0, 0);
            const QStringList own = onGpu ? QStringList{"Dispatches", "GLSL", "SPIR-V"}
                                          : QStringList{"LLVM IR", "Assembly"};
            QCOMPARE(headings,
                     QStringList({"The workload", "After " + step, "After guards are expanded",
                                  "The loop IR", "After maths is expanded"}) +
                         own);
            QVERIFY(passes[3].contains("= exp(") && !passes[3].contains("fma("));
            QVERIFY(passes[4].contains("= exp_f32(") &&
                    passes[4].contains("exp_f32(r0):\n  r1: f32"));
            QVERIFY(passes.last().contains(onGpu ? "OpEntryPoint" : "hone_kernel_compute"));
        }
    }

    void aLongGridIsFolded() {
        const Trace trace =
            written("in X: f32[7]\nout Y[i: 70001] = X[i % 7]", "bind_workgroups Y.i:1");
        const std::array<Int, 3> folded{35001, 2, 1};
        QCOMPARE(generateShaders(trace.result(), mobileGpu()).run.front().grid, folded);
        QCOMPARE(generateShaders(trace.result(), nvidiaGpu()).run.front().grid, folded);
        Target target = validatedDevice().target();
        target.gpu->workgroupCount = mobileGpu().gpu->workgroupCount;
        QCOMPARE(kernelFault(trace, target), "");
    }

    void workOnConstantsIsDoneAtCreation() {
        const Program workload =
            parseWorkload("in X: f32[6]\nconst W: f32[6, 9]\nS[i: 6] = sum(k: 9) W[i, k]\n"
                          "out Y[i: 6] = X[i] * S[i]")
                .program;
        const Trace trace = complete(workload, validatedDevice().target());
        const Shaders shaders = generateShaders(trace.result(), validatedDevice().target());
        QCOMPARE(shaders.creation.size(), 1U);
        QCOMPARE(shaders.run.size(), 1U);
        QCOMPARE(shaders.buffers.back().kind, ShaderBuffer::Kind::Created);
        QCOMPARE(kernelFault(trace, validatedDevice().target()), "");
    }

    void refusals_data() {
        QTest::addColumn<QString>("workload");
        QTest::addColumn<QString>("steps");
        QTest::addColumn<QString>("cause");
        const auto row = [](const QString& cause, const QString& steps,
                            const QString& workload = product) {
            QTest::newRow(qPrintable(cause)) << workload << steps << cause;
        };
        row("update the same element", "bind_workgroups C.k:1");
        row("only such loops may stand outside", "bind_workgroups C.j:1");
        row("is parallel, which is for a CPU", "parallel C.i:1");
        row("has a prefetch", "prefetch C A 64");
        row("none is bound to the GPU", "split C.i 4");
        row("whose results stay in registers", "bind_workgroups C.i:1\nreorder C.k:1 C.j:1");
        row("is not in shared memory", tiles + "pack C 1\npad_rows A_packed 4");
        row("is not shared", tiles + "pack C 1\ncompute_at A_packed C.k:8");
        row("outside any one workgroup", tiles + "pack C 1\nshare A_packed C.i:16");
        row("binds 128 threads, and a workgroup of 'C' has 16",
            sharedTiles + "bind_threads A_packed.i:1\nbind_threads A_packed.k:1");
        row("not staged alike", sharedTiles + "double_buffer A_packed");
        row("run side by side", tiles + "pack C 1\nshare A_packed C.j:16\nfetch_ahead A_packed");
        row("must be unrolled or bound",
            tiles +
                "pack C 1\nshare A_packed C.k:8\nfetch_ahead A_packed\nbind_threads A_packed.k:1");
        row("is itself shared", rows + "share top E.i:1", "softmax M=5 N=100");
        row("it must bind all 24, not 8", rows + "split top.j 8\nunroll top.j:8",
            "softmax M=5 N=100");
        row("work on different elements", tiles + "subgroup_reduce C");
        row("unrolls into more than", "bind_workgroups C.i:1\nunroll C.j:1\nunroll C.k:1",
            "matmul");
        row("1440 threads in a workgroup, and this device allows 128",
            "bind_threads C.i:1\nbind_threads C.j:1");
        row("bytes of shared memory, and this device allows 16384",
            "bind_workgroups C.i:1\npack C 2\nshare B_packed C.i:1", "matmul");
        row("bytes in one buffer", "", "transpose M=8192 N=8192");
        row("buffers in one shader", "",
            "in A: f32[2]\nin B: f32[2]\nin C: f32[2]\nin D: f32[2]\nin E: f32[2]\nin F: f32[2]\n"
            "out Y[i: 2] = A[i] + B[i] + C[i] + D[i] + E[i] + F[i]");
        row("f64, which this device lacks", "", "in X: f64[2]\nout Y[i: 2] = X[i]");
        row("subgroup arithmetic", rows + "subgroup_reduce top", "softmax M=5 N=100");
        row("32 bits", "", "in X: f32[7]\nout Y[i: 9] = X[(i * 1000000007) % 7]");
        row("silently stops at 65535", "", "norm2 M=300 N=300");
    }
    void refusals() {
        QFETCH(QString, workload);
        QFETCH(QString, steps);
        QFETCH(QString, cause);
        Target target = mobileGpu();
        target.gpu->loopLimit = 65535;
        const QString message = errorFrom([&] {
                                    std::ignore =
                                        generateShaders(written(workload, steps).result(), target);
                                }).what();
        QVERIFY2(message.contains(cause), qPrintable(message));
    }

    void aCpuRefusesAGpusSchedule() {
        const Error error = errorFrom([] {
            std::ignore = compileForCpu(written(product, tiles).result(),
                                        genericTarget(InstructionSet::Avx2));
        });
        QVERIFY2(QString(error.what()).contains("one for a GPU"), error.what());
    }

    void theNestShowsThreadsAndTiles() {
        const QString nest = QString::fromStdString(printNest(
            written(product, sharedTiles + "double_buffer A_packed\ndouble_buffer B_packed\n"
                                           "pad_rows A_packed 4")
                .result()));
        for (const char* line :
             {"workgroups C.i:16  # 3 side by side", "threads C.j:4  # 4 side by side",
              "shared A_packed, rows padded by 4, double-buffered  # f32[16, 8]"})
            QVERIFY2(nest.contains(line), qPrintable(nest));
    }
};

QTEST_APPLESS_MAIN(ShadersTest)
#include "tst_shaders.moc"
