/// Tool tips, the manual and completion, in the real window.
#include "gui/plots/plot.h"
#include "gui/tables/trial_table_model.h"
#include "gui/theme.h"
#include "gui/widgets/code_editor.h"
#include "gui/widgets/context_help.h"
#include "gui/widgets/manual_view.h"
#include "tests/gui/support/test_registry.h"
#include "tests/gui/support/window_fixture.h"
#include "tests/support/space_cases.h"

#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QHelpEvent>
#include <QLineEdit>
#include <QScrollBar>
#include <QTabWidget>
#include <QTableView>
#include <QTextBlock>
#include <QTextDocumentFragment>
#include <QToolTip>
#include <QTreeWidget>

namespace hone::gui {

class HelpTest : public QObject {
    Q_OBJECT

    template <typename T>
    T& find(const QString& name = {}) {
        return m_fixture->find<T>(name);
    }

    static QString plainOf(const QString& tip) {
        return QTextDocumentFragment::fromHtml(tip).toPlainText();
    }

    static QString tipAt(QWidget* widget, QPoint point) {
        QToolTip::showText({}, "none", widget);
        QHelpEvent event(QEvent::ToolTip, point, widget->mapToGlobal(point));
        QApplication::sendEvent(widget, &event);
        return plainOf(QToolTip::text());
    }

    static QString tipAt(const QAbstractItemView& view, const QModelIndex& cell) {
        return tipAt(view.viewport(), view.visualRect(cell).center());
    }

    /// Presses F1, and gives the manual's window.
    static QWidget* helpFrom(QWidget& widget) {
        widget.activateWindow();
        widget.setFocus();
        if (!eventually([&] { return widget.hasFocus(); }))
            return nullptr;
        QTest::keyClick(&widget, Qt::Key_F1);
        for (QWidget* window : QApplication::topLevelWidgets()) {
            if (window->objectName() == "helpWindow" && window->isVisible())
                return window;
        }
        return nullptr;
    }

    static Topic topicFrom(QWidget& widget) {
        const QWidget* help = helpFrom(widget);
        return help ? help->findChild<ManualView*>()->topic() : Topic();
    }

    static void type(QWidget& editor, const QString& text) {
        QTest::keyClicks(&editor, text);
        QCoreApplication::processEvents();
    }

    static QStringList offeredIn(const QWidget& editor) {
        const auto* list = editor.findChild<QTreeView*>("suggestions");
        QStringList names;
        for (int row = 0; list->isVisible() && row < list->model()->rowCount(); ++row)
            names << list->model()->index(row, 0).data().toString();
        return names;
    }

    static void putCursorAt(CodeEditor& editor, const QString& text) {
        editor.setTextCursor(editor.document()->find(text));
    }

    CodeEditor& fork() {
        m_fixture->window().activateWindow();
        m_fixture->workbench().fork(m_fixture->workbench().currentTrialId());
        auto& editor = find<CodeEditor>("schedule");
        (void)eventually([&] { return !editor.isReadOnly() && editor.isVisible(); });
        return editor;
    }

    std::unique_ptr<WindowFixture> m_fixture;

private slots:
    void initTestCase() {
        m_fixture = std::make_unique<WindowFixture>();
        QVERIFY(m_fixture->tune("matmul M=48 N=48 K=48", 16));
    }

    void everyLinkAndPictureOfTheManualResolves() {
        const QDir checkout(HONE_FIXTURES "/../..");
        QCOMPARE(std::ssize(manualPages()), QDir(checkout.filePath("docs"), "*.md").count() + 3);
        ManualView view;
        std::vector<std::pair<QString, Topic>> links;
        for (const ManualPage& page : manualPages()) {
            for (const ManualPage::Section& section : page.sections) {
                QVERIFY2(view.open({page.path, section.anchor}), qPrintable(section.title));
                QVERIFY2(view.document()->find(section.title).block().isValid(),
                         qPrintable(section.title));
            }
            QTextDocument written;
            written.setMarkdown(page.markdown, {QTextDocument::MarkdownDialectGitHub,
                                                QTextDocument::MarkdownNoHTML});
            for (const QTextFormat& format : written.allFormats()) {
                const QString picture = format.stringProperty(QTextFormat::ImageName);
                if (!picture.isEmpty())
                    QVERIFY(!view.loadResource(0, picture).value<QImage>().isNull());
                else if (const QString link = format.stringProperty(QTextFormat::AnchorHref);
                         !link.isEmpty())
                    links.emplace_back(page.path + ": " + link, Topic::of(link, page.path));
            }
        }
        QVERIFY(links.size() > 100);
        std::ranges::sort(links, {}, [](const auto& link) { return link.second.page; });
        for (const auto& [name, topic] : links) {
            QVERIFY2(topic.page.endsWith(".md") ? view.open(topic) : checkout.exists(topic.page),
                     qPrintable(name));
        }
    }

