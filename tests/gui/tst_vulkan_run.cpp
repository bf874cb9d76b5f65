/// A run on a Vulkan device, in the real window.
#include "engine/measure/machine.h"
#include "gui/figures/summary.h"
#include "gui/widgets/code_editor.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QAction>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTabBar>

namespace hone::gui {

class VulkanRunTest : public QObject {
    Q_OBJECT

    template <typename T>
    T& find(const QString& name = {}) {
        return m_fixture->find<T>(name);
    }
    Workbench& workbench() { return m_fixture->workbench(); }

    std::optional<WindowFixture> m_fixture;

private slots:
    void initTestCase() {
        m_fixture.emplace();
        m_fixture->fillForm("40", 5);
        find<QComboBox>("launchTarget").setCurrentIndex(2);
        QVERIFY(!find<QLineEdit>("threads").isEnabled());
        QVERIFY(find<QLineEdit>("commandLine").text().contains("--trials 5 --target vulkan:"));
        find<QPushButton>("launch").click();
        QVERIFY(m_fixture->settle());
        QCOMPARE(m_fixture->warning(), "");
        QVERIFY(workbench().run()->machine == localTarget({"vulkan"}));
    }
    void cleanupTestCase() { m_fixture.reset(); }

    void namesASoftwareDriverAndDrawsItsRoof() {
        const bool software = isSoftwareDriver(localTarget({"vulkan"}));
        const RunDetails& run = *workbench().run();
        QCOMPARE(find<QComboBox>("target").currentText().startsWith("Software driver"), software);
        QCOMPARE(find<QLabel>("trialInterval").text().contains("software driver"), software);
        QCOMPARE(resultOf(run, workbench().trials()).meaning.contains("software driver"), software);
        QCOMPARE(rooflineFigure(run, workbench().trials()).title, "Roofline");
    }

    void showsEveryFactOfTheMachine() {
        workbench().showTab(Tab::Summary);
        for (const Fact& fact : machineFactsOf(*workbench().run())) {
            const auto showsIt = [&](const QLabel* label) {
                return label->isVisible() && label->text() == fact.meaning;
            };
            QVERIFY2(eventually([&] {
                         return std::ranges::any_of(m_fixture->window().findChildren<QLabel*>(),
                                                    showsIt);
                     }),
                     qPrintable(fact.meaning));
        }
    }

    void showsAndComparesShaders() {
        workbench().showTab(Tab::Code);
        QVERIFY(eventually([&] { return find<QComboBox>("listingKind").findText("GLSL") >= 0; }));
        for (const auto& [title, word] : {std::pair("GLSL", "void main"), {"SPIR-V", "OpLoad"}}) {
            find<QComboBox>("listingKind").setCurrentText(title);
            QVERIFY(eventually(
                [&] { return find<CodeEditor>("listing").toPlainText().contains(word); }));
        }
        workbench().setBaseline(workbench().currentTrialId() == 1 ? 2 : 1);
        workbench().showTab(Tab::Compare);
        auto& views = find<QTabBar>("compareViews");
        QVERIFY(eventually([&] { return views.tabText(views.count() - 1) == "SPIR-V"; }));
    }

    void exportsWithTheVulkanRuntime() {
        find<QAction>("exportKernel").trigger();
        find<QLineEdit>("folder").setText(m_fixture->pathOf("kernel"));
        find<QPushButton>("confirmExport").click();
        QVERIFY(m_fixture->settle());
        QVERIFY(QFile::exists(m_fixture->pathOf("kernel/matmul.vulkan.h")));
    }

    void theCpuGetsItsOwnListingsBack() {
        QVERIFY(m_fixture->tune("matmul M=8 N=8 K=8", 2));
        workbench().showTab(Tab::Code);
        QVERIFY(
            eventually([&] { return find<QComboBox>("listingKind").findText("Assembly") >= 0; }));
    }
};

HONE_GUI_TEST(VulkanRunTest)

} // namespace hone::gui

#include "tst_vulkan_run.moc"
