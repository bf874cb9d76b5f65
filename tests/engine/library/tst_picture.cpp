/// The picture of a schedule: its patches against the loops themselves, and its layout.
#include "engine/library/picture/schedule_drawing.h"
#include "engine/schedule/gpu_nest.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/footprints.h"
#include "engine/support/lists.h"
#include "engine/support/refusal.h"
#include "tests/support/random_case.h"
#include "tests/support/random_schedule.h"
#include "tests/support/seeds.h"
#include "tests/support/space_cases.h"

#include <QTest>

using namespace hone;
using namespace hone::picture;

namespace {

constexpr const char* blis = R"(hone-schedule 1
split C.i 6
split C.j 16
reorder C.i:6 C.j:16 C.k:1 C.i:1 C.j:1
unroll C.i:1
vectorize C.j:1
split C.j 128
split C.k 256
reorder C.j:128 C.k:256 C.i:6 C.j:16
parallel C.j:128
pack C 2
store_as B_packed.j:16 B_packed.k:1 B_packed.j:1
compute_at B_packed C.k:256
)";

Target cpu(int threads = 2) {
    return genericTarget(InstructionSet::Avx2, threads);
}

/// After the last step, whether that can be lowered or not.
Program scheduled(const QString& workload, const std::string& text) {
    return readSchedule(text, test::workloadOf(workload).program).steps.back().after;
}

Tiling heaviestOf(const Program& program, const Target& target) {
    Patcher patcher(program);
    return tilingOf(patcher, picturedStages(patcher).front(), target);
}

std::vector<Int> sizesIn(const Cut& cut, int tensor) {
    return listOf(cut.patches.at(tensor), &Runs::count);
}

QString textsOf(const Drawing& drawing) {
    QString all;
    for (const Shape& shape : drawing.shapes)
        all += QString::fromStdString(shape.text + '\n');
    return all;
}

bool holds(const Runs& runs, Int position) {
    return std::ranges::any_of(
        runs.runs, [&](const Interval& run) { return position >= run.min && position <= run.max; });
}

/// Whether what random points of `own` read is in `patches`.
bool coversReads(const Program& program, int stage, const Patch& own, const Patches& patches,
                 test::Dice& dice) {
    for (int draw = 0; draw < 8; ++draw) {
        const auto point = listOf(own, [&](const Runs& runs) {
            const Interval run = dice.pick(runs.runs);
            return dice.between(run.min, run.max);
        });
        for (const Expr& read : program[stage].reads()) {
            const auto at =
                listOf(read->indices, [&](const Index& one) { return evaluate(one, point); });
            if (!std::ranges::equal(
                    at, program[read->source].shape(),
                    [](Int position, Int extent) { return position >= 0 && position < extent; }))
                continue;
            if (!patches.contains(read->source) ||
                !std::ranges::equal(patches.at(read->source), at, holds))
                return false;
        }
    }
    return true;
}

std::string faultOfPictures(const Program& program, const Target& target, test::Dice& dice) {
    Patcher patcher(program);
    for (const int stage : picturedStages(patcher)) {
        const LoopPlace loop{stage, dice.below(countOf(program[stage].loops) + 1) - 1};
        const Patch own = patcher.narrowed(loop);
        if (!coversReads(program, stage, own, patcher.touched(loop, own), dice))
            return "a read lies outside its patch in " + program[stage].name;
        const std::optional<Cut> lit = iterationAt(patcher, {stage, loop.position}, target);
        const double width = dice.pick<double>({360, 900});
        const Drawing drawing = drawSchedule(tilingOf(patcher, stage, target),
                                             {.width = width, .lit = lit ? &*lit : nullptr})
                                    .drawing;
        const Rect page{0, 0, width, drawing.height};
        for (const Shape& shape : drawing.shapes) {
            if (!page.holds({shape.rect.x, shape.rect.y}) ||
                !page.holds({shape.rect.right(), shape.rect.bottom()}))
                return "a shape lies outside the picture of " + program[stage].name;
        }
    }
    return {};
}

} // namespace

