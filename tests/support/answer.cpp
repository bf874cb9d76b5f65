#include "tests/support/answer.h"

#include <QJsonDocument>
#include <QTest>

namespace hone::test {

QJsonObject Answer::json() const {
    return QJsonDocument::fromJson(output.toUtf8()).object();
}

Answer Answer::expecting(int wanted) const {
    if (status != wanted)
        QTest::qFail(
            qPrintable(QString("status %1 of %2: ").arg(status).arg(command) + output + errors),
            __FILE__, __LINE__);
    return *this;
}

Answer answerOf(QProcess& started) {
    const bool exited =
        started.waitForFinished(patienceMs) && started.exitStatus() == QProcess::NormalExit;
    Answer answer{exited ? started.exitCode() : -1, started.readAllStandardOutput()};
    answer.command = started.program() + ' ' + started.arguments().join(' ');
    if (started.processChannelMode() == QProcess::SeparateChannels)
        answer.errors = started.readAllStandardError();
    if (!exited)
        answer.errors += started.errorString();
    return answer;
}

Answer askHone(const QStringList& words, const QString& folder) {
    QProcess process;
    process.setWorkingDirectory(folder);
    process.start(HONE_EXECUTABLE, words);
    return answerOf(process);
}

} // namespace hone::test
