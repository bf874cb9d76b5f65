#include "engine/library/experiments.h"
#include "gui/figures/knob_figures.h"
#include "gui/figures/knob_strips.h"
#include "gui/figures/parallel_coordinates.h"
#include "gui/figures/progress.h"
#include "gui/figures/summary.h"
#include "gui/state/workbench.h"
#include "gui/text.h"
#include "tests/gui/support/test_registry.h"

#include <QTest>

#include <random>

namespace hone::gui {

class PlotModelsTest : public QObject {
    Q_OBJECT

    /// 1 GFLOP on 1 MB, on a machine of 100 GFLOP/s: the roof is at 10 ms.
    static RunDetails details() {
        return {.run = {.id = 1, .state = RunState::Finished},
                .workload = {.id = 1, .flops = 1e9, .bytes = 1e6},
                .machine = Target{},
                .roof = Roof{1e11, 5e10, 2e11, 1e11, 5e10, 1e10},
                .peakGigaflops = 100,
                .policy = "auto"};
    }

    static RunDetails withBaselineKernels(double openBlas) {
        RunDetails run = details();
        run.baselineKernels = {{Baseline::Untuned, "Untuned", 1},
                               {Baseline::OpenBlas, "OpenBLAS", openBlas}};
        return run;
    }

    /// The best trial executes `flops`, all in multiply-adds.
    static TrialSet withLimit(TrialSet trials, double flops = 1e9) {
        const Work work{{{ScalarType::F32, {flops / 2, flops / 2}}}, 1e6};
        trials.setLimit(trials[trials.bestRow()].id,
                        limitOf(work, Target{}, details().roof.value()));
        return trials;
    }

    /// A time of 0 is a failure. Trial n ends after n tenths of a second.
    static void add(TrialSet& trials, double seconds,
                    const std::vector<DecisionRecord>& trace = {}) {
        TrialList list;
        for (const DecisionRecord& decision : trace) {
            const auto index = static_cast<std::uint32_t>(list.knobs.size());
            list.knobs.push_back(decision.knob);
            list.decisions.push_back({index, decision.decision});
            list.traces.push_back(index);
        }
        list.rows = {{.id = trials.size() + 1,
                      .status = seconds > 0 ? TrialStatus::Ok : TrialStatus::Timeout,
                      .time = seconds > 0 ? std::optional(MeasuredTime{seconds}) : std::nullopt,
                      .estimate = 1 / seconds,
                      .prediction = 3 * seconds,
                      .elapsedSeconds = 0.1 * (trials.size() + 1),
                      .traceEnd = static_cast<std::uint32_t>(trace.size())}};
        trials.append(list);
    }

    static TrialSet timed(const std::vector<double>& times) {
        TrialSet trials;
        for (const double seconds : times)
            add(trials, seconds);
        return trials;
    }

    /// Time grows with `tile` and a little with `pack`. `echo` mostly copies `tile`, `noise` has
    /// many decisions and no effect, `fixed` has one, and every third trial lacks `rare`.
    static TrialSet searched(int count) {
        std::mt19937 random(1);
        TrialSet trials;
        for (int index = 0; index < count; ++index) {
            const auto tile = random() % 3;
            const auto pack = random() % 2;
            const auto echo = random() % 4 == 0 ? random() % 3 : tile;
            std::vector<DecisionRecord> trace{{"C.echo", {}, std::to_string(echo)},
                                              {"C.tile", {}, std::to_string(4 << tile)},
                                              {"C.pack", {}, pack ? "none" : "once"},
                                              {"C.noise", {}, std::to_string(random() % 20)},
                                              {"C.fixed", {}, "yes"}};
            if (index % 3 != 0)
                trace.push_back({"C.rare", {}, std::to_string(random() % 2)});
            const double noise = 1 + 1e-3 * static_cast<double>(random() % 100);
            add(trials, 0.02 * (1 << tile) * (pack ? 1.4 : 1) * noise, trace);
        }
        return trials;
    }

    static std::vector<std::uint8_t> maskOf(const TrialSet& trials,
                                            const TrialFilter& filter = {}) {
        std::vector<std::uint8_t> mask(trials.size());
        filter.mark(trials, details().workload.flops, 0, mask);
        return mask;
    }

