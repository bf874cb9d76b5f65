/// What the Profile tab makes of a profile, for one whose figures are known.
#include "engine/library/queries.h"
#include "gui/figures/profile_facts.h"
#include "gui/figures/profile_figures.h"
#include "gui/plots/icicle_view.h"
#include "gui/tables/profile_tables.h"
#include "gui/text.h"
#include "tests/gui/support/test_registry.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QTest>

namespace hone::gui {

class ProfileModelsTest : public QObject {
    Q_OBJECT

    enum Line : std::uint8_t { Scale, Product, Blocks, Pack, Sum, Lanes, Idle };

    /// A millisecond: `scale` at the root, then `C`, which computes `pack` in its outer loop.
    static Profile madeUp() {
        Profile profile{.trial = 7, .seconds = 1e-3, .ofLimit = 0.5};
        for (const char* name : {"A", "scale", "C", "pack", "idle"})
            profile.program.append({.name = name});
        const auto limit = [](double multiplyAdds, double bytes, double seconds) {
            return MachineLimit{{{{ScalarType::F32, {multiplyAdds, multiplyAdds}}}, bytes},
                                seconds,
                                "multiply-add peak",
                                seconds,
                                "L2"};
        };
        const MachineLimit whole = limit(25e6, 1e6, 5e-4);
        const MachineLimit small = limit(1e6, 0, 2e-5);
        profile.limit = whole;
        profile.stages = {{1, "scale", 0.2, 2e-4, small.work, small, 0.1},
                          {2, "C", 0.7, 7e-4, whole.work, whole, 0.71},
                          {3, "pack", 0.1, 1e-4}};
        profile.nest = {
            {{1}, "scale", -1, 0.2},
            {{2}, "C", -1, 0.8},
            {{2, 0},
             "C.j:64",
             Product,
             0.8,
             true,
             LoopKind::Parallel,
             8,
             {{"A", 3 << 20}, {"C", 1 << 20}},
             4 << 20,
             "L3"},
            {{3}, "pack", Blocks, 0.1},
            {{2, 1}, "C.k:1", Blocks, 0.6, true, LoopKind::Serial, 512, {{"A", 256}}, 256, "L1"},
            {{2, 2}, "C.j:1", Sum, 0.6, true, LoopKind::Vector, 16, {{"A", 4}}, 4, "L1"},
            {{4}, "idle", Blocks, 0}};
        profile.caches = {{"L1", 32 << 10}, {"L2", 1 << 20}};
        profile.findings = {{"spills", "Registers spill", "", {2, 1}, 0.3},
                            {"idle", "A thread idles", "", {4}, 0.1}};
        return profile;
    }

    static QStringList legendOf(const std::vector<Portion>& portions) {
        QStringList entries;
        for (const Portion& portion : portions)
            entries << portion.name + ' ' + portion.amount;
        return entries;
    }

private slots:
    void theIcicleNestsEachLineInItsParent() {
        const Profile profile = madeUp();
        const auto described = [&](int root) {
            QStringList cells;
            for (const IcicleCell& cell : layOutIcicle(profile.nest, root))
                cells << QString("%1 %2 %3+%4")
                             .arg(qt(profile.nest[cell.line].label))
                             .arg(cell.depth)
                             .arg(cell.left)
                             .arg(cell.width);
            return cells.join(", ");
        };
        QCOMPARE(described(-1), "scale 0 0+0.2, C 0 0.2+0.8, C.j:64 1 0.2+0.8, pack 2 0.2+0.1, "
                                "C.k:1 2 0.3+0.6, C.j:1 3 0.3+0.6");
        QCOMPARE(described(Blocks), "C 0 0+1, C.j:64 1 0+1, pack 2 0+0.125, C.k:1 2 0.125+0.75, "
                                    "C.j:1 3 0.125+0.75");
    }

