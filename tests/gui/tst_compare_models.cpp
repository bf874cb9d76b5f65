/// The logic behind the Compare and Code tabs.
#include "engine/backend/host.h"
#include "engine/space/space.h"
#include "gui/figures/comparison.h"
#include "gui/figures/text_diff.h"
#include "gui/state/schedule_draft.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/dice.h"
#include "tests/support/seeds.h"

#include <QAbstractItemModelTester>

namespace hone::gui {
namespace {

TuningRecord timedRecord(RecordId id, double seconds) {
    return {.id = id, .statedSeconds = seconds, .samples = {seconds, 1.01 * seconds}};
}

ScheduleDraft draftOf(const std::string& name) {
    const Workload workload = loadWorkload(name);
    const Target target = hostTarget(2);
    return ScheduleDraft(std::make_shared<const Trial>(
        Trial{{.id = 7}, workload, target, complete(workload.program, target)}));
}

QString decisionIn(const Trace& trace, const std::string& knob) {
    for (const Trace::Entry& entry : trace.entries()) {
        if (entry.knob->name == knob)
            return QString::fromStdString(entry.decision);
    }
    return {};
}

/// One side's text without its gaps, if its rows are numbered in order.
QString withoutGaps(const TextDiff::Side& side) {
    const QStringList rows = side.text.split('\n');
    QString text;
    for (int row = 0; row < countOf(side.marks); ++row) {
        if (side.marks[row].line == text.count('\n') + 1)
            text += rows[row] + '\n';
    }
    return text;
}

} // namespace

class CompareModelsTest : public QObject {
    Q_OBJECT
private slots:
    void judgesByTheEvidence_data() {
        QTest::addColumn<double>("ratio"); // The second's time over the first's, to within 2%.
        QTest::addColumn<bool>("paired");
        QTest::addColumn<QString>("headline");
        QTest::newRow("far faster") << 0.2 << false << "No verdict on #2 against #1";
        QTest::newRow("far slower") << 5.0 << false << "No verdict on #2 against #1";
        QTest::newRow("paired and faster") << 0.95 << true << "#2 is faster than #1";
        QTest::newRow("paired and slower") << 1.05 << true << "#2 is slower than #1";
        QTest::newRow("paired and close") << 0.99 << true << "Cannot tell";
    }
    void judgesByTheEvidence() {
        QFETCH(double, ratio);
        QFETCH(bool, paired);
        QFETCH(QString, headline);
        const Comparison stored{{1, 1}, {2, ratio}, {ratio, ratio - 0.02, ratio + 0.02, paired}};
        const Assessment assessment = assess(timedRecord(1, 1), timedRecord(2, ratio), stored);
        QVERIFY2(assessment.headline.contains(headline), qPrintable(assessment.headline));
        QCOMPARE(assessment.detail.contains("interval"), paired);
        QCOMPARE(assessment.isEstimate, !paired);
        QVERIFY(assessment.canBeTimed);
    }

    void ranksOnlyWhatCanBeRanked() {
        TuningRecord first = timedRecord(1, 1);
        TuningRecord second = timedRecord(2, 9);
        QVERIFY(!assess(first, first, {}).canBeTimed);
        first.codeHash = second.codeHash = "abc";
        QVERIFY(assess(first, second, {}).headline.contains("same machine code"));
        second.target = 5;
        QVERIFY(assess(first, second, {}).detail.contains("different targets"));
        second = {.id = 2, .status = TrialStatus::WrongOutput, .message = "C[3] is off"};
        const Assessment failed = assess(first, second, {});
        QVERIFY(failed.headline.contains("wrong output") && !failed.canBeTimed);
        QCOMPARE(failed.detail, "C[3] is off");
        QVERIFY(!samplesFigure(second, second, {}).placeholder.isEmpty());
    }

    void aStallDoesNotSetTheScale() {
        TuningRecord stalled = timedRecord(2, 1);
        stalled.samples = {1, 1, 1.1, 1.1, 1.2, 50};
        const Figure figure = samplesFigure(timedRecord(1, 1), stalled, {});
        QVERIFY(figure.x.range->low < 1 && figure.x.range->high > 1.2 && figure.x.range->high < 2);
        QVERIFY(figure.caption.contains("1 off the scale"));
    }

