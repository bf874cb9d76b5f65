/// The Profile tab and Summary's part of it, in the real window on the real engine.
#include "engine/measure/machine.h"
#include "gui/main_window.h"
#include "gui/panes/schedule_picture.h"
#include "gui/plots/icicle_view.h"
#include "gui/state/profiles.h"
#include "gui/state/run_request.h"
#include "gui/state/schedule_draft.h"
#include "gui/text.h"
#include "gui/widgets/cards.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QAction>
#include <QLabel>
#include <QPushButton>
#include <QTabWidget>
#include <QTableView>

namespace hone::gui {

class ProfileTabTest : public QObject {
    Q_OBJECT

    template <typename T>
    T& find(const QString& name = {}) {
        return m_fixture->find<T>(name);
    }
    Workbench& workbench() { return m_fixture->workbench(); }
    Profiles& profiles() { return Profiles::of(workbench()); }
    QString shownTab() {
        auto& tabs = find<QTabWidget>("tabs");
        return tabs.tabText(tabs.currentIndex());
    }
    /// Waits until the tab shows that trial's profile.
    [[nodiscard]] bool shows(RecordId trial) {
        return eventually([&] {
            const auto& method = find<QLabel>("profileMethod");
            return method.isVisible() &&
                   method.text().startsWith("Trial " + trialName(trial) + ' ');
        });
    }

    /// Stores a schedule with one accumulator, so that each multiply-add waits for the last.
    void storeSlowTrial() {
        ScheduleDraft draft(workbench().currentTrial()->replayed);
        draft.setText(
            "hone-schedule 1\nsplit C.j 4\nreorder C.i:1 C.j:4 C.k:1 C.j:1\nvectorize C.j:1\n");
        const Trial slow = draft.edited().value();
        workbench().timingJobs().measure(
            slow, this, [this](const TuningRecord& stored) { m_slow = stored.id; });
    }

    std::optional<WindowFixture> m_fixture;
    RecordId m_slow = 0;

private slots:
    void initTestCase() {
        m_fixture.emplace();
        QVERIFY(m_fixture->tune("matmul M=96 N=128 K=128", 6));
    }
    void cleanupTestCase() { m_fixture.reset(); }

    void nothingIsProfiledOutOfSight() {
        pass(std::chrono::milliseconds(500));
        QVERIFY(!profiles().isTakingAny() && !profiles().find(workbench().currentTrialId()));
    }

    void summaryShowsTheWinnersStagesAndLeadsToTheProfile() {
        workbench().showTab(Tab::Summary);
        QVERIFY(eventually([&] { return !find<PortionBar>("winnerStages").portions().empty(); }));
        QCOMPARE(find<PortionBar>("winnerStages").portions().front().name.left(1), "C");
        QVERIFY(eventually(
            [&] { return !find<SchedulePicture>("winnerPicture").drawing().shapes.empty(); }));
        find<QPushButton>("openProfile").click();
        QCOMPARE(shownTab(), "Profile");
        QVERIFY(shows(workbench().trials().best()->id));
    }

    void theCardsShareASelectionAndLeadToTheCode() {
        const auto profile = profiles().find(workbench().currentTrialId());
        QCOMPARE(profile->whyEstimated, "");
        QCOMPARE(find<QLabel>("profileTime").text(), find<QLabel>("trialFigure").text());
        QVERIFY(find<QTableView>("instructions").isVisible());
        QVERIFY(find<QTableView>("instructions").model()->rowCount() > 0);
        QVERIFY(!find<QTableView>("dispatches").isVisible());

        auto& icicle = find<IcicleView>();
        QTest::keyClick(&icicle, Qt::Key_Down);
        QTest::keyClick(&icicle, Qt::Key_Down);
        const CodePlace place = profile->nest.at(icicle.selected()).place;
        QCOMPARE(find<QTableView>("stages")
                     .selectionModel()
                     ->selectedRows()
                     .at(0)
                     .siblingAtColumn(1)
                     .data(),
                 qt(profile->program[place.stage].name));
        QVERIFY(find<QLabel>("profileSelection").text().contains("of the time"));

        std::optional<CodePlace> revealed;
        const QObject context;
        connect(&workbench(), &Workbench::revealRequested, &context,
                [&](CodePlace asked) { revealed = asked; });
        find<QAction>("revealLine").trigger();
        QCOMPARE(shownTab(), "Code");
        QVERIFY(revealed == place);
    }

    void summarysPictureLeadsToTheCodeOfTheWinner() {
        const RecordId best = workbench().trials().best()->id;
        workbench().selectTrial(best == 1 ? 2 : 1);
        QVERIFY(m_fixture->settle());
        RecordId revealedIn = 0;
        const QObject context;
        connect(&workbench(), &Workbench::revealRequested, &context,
                [&] { revealedIn = workbench().currentTrial()->record.id; });
        emit find<SchedulePicture>("winnerPicture").activated({2});
        QVERIFY(eventually([&] { return revealedIn != 0; }));
        QCOMPARE(revealedIn, best);
        workbench().selectTrial(0);
    }

