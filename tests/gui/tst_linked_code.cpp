/// The Code tab's formula, loop nest and assembly follow one another, in the real window.
#include "gui/panes/schedule_picture.h"
#include "gui/state/profiles.h"
#include "gui/widgets/code_editor.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QApplication>
#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QTextBlock>

namespace hone::gui {

class LinkedCodeTest : public QObject {
    Q_OBJECT

    Workbench& workbench() { return m_fixture->workbench(); }
    CodeEditor& editor(const QString& name) { return m_fixture->find<CodeEditor>(name); }
    QString lineOf(const QString& name, int row) {
        return editor(name).document()->findBlockByNumber(row).text().simplified();
    }
    QStringList litIn(const QString& name) {
        QStringList lines;
        for (const int row : editor(name).linkedRows())
            lines << lineOf(name, row);
        return lines;
    }
    bool isInView(const QString& name, const QString& words) {
        const int top = editor(name).verticalScrollBar()->value();
        for (int row = top; row < top + editor(name).verticalScrollBar()->pageStep(); ++row) {
            if (lineOf(name, row).contains(words))
                return true;
        }
        return false;
    }
    /// Where `words` begin in the viewport, once they are scrolled into view.
    QPoint pointOf(const QString& name, const QString& words) {
        QTextCursor cursor =
            editor(name).document()->find(words, 0, QTextDocument::FindCaseSensitively);
        cursor.setPosition(cursor.selectionStart() + 1);
        editor(name).revealLine(cursor.blockNumber() + 1, true);
        return editor(name).cursorRect(cursor).center();
    }
    void hoverOver(const QString& name, const QString& words) {
        const QPoint point = pointOf(name, words);
        QMouseEvent move(QEvent::MouseMove, point, point, Qt::NoButton, {}, {});
        QApplication::sendEvent(editor(name).viewport(), &move);
    }

    std::unique_ptr<WindowFixture> m_fixture;
    /// In the name of each multiplication of x86 and AArch64.
    const QRegularExpression m_multiplies{"^v?f?(madd|mul|mla)\\w*(ps|ss)? .*(mm|v)\\d"};

private slots:
    void initTestCase() {
        m_fixture = std::make_unique<WindowFixture>();
        QVERIFY(m_fixture->tune("matmul M=96 N=128 K=160", 2));
        workbench().showTab(Tab::Code);
        QVERIFY(eventually([&] { return editor("listing").blockCount() > 50; }));
    }
    void cleanupTestCase() { m_fixture.reset(); }

    void showsAllThreeWithTheSizesInForce() {
        for (const char* name : {"formula", "nest", "listing"})
            QVERIFY(editor(name).isVisible() && !editor(name).accessibleName().isEmpty());
        QVERIFY(editor("formula").toPlainText().contains("M = 96, N = 128, K = 160"));
        QVERIFY(isInView("formula", "out C"));
    }

    void hidesDirectives() {
        QVERIFY(!editor("listing").toPlainText().contains(".p2align"));
        m_fixture->find<QCheckBox>("hideDirectives").click();
        QVERIFY(editor("listing").toPlainText().contains(".p2align"));
        m_fixture->find<QCheckBox>("hideDirectives").click();
    }

    void hoveringAReadLightsItsLoadsInItsColour() {
        hoverOver("formula", "A[i, k]");
        QVERIFY(workbench().hoveredPlace() == (CodePlace{2, -1, 0}));
        QVERIFY(!litIn("listing").isEmpty() && !litIn("nest").filter("+=").isEmpty());
        QVERIFY(litIn("listing").filter(m_multiplies).isEmpty());
        const RowStyle declaration =
            editor("formula").styleOf(editor("formula").linkedRows().front());
        QCOMPARE(editor("listing").styleOf(editor("listing").linkedRows().front()).stripe,
                 declaration.stripe);
        QEvent leave(QEvent::Leave);
        QApplication::sendEvent(editor("formula").viewport(), &leave);
        QVERIFY(workbench().hoveredPlace() == CodePlace() && litIn("listing").isEmpty());
    }

    void followsTheWindowsHover() {
        workbench().setHoveredPlace({2, 0});
        QCOMPARE(litIn("nest").size(), 1);
        QVERIFY(litIn("formula").front().startsWith("out C"));
        workbench().setHoveredPlace({});
    }

    void theCursorLightsAndEnterReveals() {
        CodeEditor& nest = editor("nest");
        nest.setFocus();
        QTest::keyClick(&nest, Qt::Key_End, Qt::ControlModifier);
        const QStringList products = litIn("listing").filter(m_multiplies);
        QVERIFY(!products.isEmpty());
        editor("listing").verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
        const int bottom = editor("listing").verticalScrollBar()->value();
        QTest::keyClick(&nest, Qt::Key_Return);
        QVERIFY(editor("listing").verticalScrollBar()->value() < bottom);

        editor("formula").verticalScrollBar()->setValue(0);
        QTest::mouseClick(editor("listing").viewport(), Qt::LeftButton, {},
                          pointOf("listing", products.front().section(' ', 0, 0)));
        QVERIFY(litIn("nest").front().contains("+=") && isInView("formula", "out C"));
    }

