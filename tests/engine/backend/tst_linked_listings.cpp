/// Generated code says which stage, loop and tensor it comes from, and saying so does not change
/// it.
#include "engine/backend/cpu/compile.h"
#include "engine/backend/cpu/cross.h"
#include "engine/backend/cpu/loaded_kernel.h"
#include "engine/backend/host.h"
#include "engine/library/code_links.h"
#include "engine/lower/cpu/kernel.h"
#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "tests/support/space_cases.h"

#include <QTest>

#include <set>

using namespace hone;
using namespace hone::test;

namespace {

const Target avx2 = genericTarget(InstructionSet::Avx2);

/// A, B and C are stages 0, 1 and 2. C's loops are i:4, j:16, k:1, i:1 and j:1.
Trace tiledProduct() {
    return parseSchedule("hone-schedule 1\nsplit C.i 4\nsplit C.j 16\n"
                         "reorder C.i:4 C.j:16 C.k:1 C.i:1 C.j:1\nunroll C.i:1\nvectorize C.j:1",
                         workloadOf("matmul M=16 N=64 K=48").program);
}

/// The places of the lines that contain `part`.
std::set<CodePlace> placesOf(const LinkedListing& listing, std::string_view part) {
    std::set<CodePlace> places;
    for (int number = 0; const std::string_view line : wholeLinesOf(listing.text)) {
        if (line.find(part) != std::string_view::npos)
            places.insert(listing.lines.at(number).place);
        ++number;
    }
    return places;
}

/// The lines that are matched so, without their indentation, and after them the matched accesses.
QStringList litIn(const LinkedListing& listing, const CodeLinks::Highlight& highlight,
                  CodeLinks::Match match = CodeLinks::Match::Same) {
    const QStringList lines = QString::fromStdString(listing.text).split('\n');
    QStringList lit;
    for (int line = 0; line < countOf(highlight.lines); ++line) {
        if (highlight.lines[line] == match)
            lit << lines[line].section("  #", 0, 0).trimmed();
    }
    for (int at = 0; at < countOf(highlight.accesses); ++at) {
        const auto [line, begin, end, tensor] = listing.accesses[at];
        if (highlight.accesses[at])
            lit << lines[line].mid(begin, end - begin);
    }
    return lit;
}

} // namespace

class LinkedListingsTest : public QObject {
    Q_OBJECT
private slots:
    void annotatingChangesNoCode_data() {
        QTest::addColumn<QString>("workload");
        for (const char* workload : {"matmul M=50 N=70 K=90", "softmax M=64 N=300", "attention"})
            QTest::newRow(workload) << workload;
    }
    void annotatingChangesNoCode() {
        QFETCH(QString, workload);
        for (const Target& target : {genericTarget(InstructionSet::Avx512, 2),
                                     crossTarget("aarch64-linux-gnu", "cortex-a72"),
                                     crossTarget("thumbv7em-none-eabihf", "cortex-m4")}) {
            const Program scheduled = complete(workloadOf(workload).program, target).result();
            const AnnotatedKernel annotated = compileAnnotated(scheduled, target);
            QVERIFY(annotated.code.size() > 100);
            QVERIFY(compileForCpu(scheduled, target).object.find(annotated.code) !=
                    std::string::npos);
            for (const AnnotatedKernel::Function& function : annotated.functions) {
                for (Int at = function.begin;
                     function.name.starts_with("tile") && at < function.end; ++at)
                    QVERIFY2(annotated.placeAt(at).stage >= 0, function.name.c_str());
            }
            for (const Listing level : {Listing::Loops, Listing::LlvmIr, Listing::Assembly}) {
                const LinkedListing listing = linkedListingOf(scheduled, target, level);
                const std::string plain = listingOf(scheduled, target, level);
                QCOMPARE(QString::fromStdString(listing.text).split('\n'),
                         QString::fromStdString(plain).split('\n'));
                QCOMPARE(listing.lines.size(), wholeLinesOf(plain).size());
            }
        }
    }

    void instructionsKnowTheirLoopAndTensor() {
        const Program scheduled = tiledProduct().result();
        const LinkedListing assembly = linkedListingOf(scheduled, avx2, Listing::Assembly);
        QVERIFY(placesOf(assembly, "vfmadd") == (std::set<CodePlace>{{2, 5}}));
        QVERIFY(placesOf(assembly, "vbroadcastss") == (std::set<CodePlace>{{2, 5, 0}}));
        QVERIFY(placesOf(assembly, "vmovups") == (std::set<CodePlace>{{2, 5, 1}, {2, 1, 2}}));
        QVERIFY(placesOf(assembly, "jne").contains({2, 2}));
        const LinkedListing ir = linkedListingOf(scheduled, avx2, Listing::LlvmIr);
        QVERIFY(placesOf(ir, "store <8") == (std::set<CodePlace>{{2, 1, 2}}));
        QVERIFY(placesOf(ir, "load float") == (std::set<CodePlace>{{2, 5, 0}}));
    }

    void aHoistedLoadKeepsItsTensor() {
        const Trace trace = parseSchedule(
            "hone-schedule 1",
            workloadOf("in X: f32[99]\nin S: f32[1]\nout Y[i: 99] = X[i] * S[0]").program);
        QVERIFY(placesOf(linkedListingOf(trace.result(), avx2, Listing::LlvmIr), "load float") ==
                (std::set<CodePlace>{{2, -1, 1}, {2, 1, 0}}));
    }

