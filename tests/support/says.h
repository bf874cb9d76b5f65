#pragma once
#include <QAnyStringView>
#include <QTest>

namespace hone::test {

/// Whether `part` stands in `text`; either may be Qt's or the standard library's.
[[nodiscard]] inline bool says(QAnyStringView text, QAnyStringView part) {
    return text.toString().contains(part.toString());
}

} // namespace hone::test

/// Shows the text if it fails.
#define VERIFY_SAYS(text, part)                                                                    \
    do {                                                                                           \
        const QString said = QAnyStringView(text).toString();                                      \
        QVERIFY2(hone::test::says(said, part), qPrintable(said));                                  \
    } while (false)