    void theWaterfallJoinsItsEnds() {
        const Explanation explanation{
            .ends = {{1, 4e-3}, {3, 2e-3}},
            .steps = {
                {{{"C.block.k", "64", "256"}}, 9, 1.9e-3, -2.1e-3, 1.05, {0.5, 0.4, 0.6, true}},
                {{{"a", "x", {}}, {"b", {}, "y"}}, 3, 2e-3, 1e-4, -0.05, {1.05, 0.9, 1.2, true}}}};
        const Figure figure = waterfallFigure(explanation);
        QCOMPARE(figure.y.categories, (std::vector<QString>{"Trial #1", "C.block.k: 64 → 256",
                                                            "a: x → — +1 more", "Trial #3"}));
        QCOMPARE(figure.right.categories[1], "2.1x faster, 105% of the gap");
        QCOMPARE(figure.right.categories[2], "5.3% slower, within the noise");
        const Mark& bar = figure.series[1].marks.front();
        QCOMPARE(bar.id, 9);
        QCOMPARE(bar.x, 4e-3);
        QCOMPARE(bar.toX, figure.series[2].marks.front().x);
    }

    void aStepToTheSameCodeIsNoChange() {
        const Explanation explanation{.ends = {{1, 4e-3}, {3, 4e-3}},
                                      .steps = {{{{"C.unroll", "4", "8"}}, 3, 4e-3, 0}}};
        QCOMPARE(waterfallFigure(explanation).right.categories[1], "no change");
    }

    void listsOnlyTheDecisionsThatDiffer() {
        DifferenceModel model;
        const QAbstractItemModelTester tester(&model);
        model.setTrials(
            {.id = 1, .trace = {{"same", "", "1"}, {"tile", "", "6x16"}}},
            {.id = 2, .trace = {{"same", "", "1"}, {"tile", "", "4x24"}, {"pack", "", "<b>"}}});
        QCOMPARE(model.rowCount(), 2);
        QCOMPARE(model.index(0, DifferenceModel::Second).data().toString(), "4x24");
        QCOMPARE(model.index(1, DifferenceModel::First).data().toString(), "—");
        QVERIFY(!model.index(1, 2).data(Qt::ToolTipRole).toString().contains("<b>"));
    }

    void ignoresNumberingAlone_data() {
        QTest::addColumn<QString>("listing");
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("renumbered");
        QTest::addColumn<QString>("changed");
        QTest::newRow("x86") << "asm" << "\tvmovups 32(%rax,%r9), %ymm3"
                             << "\tvmovups 32(%r11,%rsi), %ymm12"
                             << "\tvmovups 64(%rax,%r9), %ymm3";
        QTest::newRow("width") << "asm" << "\tvaddps %ymm1" << "\tvaddps %ymm2" << "\tvaddps %xmm1";
        QTest::newRow("bytes") << "asm" << "\tsetne %cl" << "\tsetne %r9b" << "\tsete %cl";
        QTest::newRow("label") << "asm" << "\tjne .LBB0_1" << "\tjne .LBB2_14" << "\tje .LBB0_1";
        QTest::newRow("neon") << "asm" << "\tfmla v1.4s, v2.4s" << "\tfmla v9.4s, v30.4s"
                              << "\tfmla v1.2d, v2.2d";
        QTest::newRow("values") << "ir" << "%5 = add i64 %4, 8" << "%61 = add i64 %7, 8"
                                << "%5 = add i32 %4, 8";
        QTest::newRow("loops") << "loops" << "r1 = p0[i2 + 8]" << "  r7 = p1[i3 + 8]"
                               << "r1 = p0[i2 + 16]";
    }
    void ignoresNumberingAlone() {
        QFETCH(QString, listing);
        QFETCH(QString, line);
        QFETCH(QString, renumbered);
        QFETCH(QString, changed);
        const Syntax syntax = syntaxOfListing(listing.toStdString());
        QCOMPARE(diffTexts(line, renumbered, syntax).differences.size(), 0);
        QCOMPARE(diffTexts(line, renumbered, Syntax::Plain).differences.size(), 1);
        QCOMPARE(diffTexts(line, changed, syntax).differences.size(), 1);
    }

