#include "engine/export/runtime.h"
#include "engine/support/command.h"
#include "tests/support/errors.h"

#include <QTest>

#include <unordered_set>

using namespace hone;
using test::messageFrom;

namespace {

RuntimeRegistry boardRegistry() {
    RuntimeRegistry registry;
    registry.add("host");
    registry.add("board");
    registry.addOption("board", {.name = "heap", .type = OptionType::Bool, .defaultValue = false});
    registry.addOption("board",
                       {.name = "stack", .type = OptionType::Integer, .defaultValue = Int{64}});
    registry.addOption("board", {.name = "section", .type = OptionType::String});
    return registry;
}

} // namespace

class RuntimeTest : public QObject {
    Q_OBJECT
private slots:
    void listsRuntimesAndOptions() {
        const RuntimeRegistry registry = boardRegistry();
        QCOMPARE(registry.kinds().size(), 2U);
        QCOMPARE(registry.kinds()[1].name, "board");
        QCOMPARE(nameOf(registry.kind("board").options[1].type), "int");
        QCOMPARE(builtinRuntimes().kinds().front().name, "cpp");
    }

    void fillsInDefaults() {
        const Runtime runtime = boardRegistry().create("board", {{"heap", true}});
        QVERIFY(runtime.option("heap") == OptionValue(true));
        QVERIFY(runtime.option("stack") == OptionValue(Int{64}));
        QVERIFY(!runtime.option("section"));
    }

    void readsTextAsTheOptionsType() {
        const RuntimeRegistry registry = boardRegistry();
        QVERIFY(
            registry.parse("board", {"heap=true", "stack=-8", "section=12=a"}) ==
            registry.create("board", {{"heap", true}, {"stack", Int{-8}}, {"section", "12=a"}}));
    }

    void comparesAndHashesByValue() {
        const RuntimeRegistry registry = boardRegistry();
        const std::unordered_set<Runtime> distinct{
            registry.create("board"), registry.create("board", {{"stack", Int{64}}}),
            registry.create("board", {{"stack", Int{65}}}), registry.create("host")};
        QCOMPARE(distinct.size(), 3U);
        QVERIFY(registry.create("board").hash() != registry.parse("board", {"heap=true"}).hash());
    }

    void refusesBadDeclarations() {
        RuntimeRegistry registry = boardRegistry();
        QVERIFY(messageFrom([&] { registry.add("host"); }).contains("already registered"));
        QVERIFY(messageFrom([&] {
                    registry.addOption("board", {.name = "heap"});
                }).contains("already has an option 'heap'"));
        QVERIFY(messageFrom([&] {
                    registry.addOption("host", {.name = "x", .defaultValue = Int{1}});
                }).contains("has type bool"));
    }

    void refusesBadRequests_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("assignment");
        QTest::addColumn<QString>("message");
        QTest::newRow("runtime") << "crt" << "heap=true" << "host, board";
        QTest::newRow("option") << "board" << "hep=true" << "heap, stack, section";
        QTest::newRow("no value") << "board" << "heap" << "KEY=VALUE";
        QTest::newRow("no bool") << "board" << "heap=1" << "true, false";
        QTest::newRow("no integer") << "board" << "stack=8k" << "has type int";
        QTest::newRow("overflow") << "board" << "stack=99999999999999999999" << "has type int";
    }

    void refusesBadRequests() {
        QFETCH(QString, name);
        QFETCH(QString, assignment);
        QFETCH(QString, message);
        const QString said = messageFrom(
            [&] { (void)boardRegistry().parse(name.toStdString(), {assignment.toStdString()}); });
        QVERIFY2(said.contains(message), qPrintable(said));
    }

    void splitsCommandsWithoutExpanding() {
        const std::vector<std::string> words{"my cc", "-DA=\"b\"", "", "$HOME;*", "x y", "a\\b"};
        QCOMPARE(splitCommand(" 'my cc'  \"-DA=\\\"b\\\"\" '' $HOME;* x\\ y \"a\\b\" "), words);
        QVERIFY(messageFrom([] { (void)splitCommand("cc 'open"); }).contains("not closed"));
        QVERIFY(messageFrom([] { (void)splitCommand("  "); }).contains("empty"));
    }
};

QTEST_GUILESS_MAIN(RuntimeTest)
#include "tst_runtime.moc"
