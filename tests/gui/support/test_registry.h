#pragma once
/// All tests of the window are one program, since each link takes long. A file tests/gui/tst_X.cpp
/// ends with `HONE_GUI_TEST(Class)` and `#include "tst_X.moc"`, and runs as `gui_tests tst_X`.
#include <QObject>

namespace hone::gui {

bool registerTest(const char* file, QObject* (*make)());

} // namespace hone::gui

#define HONE_GUI_TEST(Class)                                                                       \
    [[maybe_unused]] const bool registered##Class =                                                \
        hone::gui::registerTest(__FILE__, []() -> QObject* { return new Class; });