    void equalTilesAreSharedUnlessAnnotated() {
        const Program twice =
            workloadOf("in X: f32[99]\nT[i: 99] = X[i] * 2\nout Y[i: 99] = T[i] * 2").program;
        QCOMPARE(lower(twice, avx2).functions.size(), 1);
        const AnnotatedKernel annotated = compileAnnotated(twice, hostTarget(1));
        QCOMPARE(annotated.placeAt(annotated.functions.at(0).begin).stage, 1);
        QCOMPARE(annotated.placeAt(annotated.functions.at(1).begin).stage, 2);
        QCOMPARE(annotated.placeAt(std::ssize(annotated.code)).stage, -1);
        const LoadedKernel loaded(annotated.kernel.object);
    }

    void aGuardCountsAsItsStage() {
        const Program workload = workloadOf("in X: f32[9, 9, 3]\nin F: f32[3, 3, 3, 8]\n"
                                            "out S[y: 7, x: 7, o: 8] = sum(r: 3, s: 3, c: 3) "
                                            "X[y + r, x + s, c] * F[r, s, c, o]")
                                     .program;
        const Program scheduled =
            parseSchedule("hone-schedule 1\nwinograd 4 S.y S.r", workload).result();
        QVERIFY(lower(scheduled, avx2).program.size() > scheduled.size());
        for (const AnnotatedKernel::Range& range : compileAnnotated(scheduled, avx2).ranges) {
            const auto [stage, loop, tensor] = range.place;
            QVERIFY(stage < scheduled.size() && tensor < scheduled.size());
            QVERIFY(stage < 0 || loop <= countOf(scheduled[stage].loops));
        }
    }

    void shadersKnowTheirLoopAndTensor() {
        const Trace trace = complete(workloadOf("matmul").program, nvidiaGpu());
        const CodePlace statement = CodeLinks(trace.input(), trace.result()).busiestStatement();
        std::map<std::string_view, LinkedListing> linked;
        for (const ListingKind& kind : std::span(backendNamed("vulkan").listings).subspan(1)) {
            const LinkedListing& listing = linked[kind.name] = kind.link(trace, nvidiaGpu());
            QVERIFY(listing.text == kind.print(trace, nvidiaGpu()));
            QCOMPARE(listing.lines.size(), wholeLinesOf(listing.text).size());
        }
        QVERIFY(placesOf(linked["glsl"], "= fma(") == std::set{statement});
        QVERIFY(placesOf(linked["spirv"], " Fma ") == std::set{statement});
        QCOMPARE(placesOf(linked["glsl"], "= A_0x").begin()->tensor, 0);
        QVERIFY(placesOf(linked["dispatches"], "reads B") ==
                (std::set<CodePlace>{{statement.stage, -1, 1}}));
        QVERIFY(placesOf(withoutDirectives(linked["spirv"]), "OpDecorate").empty());
    }

    void aLoopLightsItsOwnCodeAndMarksWhatIsInside() {
        const Trace trace = tiledProduct();
        const CodeLinks links(trace.input(), trace.result());
        const LinkedListing nest = linkedNest(trace.result());
        QCOMPARE(litIn(nest, links.inCode(nest, {2, 3})), {"unrolled C.i:1"});
        QCOMPARE(litIn(nest, links.inCode(nest, {2, 3}), CodeLinks::Match::Inside),
                 QStringList({"vector C.j:1", "C[i, j] += A[i, k] * B[k, j]"}));
        QCOMPARE(litIn(nest, links.inCode(nest, {2, 1, 2})).back(), "C[i, j]");
        const LinkedListing assembly =
            withoutDirectives(linkedListingOf(trace.result(), avx2, Listing::Assembly));
        QVERIFY(assembly.text.starts_with("tile0:") && placesOf(assembly, "\t.").size() <= 4);
        QCOMPARE(litIn(assembly, links.inCode(assembly, {2, 3})).filter("vfmadd").size(), 8);
        QCOMPARE(litIn(assembly, links.inCode(assembly, {2, -1, 0})).filter("vbroad").size(), 4);
        QCOMPARE(litIn(assembly, links.inCode(assembly, {99, 3, 99})), QStringList());
        QVERIFY(links.busiestStatement() == (CodePlace{2, 5}));
        QVERIFY(translated({2, 2}, trace.input(), trace.result()) == (CodePlace{2, 2}));
        QVERIFY(translated({2, 3}, trace.result(), trace.input()) == (CodePlace{2, 0}));
        QVERIFY(translated({2, 0}, trace.result(), trace.input()) == (CodePlace{2, -1}));
    }

    void theFormulaStandsForAddedAndMergedStages() {
        const Workload workload = workloadOf("# X[0]\r\nin X: f32[9]\r\nT[i: 9] = X[i] * 2\r\n"
                                             "out Y[i: 9] = T[i] + (\r\n  X[8 - i])");
        const Program scheduled =
            parseSchedule("hone-schedule 1\npack Y 2\ninline T", workload.program).result();
        const CodeLinks links(workload.program, scheduled);
        const LinkedListing formula = linkedFormula(workload);
        const LinkedListing nest = linkedNest(scheduled);
        QCOMPARE(formula.accesses.size(), 5);
        QCOMPARE(litIn(formula, links.inFormula(formula, {2, 0})),
                 QStringList({"T[i: 9] = X[i] * 2", "out Y[i: 9] = T[i] + (", "X[8 - i])"}));
        QCOMPARE(links.originOf(3), 0);
        QCOMPARE(litIn(formula, links.inFormula(formula, {3, 0})).front(), "in X: f32[9]");
        QCOMPARE(litIn(nest, links.inCode(nest, {1})).front(), "for Y.i:1");
        QCOMPARE(links.computedAt({1}).stage, 2);
        QVERIFY(litIn(nest, links.inCode(nest, {2, -1, 0})).contains("X_packed[i]"));
    }
};

QTEST_APPLESS_MAIN(LinkedListingsTest)
#include "tst_linked_listings.moc"