    void everyTopicResolves() {
        std::set<QString> topics;
        const auto add = [&](const std::string& topic) { topics.insert(topic.c_str()); };
        for (const TransformUsage& usage : transformUsages())
            add(topicOfTransform(usage.name));
        const Suggestions words = languageWords();
        for (const Suggestions::Item& word : words.items())
            add(word.remark.topic);
        for (const KnobGuide& guide :
             {KnobGuide(genericTarget(InstructionSet::Avx2)), KnobGuide(test::nvidiaGpu()),
              KnobGuide(TargetRecord{.key = "tvm:llvm"})}) {
            for (const KnobKind* kind : guide.kinds())
                add(guide.topicOf(kind->pattern));
            add(guide.topicOf("unknown"));
            add(guide.topicOf("step.1"));
        }
        find<QAction>("exportKernel").trigger();
        for (const QWidget* widget : m_fixture->window().findChildren<QWidget*>())
            topics.insert(topicAt(widget));
        qobject_cast<QDialog*>(QApplication::activeModalWidget())->reject();
        QVERIFY2(!topics.contains(""), "a tab or pane has no topic");
        QVERIFY(topics.contains("export.md") && topics.contains("workers.md"));
        ManualView view;
        QStringList missing;
        for (const QString& topic : topics) {
            if (!view.open(Topic::of(topic)))
                missing << topic;
        }
        QCOMPARE(missing.join(' '), "");
    }

    void tablesExplainKnobsAndDecisions() {
        Workbench& workbench = m_fixture->workbench();
        auto& decisions = find<QTreeWidget>("decisions");
        const QTreeWidgetItem* tile =
            decisions.findItems("C.register_tile", Qt::MatchExactly).at(0);
        const QString tip = tipAt(decisions, decisions.indexFromItem(tile, 1));
        QVERIFY2(tip.contains("Keeps " + tile->text(1).section('x', 0, 0) + " row"),
                 qPrintable(tip));
        QVERIFY(tip.contains("A larger tile reuses"));

        const TrialTableModel trials(workbench);
        const int column =
            TrialTableModel::FirstKnob + workbench.trials().knobNamed("C.register_tile");
        QVERIFY(trials.headerData(column, Qt::Horizontal, Qt::ToolTipRole)
                    .toString()
                    .contains("A larger tile"));
        QVERIFY(
            trials.index(0, column).data(Qt::ToolTipRole).toString().contains("of C in registers"));

        workbench.setBaseline(workbench.trials()[workbench.trials().bestRow() == 0 ? 1 : 0].id);
        workbench.showTab(Tab::Compare);
        const auto& differences = find<QTableView>("differences");
        QVERIFY(eventually([&] { return differences.model()->rowCount() > 0; }));
        for (const int side : {1, 2}) {
            const QModelIndex cell = differences.model()->index(0, side);
            const QString said = tipAt(differences, cell);
            QVERIFY2(said.contains(" = " + cell.data().toString()) || said.contains("never met"),
                     qPrintable(said));
        }
    }

    void plotsExplainTheirLabels() {
        m_fixture->workbench().showTab(Tab::Knobs);
        Plot* history = nullptr;
        for (Plot* plot : m_fixture->window().findChildren<Plot*>())
            history = plot->accessibleName() == "Knob history" ? plot : history;
        QVERIFY(history && eventually([&] { return !history->figure().right.places.empty(); }));
        const Figure& figure = history->figure();
        const int y = history->pixelOf({0, figure.right.places.front()}).y();
        const QString tip = tipAt(history, {history->width() - 20, y});
        QVERIFY2(
            tip.contains(figure.y.categories.front() + " = " + figure.right.categories.front()),
            qPrintable(tip));
    }

    void theWaterfallExplainsItsRows() {
        auto& plot = find<Plot>("waterfall");
        plot.setFigure({.y = {.format = PlotAxis::Format::Categories,
                              .categories = {"Trial #1", "C.register_tile: 1x16 → 6x16"}}});
        QVERIFY(tipAt(&plot, plot.pixelOf({0, 1})).contains("of C in registers"));
    }

    void usersTextStaysText() {
        const QString tip = toolTipOf(remarkOnSchedule({}, "# knob <img>%2 = <b>&amp;%1"));
        QVERIFY2(plainOf(tip).contains("Sets <img>%2 to <b>&amp;%1."), qPrintable(tip));
    }