    static KnobSurvey surveyOf(const TrialSet& trials, const TrialFilter& filter = {},
                               RecordId current = 0) {
        return {trials, maskOf(trials, filter), Speedometer::of(details().workload), current};
    }

    static std::vector<Mark> marksOf(const Figure& figure, const QString& name) {
        const auto found = std::ranges::find(figure.series, name, &Series::name);
        return found == figure.series.end() ? std::vector<Mark>() : found->marks;
    }

    static QList<QPointF> pointsOf(const Figure& figure, const QString& name) {
        QList<QPointF> points;
        for (const Mark& mark : marksOf(figure, name))
            points << QPointF(mark.x, mark.y);
        return points;
    }

private slots:
    void progressFollowsTheBestInEachUnit() {
        const TrialSet trials = timed({0.1, 0, 0.2, 0.05, 0.5});
        const auto plot = [&](ProgressView view) {
            return progressFigure(withBaselineKernels(0.02), withLimit(trials),
                                  maskOf(trials, TrialFilter("id<5")), {}, view);
        };
        const Figure figure = plot({});
        QCOMPARE(pointsOf(figure, "Best so far"), (QList<QPointF>{{1, 10}, {4, 20}, {5, 20}}));
        QCOMPARE(pointsOf(figure, "Filtered out"), (QList<QPointF>{{5, 2}}));
        QCOMPARE(marksOf(figure, "Failed").at(0).id, 2);
        QStringList levels;
        for (const Series& series : figure.series)
            if (series.kind == Series::Kind::Levels)
                levels << series.marks.at(0).text;
        QCOMPARE(
            levels,
            (QStringList{"Best schedule at the multiply-add peak: 100 GFLOP/s, 5.0x faster than #4",
                         "OpenBLAS 50.0 GFLOP/s, 2.5x faster than #4", "Untuned 1.00 GFLOP/s"}));
        QCOMPARE(fittedRange(figure, Qt::Vertical).low, 0);
        QCOMPARE(pointsOf(plot({Quantity::Time, true}), "Best"), (QList<QPointF>{{0.4, 0.05}}));
        QCOMPARE(pointsOf(plot({Quantity::Gigabytes}), "Best"), (QList<QPointF>{{4, 0.02}}));
    }

    void progressFitsTheTrialsAndOnlyANearRoof() {
        const auto top = [](double seconds) {
            const TrialSet trials = withLimit(timed({2 * seconds, seconds}));
            return fittedRange(progressFigure(details(), trials, maskOf(trials), {}, {}),
                               Qt::Vertical)
                .high;
        };
        QVERIFY(top(0.2) > 5 && top(0.2) < 6);
        QVERIFY(top(0.012) > 100);
    }

    void axesGiveTrialsTheirOwnNumbers() {
        TrialSet trials;
        for (const RecordId id : {41, 42, 57}) {
            const std::string tile = std::to_string(id);
            trials.append({.rows = {{.id = id, .time = MeasuredTime{0.1}, .traceEnd = 1}},
                           .knobs = {"C.tile"},
                           .decisions = {{0, tile}},
                           .traces = {0}});
        }
        for (const Figure& figure : {progressFigure(details(), trials, maskOf(trials), {}, {}),
                                     knobStrips(surveyOf(trials), 0, {}).figure}) {
            QCOMPARE(figure.x.format, PlotAxis::Format::Trials);
            for (const Series& series : figure.series)
                for (const Mark& mark : series.marks)
                    QVERIFY(mark.id == 0 || figure.x.trials.at(qRound(mark.x) - 1) == mark.id);
        }
    }

    void anAxisOfTimesHasTheirUnit() {
        const TrialSet trials = searched(20);
        const KnobSurvey survey(trials, maskOf(trials), {Quantity::Time}, 0);
        const Figure figure = ParallelCoordinates(survey, survey.knobs).figure(survey, {}, 0);
        QVERIFY(figure.series.back().marks.at(0).text.endsWith(" ms"));
    }

