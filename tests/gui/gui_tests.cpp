// Runs the tests of one file: gui_tests tst_NAME [options of Qt Test].
#include "tests/gui/support/test_registry.h"

#include <QApplication>
#include <QFileInfo>
#include <QTest>

#include <map>

namespace {

std::map<QString, QObject* (*)()>& testsByFile() {
    static std::map<QString, QObject* (*)()> tests;
    return tests;
}

} // namespace

bool hone::gui::registerTest(const char* file, QObject* (*make)()) {
    return testsByFile().emplace(QFileInfo(file).baseName(), make).second;
}

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    QApplication::setQuitOnLastWindowClosed(false);
    QStringList arguments = QApplication::arguments();
    const auto found = testsByFile().find(arguments.value(1));
    if (found == testsByFile().end()) {
        for (const auto& [name, make] : testsByFile())
            qCritical("usage: gui_tests %s", qPrintable(name));
        return 2;
    }
    arguments.removeAt(1);
    return QTest::qExec(std::unique_ptr<QObject>(found->second()).get(), arguments);
}