    void theScheduleEditorExplainsAndCompletes() {
        CodeEditor& editor = fork();
        auto& tiles = find<QComboBox>("C.register_tile");
        QVERIFY(tipAt(&tiles, {5, 5}).contains("C.register_tile = " + tiles.currentText()));
        QCOMPARE(topicFrom(tiles), Topic::of("schedules.md#knobs/STAGE.register_tile"));
        putCursorAt(editor, "# knob C.register_tile");
        QVERIFY(
            tipAt(editor.viewport(), editor.cursorRect().center()).contains("of C in registers"));
        putCursorAt(editor, "vectorize");
        QVERIFY(tipAt(editor.viewport(), editor.cursorRect().center()).contains("Turns C."));
        QCOMPARE(topicFrom(editor), Topic::of("schedules.md#transforms/vectorize"));

        const QString original = editor.toPlainText();
        editor.setPlainText("hone-schedule 1\nsplit C.k 8\n\nsplit C.k 2");
        editor.setCursorLine(3);
        type(editor, "u");
        QCOMPARE(offeredIn(editor), QStringList());
        type(editor, "n");
        QCOMPARE(offeredIn(editor), QStringList{"unroll LOOP"});
        QTest::keyClick(&editor, Qt::Key_Tab);
        QTest::keyClick(&editor, Qt::Key_Space, Qt::ControlModifier);
        QCOMPARE(offeredIn(editor), (QStringList{"C.i:1", "C.j:1", "C.k:8", "C.k:1"}));
        type(editor, "k");
        QTest::keyClick(&editor, Qt::Key_Down);
        QTest::keyClick(&editor, Qt::Key_Return);
        QCOMPARE(editor.textCursor().block().text(), "unroll C.k:1");
        QCOMPARE(editor.blockCount(), 4);
        editor.setPlainText(original);
    }

    void theWorkloadEditorCompletesWithoutGettingInTheWay() {
        find<QAction>("newRun").trigger();
        auto& editor = find<CodeEditor>("workloadText");
        editor.activateWindow();
        QVERIFY(eventually([&] { return editor.isActiveWindow(); }));
        editor.setPlainText("param depth = 4\nin data: f32[depth\nout Y[] = ");
        editor.moveCursor(QTextCursor::End);
        type(editor, "da");
        QCOMPARE(offeredIn(editor), QStringList{"data: f32[depth"});
        QTest::keyClick(&editor, Qt::Key_Escape);
        QCOMPARE(offeredIn(editor), QStringList());
        QVERIFY(editor.isVisible());
        type(editor, "t");
        QTest::keyClick(&editor, Qt::Key_Tab);
        type(editor, "0] * de");
        QCOMPARE(offeredIn(editor), QStringList{"depth"});
        QTest::keyClick(&editor, Qt::Key_Return);
        QVERIFY(editor.toPlainText().endsWith("out Y[] = data[0] * de\n"));
        QVERIFY(offeredIn(editor).isEmpty());

        // The dialog is modal, and F1 works all the same.
        putCursorAt(editor, "param");
        QCOMPARE(topicFrom(editor), Topic::of("language.md#statements/param"));
        putCursorAt(editor, "depth");
        QCOMPARE(topicFrom(editor), Topic::of("language.md"));
        editor.window()->close();
    }

    void theManualFollowsLinksSearchesAndGoesBack() {
        m_fixture->workbench().showTab(Tab::Knobs);
        QTabBar* tabs = nullptr;
        for (QTabBar* bar : m_fixture->window().findChildren<QTabBar*>())
            tabs = bar->accessibleName() == "Views of the run" ? bar : tabs;
        QWidget* help = helpFrom(*tabs);
        QVERIFY(help);
        auto& view = *help->findChild<ManualView*>();
        const auto* contents = help->findChild<QTreeWidget*>();
        const auto topText = [&] { return view.cursorForPosition({30, 36}).block().text(); };
        const QString heading = contents->currentItem()->text(0);
        QVERIFY2(heading.contains("See what the search decided"), qPrintable(heading));
        QCOMPARE(topText(), heading);

        emit view.anchorClicked(QUrl("measuring.md#timing"));
        QCOMPARE(topText(), "Timing");
        theme().setDark(!theme().isDark());
        QCOMPARE(topText(), "Timing");
        help->findChild<QAction*>("helpBack")->trigger();
        QCOMPARE(topText(), heading);
        help->findChild<QAction*>("helpForward")->trigger();
        QCOMPARE(view.topic().anchor, "timing");

        auto* search = help->findChild<QLineEdit*>();
        QTest::keyClicks(search, "WINOGRAD guard denominator");
        QVERIFY(contents->isHidden());
        search->setText("WINOGRAD guard cell");
        QTest::keyClick(search, Qt::Key_Return);
        QCOMPARE(view.topic(), Topic::of("schedules.md#accuracy"));
        QVERIFY(view.extraSelections().size() > 3);

        const QPointer<QWidget> stillThere = help;
        m_fixture.reset();
        QVERIFY(!stillThere);
    }
};

HONE_GUI_TEST(HelpTest)

} // namespace hone::gui

#include "tst_help.moc"
