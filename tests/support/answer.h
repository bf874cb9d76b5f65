#pragma once
#include <QJsonObject>
#include <QProcess>

namespace hone::test {

/// Long enough for any command of a test, on a loaded machine.
inline constexpr int patienceMs = 240'000;

/// How a program ended, and what it printed.
struct Answer {
    int status = -1; ///< Stays so if a signal ended it, or nothing did.
    QString output;
    QString errors;
    QString command;

    [[nodiscard]] QJsonObject json() const;
    /// Fails the test unless this is its status.
    [[nodiscard]] Answer expecting(int wanted) const;
};

[[nodiscard]] Answer answerOf(QProcess& started);

/// Runs the real `hone` in `folder`, or in the current one.
[[nodiscard]] Answer askHone(const QStringList& words, const QString& folder = {});

} // namespace hone::test