class PictureTest : public QObject {
    Q_OBJECT

private slots:
    void aBlisKernelHasItsBlocksPanelAndTile() {
        const Program program = scheduled("matmul M=512 N=640 K=512", blis);
        const Tiling tiling = heaviestOf(program, cpu());
        const int a = program.find("A");
        const int c = program.find("C");
        const int panel = program.find("B_packed");
        QCOMPARE(listOf(tiling.tensors, &TiledTensor::name),
                 (std::vector<std::string>{"C", "A", "B", "B_packed"}));
        QCOMPARE(listOf(tiling.blocks, &Cut::loop),
                 (std::vector<std::string>{"C.j:128", "C.k:256"}));
        QCOMPARE(sizesIn(tiling.blocks[1], a), (std::vector<Int>{512, 256}));
        QCOMPARE(tiling.blocks[1].bytes, 4.0 * (512 * 128 + 512 * 256 + 2 * 256 * 128));
        QCOMPARE(sizesIn(tiling.tile, c), (std::vector<Int>{6, 16}));
        QCOMPARE(sizesIn(tiling.tile, panel), (std::vector<Int>{16, 256}));
        QVERIFY(!tiling.tile.patches.contains(program.find("B")));
        QCOMPARE(tiling.tile.note, "fits L1");
        QCOMPARE(listOf(tiling.tensors[3].whole, &Runs::count),
                 space::extentsOf(space::Footprints(program).boxOf(panel)));

        // Five tasks: the first thread takes three. Both read all of A.
        const auto& shares = tiling.tensors[0].shares;
        QCOMPARE(shares.at(0).at(0)[1].hull(), (Interval{0, 383}));
        QCOMPARE(shares.at(1).at(0)[1].hull(), (Interval{384, 639}));
        QVERIFY(tiling.tensors[1].shares.empty());
        const QString texts = textsOf(drawSchedule(tiling, {}).drawing);
        for (const char* part :
             {"k 256 × j 128", "128 KiB", "stored as j:16 k:1 j:1", "thread 1", "× larger"})
            QVERIFY2(texts.contains(part), part);
    }

    void tensorsShareOneScale() {
        const Tiling tiling = heaviestOf(scheduled("matmul M=512 N=640 K=512", blis), cpu());
        const auto [drawing, scales] = drawSchedule(tiling, {.width = 900, .height = 600});
        QVERIFY(drawing.height <= 600);
        const auto frameOf = [&shapes = drawing.shapes](const char* tip) {
            return std::ranges::find_if(
                       shapes, [&](const Shape& shape) { return shape.tip.starts_with(tip); })
                ->rect;
        };
        QCOMPARE(frameOf("C[i 512").width, 640 * scales[0]);
        QCOMPARE(frameOf("A[i 512").height, 512 * scales[0]);
        QCOMPARE(frameOf("B_packed[k 256").width, 128 * scales[0]);
        const Rect tile = frameOf("Register tile");
        QCOMPARE(drawing.shapeAt({tile.x + 1, tile.y + 1})->place, tiling.tile.place);
    }

    void threadsDivideTheResultWithoutGapOrOverlap() {
        const Program program = scheduled(
            "matmul M=50 N=70 K=8", "hone-schedule 1\nsplit C.i 16\nsplit C.j 16\n"
                                    "reorder C.j:16 C.i:1\nparallel C.i:16\nparallel C.j:16\n");
        for (const int threads : {2, 3, 7, 64}) {
            const Tiling tiling = heaviestOf(program, cpu(threads));
            QCOMPARE(countOf(tiling.tensors[0].shares), std::min(threads, 20));
            const auto patches = tiling.tensors[0].shares | std::views::join;
            for (Int at = 0; at < Int{50} * 70; ++at)
                QCOMPARE(std::ranges::count_if(patches,
                                               [&](const Patch& patch) {
                                                   return holds(patch[0], at / 70) &&
                                                          holds(patch[1], at % 70);
                                               }),
                         1);
        }
    }