    void marksTheWordThatChanged() {
        const TextDiff diff =
            diffTexts("a\nmov %r10, 128(%rax)\n", "a\nmov %r9, 192(%rbx)\nb\n", Syntax::Assembly);
        QCOMPARE(diff.differences, std::vector{2});
        QCOMPARE(diff.first.marks[1], (RowMark{RowMark::Kind::Removed, 2, 10, 13}));
        QCOMPARE(diff.second.marks[1], (RowMark{RowMark::Kind::Added, 2, 9, 12}));
        QCOMPARE(diff.first.marks[2].kind, RowMark::Kind::Gap);
    }

    void aDiffAlignsAndLosesNothing() {
        for (const std::uint64_t seed : test::seeds(200)) {
            test::Dice dice(seed);
            std::array<QString, 2> texts;
            for (QString& text : texts) {
                for (int lines = dice.below(12); lines > 0; --lines)
                    text += dice.pick<QString>({"a\n", "b\n", "µ\n", "\n"});
            }
            const TextDiff diff = diffTexts(texts[0], texts[1], Syntax::Plain);
            QCOMPARE(withoutGaps(diff.first), texts[0]);
            QCOMPARE(withoutGaps(diff.second), texts[1]);
            QCOMPARE(diff.first.marks.size(), diff.second.marks.size());
            QCOMPARE(diff.differences.empty(), texts[0] == texts[1]);
            for (int row = 0; row < countOf(diff.first.marks); ++row) {
                if (diff.first.marks[row].kind == RowMark::Kind::Same)
                    QCOMPARE(diff.first.text.split('\n')[row], diff.second.text.split('\n')[row]);
            }
        }
    }

    void everyDecisionSurvivesItsText() {
        ScheduleDraft draft = draftOf("conv2d");
        QVERIFY(!draft.isCustom());
        const QString start = draft.text();
        for (const Trace::Entry& entry : std::vector(draft.knobs())) {
            const std::string decision = entry.knob->options.back().decision.name;
            draft.setText(start);
            draft.setText(draft.knobTextWith(entry.knob->name, decision));
            QVERIFY2(!draft.isCustom(), entry.knob->name.c_str());
            QCOMPARE(decisionIn(draft.edited()->trace, entry.knob->name).toStdString(), decision);
        }
    }

    void editedStepsDoNotPassForADecision() {
        ScheduleDraft draft = draftOf("matmul");
        const QString start = draft.text();
        const QString label = "# knob C.register_tile = ";
        const QString tile = decisionIn(draft.parent().trace, "C.register_tile");
        const auto editedWith = [&](const QString& step) {
            draft.setText(QString(start).replace(label + tile, label + tile + '\n' + step));
            return decisionIn(draft.edited().value().trace, "C.register_tile");
        };
        QCOMPARE(editedWith("# a remark"), tile);
        QVERIFY(draft.isCustom());
        const QString custom = editedWith("prefetch C A 64");
        QVERIFY2(custom.startsWith(tile + "-custom-"), qPrintable(custom));
        QVERIFY(editedWith("prefetch C A 128") != custom);
        QCOMPARE(draft.knobText(), start);

        // A fork of that trial keeps its label, and knows its knobs.
        const ScheduleDraft again(std::make_shared<const Trial>(*draft.edited()));
        QCOMPARE(printSchedule(again.edited()->trace), printSchedule(draft.edited()->trace));
        QCOMPARE(again.knobText(), start);
    }

    void theNestFollowsTheCursor() {
        ScheduleDraft draft = draftOf("matmul");
        draft.setText("hone-schedule 1\n# rows\nsplit C.i 8\n\nunroll C.i:1\nparallel C.k:1\n");
        QVERIFY(!draft.edited());
        QVERIFY(!QString::fromStdString(draft.nestAt(3).listing.text).contains("unrolled"));
        QCOMPARE(draft.nestAt(3).litLines, (QList{2, 3}));
        QCOMPARE(draft.nestAt(2).litLines, QList{2});
        QCOMPARE(draft.nestAt(5).litLines, QList{3});
        QCOMPARE(draft.nestAt(6).afterLine, 5);
        QVERIFY(QString::fromStdString(draft.nestAt(6).listing.text)
                    .contains("unrolled C.i:1  # 8 times"));
    }
};

HONE_GUI_TEST(CompareModelsTest)

} // namespace hone::gui

#include "tst_compare_models.moc"