    void dotsLineAndBestFollowATimeThatMoves() {
        TrialSet trials = timed({0.11, 0.1, 0.105});
        trials.update({{.id = 2, .time = MeasuredTime{0.125, 0.12, 0.13}}});
        const Figure figure =
            progressFigure(details(), trials, maskOf(trials), {}, {Quantity::Time});
        QCOMPARE(pointsOf(figure, "Best so far"),
                 (QList<QPointF>{{1, 0.11}, {3, 0.105}, {3, 0.105}}));
        QCOMPARE(pointsOf(figure, "Trial").at(1), QPointF(2, 0.125));
        QCOMPARE(pointsOf(figure, "Best"), (QList<QPointF>{{3, 0.105}}));
    }

    void disturbedTrialsAreHollowOrDashed() {
        TrialSet trials = searched(30);
        trials.update({{.id = 2, .time = MeasuredTime{0.001, 0.001, 0.002, true}},
                       {.id = 3, .time = MeasuredTime{0.05, 0.04, 0.06, true}}});
        const KnobSurvey survey = surveyOf(trials);
        for (const Figure& figure :
             {progressFigure(details(), trials, maskOf(trials), {}, {}),
              knobStrips(survey, -1).figure, decisionFigure(survey, 0, nullptr),
              ParallelCoordinates(survey, survey.knobs).figure(survey, {}, -1)}) {
            QVERIFY(!marksOf(figure, "Disturbed").empty());
            for (const Series& series : figure.series) {
                const bool flagged =
                    series.dash == Dash::Dashed &&
                    (series.shape == Shape::Ring || series.shape == Shape::OpenDiamond);
                for (const Mark& mark : series.marks)
                    if (series.kind != Series::Kind::Steps)
                        QCOMPARE(flagged, mark.id == 2 || mark.id == 3);
            }
        }
    }

    void anOverlayKeepsItsOwnWorkAndSaysWhatDiffers() {
        OverlaidRun other{details(), timed({0.1, 0.1})};
        other.details.run.id = 7;
        other.details.workload.flops = 2e9;
        other.details.target = {.id = 2, .description = "Another machine"};
        const std::vector overlays{std::make_shared<const OverlaidRun>(other)};
        const TrialSet trials = timed({0.1});
        const Figure figure = progressFigure(details(), trials, maskOf(trials), overlays, {});
        const auto curve = std::ranges::find(figure.series, Ink::Run, &Series::ink);
        QVERIFY(curve->name.startsWith("Run 7") && curve->name.contains("Another machine"));
        QCOMPARE(pointsOf(figure, curve->name), (QList<QPointF>{{1, 20}, {2, 20}}));
    }

    void aWorkloadWithoutArithmeticIsHeldAgainstBandwidths() {
        RunDetails run = details();
        run.workload.flops = 0;
        QCOMPARE(resultOf(run, timed({1e-4})).value, "10.0 GB/s");
        QCOMPARE(rooflineFigure(run, timed({1e-4})).title, "Bandwidth");
        run.roof.reset();
        QVERIFY(!rooflineFigure(run, timed({1e-4})).placeholder.isEmpty());
    }

    void aRewriteThatSavesWorkStaysUnderTheRoof() {
        const TrialSet trials = withLimit(timed({0.005}), 0.25e9);
        QCOMPARE(resultOf(details(), trials).value, "200 GFLOP/s");
        QCOMPARE(factsOf(details(), trials).front().value, "50%");
        QCOMPARE(pointsOf(rooflineFigure(details(), trials), "Best"), (QList<QPointF>{{250, 50}}));
    }

    void theSummaryHoldsTheBestAgainstEachBaseline() {
        const TrialSet trials = withLimit(timed({0.1, 0, 0.02}));
        QStringList values;
        for (const Fact& fact : factsOf(withBaselineKernels(0.03), trials))
            values << fact.value;
        QCOMPARE(values,
                 (QStringList{"50%", speedupText(0.02), speedupText(0.02 / 0.03), "3 trials"}));
        QCOMPARE(pointsOf(rooflineFigure(details(), trials), "Best"), (QList<QPointF>{{1000, 50}}));
        QCOMPARE(resultOf(details(), timed({0})).value, "No result");
        QCOMPARE(contestFigure(withBaselineKernels(0.03), trials).value().y.categories,
                 (std::vector<QString>{"At its limit", "Best", "OpenBLAS", "Untuned"}));
        QVERIFY(!contestFigure(details(), timed({0})));
    }