    void aStencilsBlockHasItsHalo() {
        const Program program =
            scheduled("in X: f32[64, 64]\nout Y[y: 64, x: 64] = sum(r: 3, s: 3) X[y + r - 1, x + s "
                      "- 1] else 0",
                      "hone-schedule 1\nsplit Y.y 8\nsplit Y.x 16\nreorder Y.x:16 Y.y:1\n");
        Patcher patcher(program);
        const Cut cut = iterationAt(patcher, {1, 1}, cpu()).value();
        QCOMPARE(sizesIn(cut, 1), (std::vector<Int>{8, 16}));
        QCOMPARE(sizesIn(cut, 0), (std::vector<Int>{10, 18}));
        QVERIFY(!iterationAt(patcher, {0, 0}, cpu()) && !iterationAt(patcher, {9, 0}, cpu()));
    }

    void aGpuHasWorkgroupsSharedTilesAndThreadTiles() {
        const Program program =
            complete(test::workloadOf("matmul M=1024 N=1024 K=1024").program, test::nvidiaGpu())
                .result();
        const Tiling tiling = heaviestOf(program, test::nvidiaGpu());
        QCOMPARE(listOf(tiling.blocks, &Cut::name),
                 (std::vector<std::string>{"Workgroup tile", "Shared-memory step"}));
        const GpuNest nest = gpuNestsOf(program).back();
        const auto resultIn = [&](const Cut& cut) {
            return std::llround(volumeOf(cut.patches.at(tiling.stage)));
        };
        QCOMPARE(resultIn(tiling.tile), nest.host.accumulators);
        QCOMPARE(resultIn(tiling.blocks[0]), nest.host.accumulators * nest.host.threads);
        for (const GpuStage& shared : nest.attached)
            QCOMPARE(sizesIn(tiling.blocks[1], shared.stage), space::extentsOf(shared.region));
    }

    void whatIsNotToScaleIsSaid() {
        const auto textsFor = [](const char* text) {
            return textsOf(
                drawSchedule(heaviestOf(test::workloadOf(text).program, cpu()), {}).drawing);
        };
        const QString skinny = textsFor("matmul M=100000 N=4 K=4");
        QVERIFY(skinny.contains("i squeezed") && skinny.contains("j stretched"));
        QVERIFY(textsFor("in X: f32[2, 3, 4, 5, 6, 7]\n"
                         "out Y[a: 2, b: 3, c: 4, d: 5, e: 6, f: 7] = X[a, b, c, d, e, f]")
                    .contains("deep: a 2 × b 3 × c 4 × d 5"));
    }

    void aSiteThatCannotBeLoweredCountsAsWhole() {
        const Program program = scheduled(
            "in X: f32[8]\nT[i: 8] = X[i] * 2\nout Y[i: 8] = T[i] + 1\nout Z[i: 8] = X[i] - Y[i]",
            "hone-schedule 1\ncompute_at T Y.i:1\n");
        Program broken = program;
        Stage last = broken[3];
        last.body = readOf(broken, 1, {Index::variable(0)});
        broken.replace(3, last);
        QVERIFY(!canBeLowered(broken));
        QCOMPARE(volumeOf(Patcher(program).bufferOf(1)), 1.0);
        QCOMPARE(volumeOf(Patcher(broken).bufferOf(1)), 8.0);
    }

    void everyScheduleHasSoundPictures() {
        for (const std::uint64_t seed : test::seeds(60)) {
            test::Dice dice(seed);
            const Program workload = (seed % 2 == 0 ? test::generatedWorkload(seed, dice)
                                                    : test::smallBuiltin(seed / 2, dice))
                                         .program;
            const Target target = seed % 3 == 0 ? test::nvidiaGpu() : cpu(3);
            try {
                const Trace trace = seed % 3 == 1 ? test::randomSchedule(workload, dice)
                                                  : complete(workload, target, {}, &dice.engine());
                // Many of the states on the way cannot be lowered.
                for (const auto& step : readSchedule(printSchedule(trace), workload).steps) {
                    if (dice.percent(8))
                        test::failIfAny(faultOfPictures(step.after, target, dice), seed);
                }
                test::failIfAny(faultOfPictures(trace.result(), target, dice), seed);
            } catch (const Refusal&) {
                continue;
            }
        }
    }
};

QTEST_GUILESS_MAIN(PictureTest)
#include "tst_picture.moc"
