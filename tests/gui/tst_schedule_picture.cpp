/// The picture of a schedule and File > Save report, in the real window on the real engine.
#include "engine/space/space.h"
#include "engine/support/text_file.h"
#include "gui/panes/schedule_picture.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/space_cases.h"

#include <QAction>
#include <QComboBox>
#include <QFileDialog>
#include <QSignalSpy>
#include <QTabBar>

namespace hone::gui {

class SchedulePictureTest : public QObject {
    Q_OBJECT

    Workbench& workbench() { return m_fixture->workbench(); }
    [[nodiscard]] static bool draws(const SchedulePicture& view, const char* text) {
        return eventually([&] { return view.accessibleDescription().contains(text); });
    }

    std::optional<WindowFixture> m_fixture;

private slots:
    void initTestCase() {
        m_fixture.emplace();
        QVERIFY(m_fixture->tune("matmul M=96 N=256 K=128", 4));
    }
    void cleanupTestCase() { m_fixture.reset(); }

    void compareShowsTwoAtOneScale() {
        const RecordId best = workbench().currentTrialId();
        workbench().setBaseline(best == 1 ? 2 : 1);
        workbench().showTab(Tab::Compare);
        m_fixture->find<QTabBar>("compareViews").setCurrentIndex(2);
        const auto& first = m_fixture->find<SchedulePicture>("baselinePicture");
        const auto& second = m_fixture->find<SchedulePicture>("currentPicture");
        QVERIFY(draws(first, "Register tile") && draws(second, "Register tile"));
        QVERIFY(std::abs(first.scales()[0] / second.scales()[0] - 1) < 1e-9);
        QVERIFY(first.save(m_fixture->pathOf("first.png")));
        QCOMPARE(QImage(m_fixture->pathOf("first.png")).width(), qRound(2 * first.drawing().width));
    }

    void mouseAndKeysLightLoopsAndTurnToStages() {
        SchedulePicture view;
        view.resize(700, 520);
        view.show();
        QVERIFY(view.placeholder().contains("drawn here"));
        const Target target = genericTarget(InstructionSet::Avx2, 2);
        const Program program =
            complete(test::workloadOf("attention heads=2 L=128").program, target).result();
        view.setSchedule(program, target);
        QVERIFY(draws(view, "Register tile") && view.placeholder().isEmpty());

        QSignalSpy hovered(&view, &SchedulePicture::hovered);
        QSignalSpy activated(&view, &SchedulePicture::activated);
        const picture::Shape tile =
            *std::ranges::find_if(view.drawing().shapes, [](const auto& shape) {
                return shape.tip.starts_with("Register tile");
            });
        QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                          QPointF(tile.rect.x + 1, tile.rect.y + 1).toPoint());
        QCOMPARE(hovered.last()[0].value<CodePlace>(), tile.place);
        QCOMPARE(activated.last()[0].value<CodePlace>(), tile.place);
        QVERIFY(draws(view, "One iteration"));
        QTest::keyClick(&view, Qt::Key_Up);
        QVERIFY(hovered.last()[0].value<CodePlace>() != tile.place);
        QTest::keyClick(&view, Qt::Key_Escape);
        QCOMPARE(hovered.last()[0].value<CodePlace>(), CodePlace());

        const auto& stages = *view.findChild<QComboBox*>();
        QTest::keyClick(&view, Qt::Key_Right);
        QVERIFY(eventually([&] { return stages.currentIndex() == 1; }));
        view.setPlace({program.find("top"), 0});
        QVERIFY(draws(view, "top[") && stages.currentText() == "top");

        const LoadedTrial foreign{.record = {.id = 7}, .whyNotReplayed = "it is TVM's"};
        view.setTrial(&foreign);
        QVERIFY(view.placeholder().contains("it is TVM's") && view.drawing().shapes.empty());
    }

    void theReportIsSavedInTheBackground() {
        const QString file = m_fixture->pathOf("report.html");
        m_fixture->find<QAction>("saveReport").trigger();
        emit m_fixture->find<QFileDialog>("reportDialog").fileSelected(file);
        QVERIFY(!QFile::exists(file) && m_fixture->settle());
        const std::string page = readTextFile(file.toStdString(), 1 << 24);
        QVERIFY(page.find("<h1>matmul M=96 N=256 K=128</h1>") != std::string::npos);
        QVERIFY(page.find("The hot loop") != std::string::npos);
    }
};

HONE_GUI_TEST(SchedulePictureTest)

} // namespace hone::gui

#include "tst_schedule_picture.moc"