    void theSummaryWarnsOfANoisyResult() {
        RunDetails run = details();
        run.run.state = RunState::Finished;
        const auto cautionAt = [&](const MeasuredTime& time) {
            run.result = FinalResult{time, 1, run.run.id};
            return cautionOf(run, timed({1}));
        };
        QCOMPARE(cautionAt({1, 0.98, 1.02}), "");
        QVERIFY(cautionAt({1, 0.8, 1.2}).contains("within 20%"));
        QVERIFY(cautionAt({1, 0.98, 1.02, true}).startsWith(disturbedNote));
    }

    void theOutlookGivesItsReason_data() {
        using Answer = Outlook::Answer;
        QTest::addColumn<int>("count");
        QTest::addColumn<int>("bestAt");
        QTest::addColumn<double>("best");
        QTest::addColumn<Answer>("answer");
        QTest::addColumn<QString>("reason");
        QTest::newRow("just begun") << 5 << 3 << 0.04 << Answer::Unknown << "about 20 trials";
        QTest::newRow("at the roof")
            << 5 << 3 << 0.0105 << Answer::Unlikely << "95% of the multiply-add peak";
        QTest::newRow("still rising")
            << 200 << 190 << 0.04 << Answer::Likely << "50 of 200 trials made it 25% faster";
        QTest::newRow("slowing") << 200 << 120 << 0.048 << Answer::Perhaps << "4.2% faster";
        QTest::newRow("short and flat") << 40 << 2 << 0.04 << Answer::Perhaps << "short search";
        QTest::newRow("plateau") << 200 << 20 << 0.04 << Answer::Unlikely << "nothing faster";
        QTest::newRow("past the roof") << 200 << 190 << 0.005 << Answer::Likely << "10x faster";
    }

    void theOutlookGivesItsReason() {
        QFETCH(int, count);
        QFETCH(int, bestAt);
        QFETCH(double, best);
        QFETCH(QString, reason);
        std::vector<double> times(count, 0.05);
        times[bestAt] = best;
        const Outlook outlook = outlookOf(details(), withLimit(timed(times)));
        QTEST(outlook.answer, "answer");
        QVERIFY2(outlook.reason.contains(reason), qPrintable(outlook.reason));
    }

    void importanceCreditsCausesAndNotCompanions() {
        const TrialSet trials = searched(300);
        const std::vector<KnobImportance> ranking = importanceOf(trials, surveyOf(trials).passing);
        QCOMPARE(ranking.size(), 5U);
        QCOMPARE(ranking[0].knob, trials.knobNamed("C.tile"));
        QCOMPARE(ranking[1].knob, trials.knobNamed("C.pack"));
        QVERIFY(ranking[0].share > 0.85 && ranking[0].share + ranking[1].share <= 1);
        QVERIFY(ranking[2].share < 0.01);
        QCOMPARE(
            std::ranges::find(ranking, trials.knobNamed("C.rare"), &KnobImportance::knob)->samples,
            200);
        const Figure within = importanceFigure(surveyOf(trials, TrialFilter("tile=8")));
        QCOMPARE(within.y.categories.at(0), "C.pack");
        QVERIFY(!importanceFigure(surveyOf(trials, TrialFilter("#3"))).placeholder.isEmpty());
    }

    void rankCorrelationHandlesTies() {
        using Values = std::vector<double>;
        QCOMPARE(rankCorrelation(Values{1, 2, 2, 9}, Values{1, 3, 2, 4}).value(),
                 3 / std::sqrt(10.0));
        QVERIFY(!rankCorrelation(Values{1, 1, 1}, Values{1, 2, 3}));
        const TrialSet trials = searched(30);
        QCOMPARE(predictionFigure(surveyOf(trials), Forecaster::CostModel).caption,
                 "rank correlation 1.00, n = 30");
        QCOMPARE(predictionFigure(surveyOf(trials), Forecaster::AnalyticModel).caption,
                 "rank correlation -1.00, n = 30");
    }