    void theIcicleWorksByKeyboardAndMouse() {
        IcicleView view;
        view.setProfile(std::make_shared<const Profile>(madeUp()));
        view.resize(500, 200);
        const QSignalSpy picks(&view, &IcicleView::picked);
        for (const auto& [key, line] : {std::pair(Qt::Key_Down, Product),
                                        {Qt::Key_Left, Scale},
                                        {Qt::Key_Right, Product},
                                        {Qt::Key_Down, Blocks},
                                        {Qt::Key_Down, Sum},
                                        {Qt::Key_Left, Pack},
                                        {Qt::Key_Up, Blocks}}) {
            QTest::keyClick(&view, key);
            QCOMPARE(view.selected(), line);
        }
        QCOMPARE(picks.size(), 7);
        QCOMPARE(view.accessibleDescription(),
                 "C.j:64 80% of the time, 10% in its own code. "
                 "8 parallel iterations. Each touches 4 MiB, which fits in L3.");
        QTest::keyClick(&view, Qt::Key_Return);
        QVERIFY(view.placeOf(Scale).isNull());
        QTest::keyClick(&view, Qt::Key_Minus);
        QCOMPARE(view.root(), Product);

        QTest::mouseDClick(&view, Qt::LeftButton, {}, view.placeOf(Pack).center().toPoint());
        QCOMPARE(view.root(), Pack);
        view.select(Scale);
        QCOMPARE(view.root(), -1);
        QTest::mouseClick(&view, Qt::LeftButton, {}, view.placeOf(Lanes).center().toPoint());
        QCOMPARE(view.selected(), Lanes);
        view.select(Idle);
        QCOMPARE(view.selected(), Blocks);
    }

    void theBudgetNeverExceedsTheCall() {
        const Profile profile = madeUp();
        QCOMPARE(legendOf(timeBudget(profile, 1e-3)),
                 (QStringList{"Needed at the limit 50%", "Registers spill 30%",
                              "A thread idles 10%", "Other 10%"}));
        double sum = 0;
        for (const Portion& portion : timeBudget(profile, 6e-4))
            sum += portion.size;
        QCOMPARE(sum, 1.0);
        QVERIFY(timeBudget(profile, 0).empty());
        Profile repeating = profile;
        repeating.findings.front().repeatsWork = true;
        QCOMPARE(legendOf(timeBudget(repeating, 1e-3)).front(), "Needed at the limit 35%");
        QCOMPARE(legendOf(stagePortions(profile)), (QStringList{"C 70%", "scale 20%", "pack 10%"}));
    }

    void onlyAKernelNearItsLimitIsCalledGood() {
        Profile profile = madeUp();
        QVERIFY(verdictWithoutFindings(profile).alarming);
        profile.ofLimit = 0.95;
        QVERIFY(!verdictWithoutFindings(profile).alarming);
        profile.limit.reset();
        QVERIFY(verdictWithoutFindings(profile).alarming);
    }

    void anOutcomeNamesOnlyAClearWinner() {
        Sweep sweep{.points = {{"as it is", 7, 1.0, PairedRatio{}},
                               {"tile = 2x16", {}, {}, {}, "it does not fit"}}};
        QCOMPARE(outcomeOf({sweep}).text, "No edit could be timed. tile = 2x16: it does not fit");
        sweep.points.push_back({"tile = 4x16", 8, 0.4, PairedRatio{0.4, 0.1, 1.1, true}});
        QCOMPARE(outcomeOf({sweep}).text, "Timed 1 edit; none was clearly faster. One seemed " +
                                              speedupText(0.4) + ", but within the noise.");
        QCOMPARE(outcomeOf({sweep}).fasterTrial, 0);
        sweep.points.push_back({"tile = 6x64", 9, 0.5, PairedRatio{0.5, 0.4, 0.6, true}});
        sweep.points.push_back({"tile = 8x32", 10, 0.7, PairedRatio{0.7, 0.6, 0.8, true}});
        QCOMPARE(outcomeOf({sweep}).text, speedupText(0.5) + ": trial #9, tile = 6x64");
        QCOMPARE(outcomeOf({sweep}).fasterTrial, 9);
    }

