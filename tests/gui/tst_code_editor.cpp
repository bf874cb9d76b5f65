#include "engine/support/error.h"
#include "gui/widgets/code_editor.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"

#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QScrollBar>

namespace hone::gui {

class CodeEditorTest : public QObject {
    Q_OBJECT
private slots:
    void coloursByLanguage() {
        using Kind = SyntaxSpan::Kind;
        QCOMPARE(spansOf(Syntax::Workload, "in x2: f32[8] # in"),
                 (QList<SyntaxSpan>{{0, 2, Kind::Keyword},
                                    {7, 3, Kind::Type},
                                    {11, 1, Kind::Number},
                                    {14, 4, Kind::Comment}}));
        QCOMPARE(
            spansOf(Syntax::Schedule, "split C.k 8"),
            (QList<SyntaxSpan>{{0, 5, Kind::Keyword}, {6, 1, Kind::Name}, {10, 1, Kind::Number}}));
        QVERIFY(spansOf(Syntax::Plain, "split 8").isEmpty());
    }

    void aLongListingArrivesWhole() {
        QString text;
        for (int line = 1; line <= 7000; ++line)
            text += QString(line % 2 == 0 ? "\n" : "\tnop\n");
        CodeEditor editor(Syntax::Assembly, "Listing");
        editor.show();
        editor.showListing(text, 5000);
        QVERIFY(editor.blockCount() < 7000);
        QVERIFY(eventually([&] { return editor.blockCount() == 7000; }));
        QCOMPARE(editor.toPlainText() + '\n', text);
        QCOMPARE(editor.verticalScrollBar()->value(), 4999);
    }

    void findsTextAndKeepsItsKeysFromTheDialog() {
        QDialog dialog;
        CodeEditor editor(Syntax::Workload, "Workload", &dialog);
        editor.setPlainText("𝛼 one\ntwo One\nthree one");
        dialog.show();
        QVERIFY(QTest::qWaitForWindowActive(&dialog));
        QTest::keyClick(&editor, Qt::Key_F, Qt::ControlModifier);
        auto* text = editor.findChild<QLineEdit*>("findText");
        const auto* count = editor.findChild<QLabel*>("findCount");
        QVERIFY(text->hasFocus());
        QTest::keyClicks(text, "one");
        QCOMPARE(count->text(), "1 of 3");
        QTest::keyClick(text, Qt::Key_Return);
        QCOMPARE(editor.textCursor().selectedText(), "One");
        QTest::keyClick(text, Qt::Key_F3, Qt::ShiftModifier);
        QTest::keyClick(text, Qt::Key_Return, Qt::ShiftModifier);
        QCOMPARE(count->text(), "3 of 3");
        editor.insertPlainText("none, one");
        QVERIFY(eventually([&] { return count->text() == "4 found"; }));
        QTest::keyClicks(text, "s");
        QCOMPARE(count->text(), "No matches");
        QTest::keyClick(text, Qt::Key_Escape);
        QVERIFY(dialog.isVisible() && !text->isVisible() && editor.hasFocus());
    }

    void underlinesByCharacters() {
        CodeEditor editor(Syntax::Workload, "Workload");
        editor.setPlainText("first\n𝛼 wrong word");
        editor.showError(Error({.line = 2, .column = 3}, "<b>no</b>", "a hint"));
        QCOMPARE(editor.extraSelections().front().cursor.selectedText(), "wrong");
        QCOMPARE(editor.errorText(), "Line 2: <b>no</b>\nA hint");
        editor.clearError();
        QCOMPARE(editor.errorLine(), 0);
    }
};

HONE_GUI_TEST(CodeEditorTest)

} // namespace hone::gui

#include "tst_code_editor.moc"