    void profileAgainReplacesTheProfile() {
        find<QAction>("showProfile").trigger();
        QCOMPARE(find<QAction>("showProfile").shortcut(), QKeySequence("Ctrl+7"));
        const auto before = profiles().find(workbench().currentTrialId());
        find<QPushButton>("profileAgain").click();
        QVERIFY(m_fixture->settle());
        QVERIFY(profiles().find(before->trial) != before);
    }

    void aFindingsButtonFindsAFasterTrial() {
        storeSlowTrial();
        QVERIFY(m_fixture->settle());
        workbench().showTab(Tab::Progress);
        workbench().selectTrial(m_slow);
        QVERIFY(m_fixture->settle());
        find<QAction>("profile").trigger();
        QVERIFY(shows(m_slow));
        const auto profile = profiles().find(m_slow);
        QVERIFY(!profile->findings.empty());
        find<QPushButton>("profileAgain").setFocus();
        QTest::keyClick(&find<QPushButton>("profileAgain"), Qt::Key_Tab);
        QVERIFY(find<QWidget>("finding").hasFocus());
        QCOMPARE(profile->nest.at(find<IcicleView>().selected()).place.stage,
                 profile->findings.front().place.stage);

        QTest::keyClick(&find<QPushButton>("tryRemedy"), Qt::Key_Space);
        QVERIFY(m_fixture->settle());
        const QString outcome = find<QLabel>("remedyOutcome").text();
        QVERIFY2(outcome.contains("faster: trial #"), qPrintable(outcome));
        find<QPushButton>("compareRemedy").click();
        QCOMPARE(shownTab(), "Compare");
        QCOMPARE(workbench().baselineId(), m_slow);
        QVERIFY(outcome.contains(trialName(workbench().selectedTrial()) + ','));
        QVERIFY(m_fixture->settle());
    }

    void anOutcomeOutlastsTheWindow() {
        const Remedy remedy = profiles().find(m_slow)->findings.front().remedy.value();
        const RecordId run = profiles().attemptAt(m_slow, remedy).value().sweep.value().run;
        m_fixture->reopen();
        QCOMPARE(profiles().attemptAt(m_slow, remedy).value().sweep.value().run, run);
    }

    void aLiveSearchIsPausedOnlyOnRequest() {
        workbench().showTab(Tab::Progress);
        RunQueue& queue = workbench().timingJobs().queue();
        queue.add(WindowFixture::requestFor("matmul M=64 N=64 K=96", 100000));
        QVERIFY(eventually(
            [&] { return queue.isLive(workbench().run()->run.id) && workbench().currentTrial(); }));
        workbench().showTab(Tab::Profile);
        pass(std::chrono::milliseconds(800));
        QVERIFY(find<QPushButton>("profileOffer").isVisible());
        QVERIFY(!profiles().isTakingAny() && !profiles().find(workbench().currentTrialId()));
        find<QPushButton>("profileOffer").click();
        QVERIFY(shows(workbench().selectedTrial()));
        QVERIFY(queue.isSteerable());
        queue.stop();
        QVERIFY(m_fixture->settle());
    }

    void aStoppedProfileWaitsToBeAskedAgain() {
        workbench().showTab(Tab::Progress);
        const RecordId trial = 2;
        profiles().take(trial);
        workbench().timingJobs().stopExperiments();
        workbench().profile(trial);
        QVERIFY(
            eventually([&] { return find<QLabel>("profileMessage").text().contains("stopped"); }));
        pass(std::chrono::milliseconds(500));
        QVERIFY(!profiles().isTakingAny());
        find<QPushButton>("profileOffer").click();
        QVERIFY(shows(trial));
    }

    void aVulkanKernelShowsItsDispatches() {
        RunRequest request = WindowFixture::requestFor("matmul M=32 N=32 K=32", 2);
        request.target = localTarget({"vulkan"});
        workbench().timingJobs().queue().add(request);
        QVERIFY(m_fixture->settle());
        workbench().profile(workbench().trials().best()->id);
        QVERIFY(shows(workbench().selectedTrial()));
        QVERIFY(find<QTableView>("dispatches").isVisible());
        QVERIFY(find<QTableView>("dispatches").model()->index(0, 2).data().toInt() > 0);
        QVERIFY(!find<QTableView>("instructions").isVisible());
        QCOMPARE(m_fixture->warning(), "");
    }

    void anUnaskedProfileGivesWay() {
        m_fixture.emplace();
        QVERIFY(m_fixture->tune("matmul M=16 N=16 K=16", 2));
        profiles().take(1, Purpose::Unasked);
        QVERIFY(profiles().isTaking(1) && find<QAction>("openDatabase").isEnabled());
        workbench().timingJobs().queue().add(WindowFixture::requestFor("matmul M=8 N=8 K=8", 1));
        QVERIFY(!profiles().isTaking(1) && m_fixture->settle());
        QVERIFY(!profiles().find(1) && profiles().failureOf(1).isEmpty());

        const QString other = m_fixture->pathOf("other.db");
        std::ignore = openDatabase(other.toStdString());
        profiles().take(1, Purpose::Unasked);
        m_fixture->mainWindow().openFile(other);
        QVERIFY(m_fixture->settle());
        QCOMPARE(qt(workbench().path()), other);
        QVERIFY(!profiles().find(1) && m_fixture->warning().isEmpty());
    }
};

HONE_GUI_TEST(ProfileTabTest)

} // namespace hone::gui

#include "tst_profile_tab.moc"