    void goesToTheHotLoopAndShowsItsSamples() {
        CodeEditor& listing = editor("listing");
        const auto goes = [&] {
            listing.verticalScrollBar()->triggerAction(QScrollBar::SliderToMaximum);
            m_fixture->find<QPushButton>("hotLoop").click();
            return m_fixture->settle() &&
                   lineOf("listing", listing.verticalScrollBar()->value()).startsWith(".LBB");
        };
        QVERIFY(goes());
        QVERIFY(litIn("nest").front().contains("C.k:"));
        const int label = listing.verticalScrollBar()->value();
        QCOMPARE(editor("nest").styleOf(1).note, "");

        Profiles::of(workbench()).request(workbench().currentTrialId());
        QVERIFY(m_fixture->settle() && goes());
        QCOMPARE(listing.verticalScrollBar()->value(), label);
        double percent = 0;
        for (int row = label; !lineOf("listing", row).startsWith("ret"); ++row)
            percent += listing.styleOf(row).note.remove('%').toDouble();
        QVERIFY2(percent > 30 && percent < 110, qPrintable(QString::number(percent)));
        QVERIFY(editor("nest").styleOf(editor("nest").linkedRows().front()).note.endsWith('%'));
    }

    void revealsForOtherTabs() {
        workbench().showTab(Tab::Summary);
        workbench().revealInCode({2, -1, 2});
        QVERIFY(editor("listing").isVisible() && !litIn("listing").isEmpty());
        QVERIFY(litIn("nest").filter("C[i, j] +=").size() == 1);
    }

    void findGoesToTheFocusedListingOrElseTheFilter() {
        editor("listing").setFocus();
        QTest::keyClick(m_fixture->window().windowHandle(), Qt::Key_F, Qt::ControlModifier);
        auto* find = editor("listing").findChild<QLineEdit*>();
        QVERIFY(find->hasFocus());
        QTest::keyClick(m_fixture->window().windowHandle(), Qt::Key_Escape);
        QVERIFY(editor("listing").hasFocus() && !find->isVisible());
        m_fixture->find<QPushButton>("hotLoop").setFocus();
        QTest::keyClick(m_fixture->window().windowHandle(), Qt::Key_F, Qt::ControlModifier);
        QVERIFY(qobject_cast<QLineEdit*>(QApplication::focusWidget()) && !find->isVisible());
    }

    void aForkHasRoomInASmallWindow() {
        workbench().fork(workbench().currentTrialId());
        QVERIFY(eventually([&] { return editor("schedule").hasFocus(); }));
        pass(std::chrono::milliseconds(50));
        const CodeEditor& schedule = editor("schedule");
        QVERIFY(schedule.viewport()->width() / schedule.fontMetrics().horizontalAdvance('0') >= 48);
        QVERIFY(m_fixture->find<QComboBox>("C.register_tile").isVisible());
        QVERIFY(editor("nest").isVisible() && !editor("listing").isVisible());
        QTest::keyClick(m_fixture->window().windowHandle(), Qt::Key_H, Qt::ControlModifier);
        QVERIFY(editor("listing").isVisible());
        m_fixture->window().resize(1920, 1052);
        const auto& picture = m_fixture->find<SchedulePicture>("codePicture");
        QVERIFY(eventually([&] { return picture.isVisible(); }));
        QVERIFY(schedule.hasFocus());

        const auto draws = [&](const char* words) {
            return std::ranges::any_of(picture.drawing().shapes, [&](const picture::Shape& shape) {
                return (shape.text + shape.tip).find(words) != std::string::npos;
            });
        };
        editor("schedule")
            .replaceText("hone-schedule 1\nsplit C.i 32\nsplit C.j 16\n"
                         "reorder C.i:32 C.j:16 C.i:1");
        editor("schedule").setCursorLine(4);
        QVERIFY(eventually([&] { return draws("C.j:16"); }));
        editor("schedule").setCursorLine(2);
        QVERIFY(eventually([&] { return draws("C.i:32") && !draws("C.j:16"); }));

        editor("schedule").replaceText("hone-schedule 1\n");
        workbench().revealInCode({2});
        QVERIFY(eventually([&] { return editor("listing").blockCount() < 100; }));
        hoverOver("nest", "for C.k");
        QVERIFY(!litIn("listing").isEmpty());
        QCOMPARE(editor("nest").styleOf(1).note, "");
    }
};

HONE_GUI_TEST(LinkedCodeTest)

} // namespace hone::gui

#include "tst_linked_code.moc"