    void stripsPutEachTrialInItsDecisionsLane() {
        const TrialSet trials = searched(90);
        const KnobStrips closed = knobStrips(surveyOf(trials), -1);
        QCOMPARE(closed.strips.size(), 5U);
        QCOMPARE(marksOf(closed.figure, "Slow to fast").size(), 4 * 90U + 60);
        const std::size_t rare = trials.knobs()[trials.knobNamed("C.noise")].decisions.size() - 3;
        QCOMPARE(std::ranges::count(closed.figure.right.categories, QString("%1 others").arg(rare)),
                 1);
        const KnobStrips open = knobStrips(surveyOf(trials), trials.knobNamed("C.noise"));
        const PlotAxis& lanes = open.figure.right;
        for (const Mark& mark : marksOf(open.figure, "Slow to fast")) {
            const KnobColumn& knob = trials.knobs().at(open.knobAt(mark.y));
            const auto lane = std::ranges::find(lanes.places, mark.y) - lanes.places.begin();
            QCOMPARE(lanes.categories.at(lane).toStdString(),
                     knob.decisions.at(knob.codes[trials.rowOf(mark.id)]));
            QVERIFY(mark.shade < 0.9 || trials[trials.rowOf(mark.id)].seconds < 0.025);
        }
    }

    void aLongRunIsSampledWithoutLosingItsBestOrCurrentTrial() {
        const TrialSet trials = searched(12000);
        const KnobSurvey survey = surveyOf(trials, {}, 7777);
        const std::vector<int> sample = survey.sample(survey.passing, 300);
        QVERIFY(sample.size() > 150 && sample.size() < 350);
        QCOMPARE(trials[sample.back()].seconds, trials[trials.bestRow()].seconds);
        QCOMPARE(std::ranges::count(sample, 7776), 1);
        QVERIFY(knobStrips(survey, -1).figure.caption.endsWith("trials drawn"));
        QCOMPARE(knobStrips(survey, -1, PlotRange{5000, 5500}).figure.caption, "");
    }

    void brushesSetAndClearTheFilter() {
        const TrialSet trials = searched(90);
        const KnobSurvey survey = surveyOf(trials);
        const ParallelCoordinates axes(survey, survey.knobs);
        const QPointF reach(0.2, 0.05);
        const Figure figure = axes.figure(survey, {}, -1);
        const auto labelOf = [&](const char* decision) {
            for (const Mark& label : figure.series.back().marks)
                if (label.text == decision && axes.knobAt(label.x) == trials.knobNamed("C.tile"))
                    return QPointF(label.x, label.y);
            return QPointF();
        };
        const QPointF from = labelOf("16") + reach;
        const TrialFilter filter = axes.brushed({}, from, labelOf("8") - reach);
        QVERIFY(
            (filter.region(trials) == decltype(KnobSurvey::restrictions){{"C.tile", {"8", "16"}}}));
        QCOMPARE(marksOf(axes.figure(surveyOf(trials, filter), filter, -1), "Brush").size(), 2U);
        QVERIFY(axes.brushed(filter, from, from + reach).isEmpty());

        const TrialFilter fast = axes.brushed({}, {0, 0.8}, {0, 1.02});
        const std::vector<int> passing = surveyOf(trials, fast).passing;
        QVERIFY(std::ranges::count(passing, trials.bestRow()) == 1);
        QVERIFY(std::ranges::all_of(passing, [&](int row) { return trials[row].seconds < 0.025; }));
    }

    void aSweepAddsDecisionsThatTheSearchNeverTook() {
        const TrialSet trials = searched(30);
        const Sweep sweep{.trial = 3,
                          .knob = "C.tile",
                          .points = {{"4", 3, 0.02, PairedRatio{}},
                                     {"6", 40, 0.01, PairedRatio{0.5, 0.45, 0.55, true}},
                                     {.decision = "32", .message = "too large"}}};
        const Figure figure = decisionFigure(surveyOf(trials), trials.knobNamed("C.tile"), &sweep);
        QCOMPARE(figure.y.categories, (std::vector<QString>{"4", "6", "8", "16", "32"}));
        QCOMPARE(pointsOf(figure, "Swept from #3"), (QList<QPointF>{{50, 0}, {100, 1}}));
        QCOMPARE(marksOf(figure, "Median").size(), 3U);
        QCOMPARE(marksOf(figure, "No valid schedule").at(0).text, "too large");
        QCOMPARE(sweepVerdict(sweep), "Swept C.tile: 6 is 2.0x faster than trial #3.");
    }
};

HONE_GUI_TEST(PlotModelsTest)

} // namespace hone::gui

#include "tst_plot_models.moc"
