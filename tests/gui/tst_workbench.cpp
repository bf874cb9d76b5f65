#include "engine/support/command.h"
#include "engine/support/text_file.h"
#include "gui/main_window.h"
#include "gui/panes/banner.h"
#include "gui/panes/export_dialog.h"
#include "gui/panes/trial_table.h"

#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QTest>
#include <QTreeWidget>

using namespace hone;
using namespace hone::gui;

#define AWAIT(condition) QTRY_VERIFY_WITH_TIMEOUT(condition, 120'000)

namespace {

template <typename Widget>
Widget* part(const QWidget& parent, const QString& name = {}) {
    auto* widget = parent.findChild<Widget*>(name);
    if (!widget)
        qFatal("no %s '%s'", Widget::staticMetaObject.className(), qPrintable(name));
    return widget;
}

void type(const QWidget& parent, const QString& field, const QString& text) {
    part<QLineEdit>(parent, field)->selectAll();
    QTest::keyClicks(part<QLineEdit>(parent, field), text);
}

void press(const QWidget& parent, const QString& button) {
    QTest::mouseClick(part<QPushButton>(parent, button), Qt::LeftButton);
}

bool isSettled(MainWindow& window) {
    return window.tuner().phase() == Tuner::Phase::Idle && !window.library().isLoading();
}

} // namespace

class WorkbenchTest : public QObject {
    Q_OBJECT

    std::string pathOf(const char* name) const { return m_folder->filePath(name).toStdString(); }

    std::unique_ptr<MainWindow> openWindow() const {
        auto window = std::make_unique<MainWindow>(
            pathOf("hone.db"), WorkerOptions{.command = {HONE_EXECUTABLE, "worker"}});
        window->show();
        return window;
    }

    std::optional<QTemporaryDir> m_folder;

private slots:
    void init() { m_folder.emplace(); }

    void tunesExportsAndRemembers() {
        auto window = openWindow();
        QVERIFY(!part<QPushButton>(*window, "Export")->isEnabled());
        type(*window, "M", "48");
        type(*window, "N", "50");
        type(*window, "K", "31");
        part<QSpinBox>(*window, "seconds")->setValue(0);
        part<QSpinBox>(*window, "trials")->setValue(6);
        press(*window, "Start");
        QVERIFY(part<QPushButton>(*window, "Stop")->isEnabled());
        AWAIT(isSettled(*window));
        QCOMPARE(part<Banner>(*window)->message(), "");
        QVERIFY(part<QLabel>(*window, "certainty")->text().endsWith("), re-timed"));

        auto* table = part<TrialTable>(*window);
        QCOMPARE(table->model()->rowCount(), 6);
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(2, 1)).center());
        QCOMPARE(window->library().selectedTrial(), 3);
        const std::vector<DecisionRecord> decisions = window->library().inspectedTrial()->trace;
        QCOMPARE(part<QTreeWidget>(*window)->topLevelItemCount(), countOf(decisions));
        QCOMPARE(part<QTreeWidget>(*window)->topLevelItem(0)->text(1).toStdString(),
                 decisions.at(0).decision);
        AWAIT(part<QPlainTextEdit>(*window)->toPlainText().startsWith("hone-schedule 1"));

        press(*window, "Export");
        auto* dialog = part<ExportDialog>(*window);
        QPushButton* confirm = part<QDialogButtonBox>(*dialog)->button(QDialogButtonBox::Ok);
        type(*dialog, "name", "mm");
        type(*dialog, "folder", m_folder->filePath("out"));
        type(*dialog, "check-elements", "many");
        QTest::mouseClick(confirm, Qt::LeftButton);
        AWAIT(part<Banner>(*dialog)->message().contains("has type int"));
        type(*dialog, "check-elements", "100");
        QTest::mouseClick(confirm, Qt::LeftButton);
        AWAIT(!window->findChild<ExportDialog*>());
        QVERIFY(part<Banner>(*window)->message().startsWith("Exported trial"));
        runCommand({"cc", pathOf("out/mm_check.c"), pathOf("out/libmm.a"), "-pthread", "-o",
                    pathOf("check")});
        QVERIFY(runCommand({pathOf("check")}).find("100 of 2400") != std::string::npos);

        window.reset();
        window = openWindow();
        AWAIT(isSettled(*window));
        QCOMPARE(window->library().runs().index(0).data(), "matmul M=48 N=50 K=31");
        QCOMPARE(window->library().trials().rowCount(), 6);
        QVERIFY(part<QPushButton>(*window, "Export")->isEnabled());
    }

    void endingARunKeepsItsTrials_data() {
        QTest::addColumn<bool>("byClosing");
        QTest::newRow("Stop") << false;
        QTest::newRow("closing the window") << true;
    }

    void endingARunKeepsItsTrials() {
        QFETCH(bool, byClosing);
        const auto window = openWindow();
        part<QSpinBox>(*window, "seconds")->setValue(500);
        window->tune("matmul", {{"M", "200"}});
        AWAIT(window->library().trials().rowCount() > 0);
        const int seen = window->library().trials().rowCount();
        if (byClosing)
            window->close();
        else
            press(*window, "Stop");
        AWAIT(isSettled(*window));
        QCOMPARE(window->isVisible(), !byClosing);
        const RunSummary stored = openDatabase(pathOf("hone.db"))->runs().at(0);
        QCOMPARE(stored.run.state, RunState::Stopped);
        QVERIFY(stored.trials >= seen);
    }

    void badSizesShowInTheForm_data() {
        QTest::addColumn<QString>("size");
        for (const char* size : {"0", "-4", "<b>x", "99999999999999999999", "2000000000"})
            QTest::newRow(size) << size;
    }

    void badSizesShowInTheForm() {
        QFETCH(QString, size);
        const auto window = openWindow();
        type(*window, "M", size);
        QVERIFY(part<QLabel>(*window, "fault")->isVisible());
        QCOMPARE(part<QLabel>(*window, "fault")->textFormat(), Qt::PlainText);
        QVERIFY(!part<QPushButton>(*window, "Start")->isEnabled());
        type(*window, "M", "8");
        QVERIFY(!part<QLabel>(*window, "fault")->isVisible());
        QVERIFY(part<QPushButton>(*window, "Start")->isEnabled());
    }

    void opensWorkloadFiles() {
        const auto window = openWindow();
        writeFile(pathOf("good.hone"),
                  "\xEF\xBB\xBFparam rows = 7\r\nin X: f32[rows]\r\nout Y[i: rows] = X[i]\r\n");
        window->openFile(m_folder->filePath("good.hone"));
        QCOMPARE(part<QLineEdit>(*window, "rows")->text(), "7");
        writeFile(pathOf("bad.hone"), "in X: f32[4]\nout Y[i: 4] = Z[i]\n");
        window->openFile(m_folder->filePath("bad.hone"));
        QVERIFY(part<QLabel>(*window, "fault")->text().startsWith("Line 2, column 15"));
    }

    void aFileThatIsNoDatabaseChangesNothing() {
        const auto window = openWindow();
        writeFile(pathOf("notes.db"), "<h1>not a database</h1>");
        window->openFile(m_folder->filePath("notes.db"));
        AWAIT(part<Banner>(*window)->message().contains("notes.db"));
        QCOMPARE(window->library().path().string(), pathOf("hone.db"));
        QCOMPARE(readTextFile(pathOf("notes.db")), "<h1>not a database</h1>");
        QVERIFY(!std::filesystem::exists(pathOf("hone.db")));
    }
};

QTEST_MAIN(WorkbenchTest)
#include "tst_workbench.moc"