    void workingSetsStandAgainstTheCaches() {
        const Figure figure = workingSetFigure(madeUp(), 2).value();
        QCOMPARE(figure.y.categories, (std::vector<QString>{"j:64", "k:1"}));
        QCOMPARE(figure.series.at(1).name, "C");
        QCOMPARE(figure.series.at(1).marks.at(0).toX, 22.0);
        QCOMPARE(figure.series.at(2).marks.at(1).x, 20.0);
        QCOMPARE(workingSetFigure(madeUp(), 3).value().y.categories,
                 std::vector<QString>{"C.j:64"});
        QVERIFY(!workingSetFigure(madeUp(), 1));
    }

    void eachStageStandsUnderItsOwnLimit() {
        const Figure figure = stageRoofline(madeUp(), {{"L2", 2e11}, {"memory", 2e10}}).value();
        std::map<qint64, Mark> dots;
        for (const Series& series : figure.series)
            for (const Mark& mark : series.marks)
                dots[mark.id] = mark;
        QCOMPARE(dots.at(Product + 1).x, 50.0);
        QCOMPARE(dots.at(Scale + 1).y, 10.0);
        // A stage that touches no memory of its own is drawn at the right.
        QVERIFY(dots.at(Scale + 1).x > 50 && dots.at(Scale + 1).x < figure.x.range.value().high);
        QVERIFY(!dots.contains(Pack + 1));
        QVERIFY(!stageRoofline(madeUp(), {}));
    }

    void threadsShowTheirWaits() {
        Profile profile = madeUp();
        profile.kernel.threads = {{1, {{{1}, 0.25}, {{2}, 0.75}}}};
        QVERIFY(!threadFigure(profile));
        profile.kernel.threads.push_back({0.5, {{{2}, 0.5}}});
        const Figure figure = threadFigure(profile).value();
        QCOMPARE(figure.caption, "at work for 75% of a call");
        QCOMPARE(figure.series.back().marks.back().text, "Waiting: 50%");
    }

    void theHotLoopCountsItsInstructions() {
        HotLoop loop{.instructions = {{"vmovups\tzmm0, [rax]", InstructionKind::Load},
                                      {"fma", InstructionKind::MultiplyAdd, true, 64, {}, 0.3},
                                      {"fma", InstructionKind::MultiplyAdd},
                                      {"save", InstructionKind::Spill, true, 64, {}, 0.1}}};
        QCOMPARE(legendOf(instructionMix(loop)),
                 (QStringList{"multiply-add 2", "load 1", "spill 1"}));
        QVERIFY(hotLoopFacts(loop).back().alarming);
        QCOMPARE(hotLoopFacts(loop).back().value, "2");
        QCOMPARE(hotLoopVerdict(loop), "");
        loop.cycles = 8;
        loop.throughputCycles = 2;
        QVERIFY(hotLoopVerdict(loop).contains("wait for each other"));

        PlaceTableModel model;
        const QAbstractItemModelTester tester(&model);
        model.setTable(instructionTable(loop));
        QCOMPARE(model.index(1, 0).data(), "75%");
        QCOMPARE(model.index(0, 1).data(), "vmovups zmm0, [rax]");
    }

    void tablesCopyWithoutRounding() {
        Profile profile = madeUp();
        PlaceTableModel model;
        const QAbstractItemModelTester tester(&model);
        model.setTable(stageTable(profile, 2e-3));
        QCOMPARE(csvOf(model, {0}).section('\n', 1, 1).trimmed(),
                 "0.7,C,0.0014,0.71,multiply-add peak");
        profile.kernel.dispatches = {
            {{3, 2}, 0.8, 64, 256, 8192, 40, 0.5, "registers", {{"Binary size", "900"}}}};
        model.setTable(dispatchTable(profile));
        QCOMPARE(csvOf(model, {0}).section('\n', 1, 1).trimmed(), "0.8,\"C, pack\",64,0.5");
        const std::vector<Fact> facts = dispatchFacts(profile.kernel.dispatches.front());
        QCOMPARE(facts.at(3).value, "50%, limited by registers");
        QCOMPARE(facts.back().meaning, "Binary size");
    }
};

HONE_GUI_TEST(ProfileModelsTest)

} // namespace hone::gui

#include "tst_profile_models.moc"
