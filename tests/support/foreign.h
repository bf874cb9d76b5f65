#pragma once
/// What Hone meets on other people's machines, and in their files.
#include "db/log.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLocale>
#include <QProcess>
#include <QTemporaryDir>

#include <clocale>

namespace hone::test {

/// Has letters that mean something to a shell, a URI or a format, and some that are not ASCII.
inline const QString oddName = "a b 'c' \"d\" $e %s %20?#{} \u00e9\u65e5\u672c";

/// German, for this process and its children, as Qt would set it from the environment.
class CommaLocale {
public:
    CommaLocale() {
        QProcess::execute("localedef",
                          {"-i", "de_DE", "-f", "UTF-8", m_folder.filePath("de_DE.UTF-8")});
        qputenv("LOCPATH", m_folder.path().toUtf8());
        qputenv("LC_ALL", "de_DE.UTF-8");
        std::setlocale(LC_ALL, "");
        QLocale::setDefault(QLocale::German);
    }
    CommaLocale(const CommaLocale&) = delete;
    CommaLocale& operator=(const CommaLocale&) = delete;
    ~CommaLocale() {
        qunsetenv("LOCPATH");
        qputenv("LC_ALL", "C.UTF-8");
        std::setlocale(LC_ALL, "");
        QLocale::setDefault(QLocale::c());
    }

    [[nodiscard]] static bool isInForce() { return std::to_string(0.5).starts_with("0,5"); }

private:
    QTemporaryDir m_folder;
};

/// Writes a log of the trials of `database` as those of a search that was stopped with one trial
/// to go, and that names `command` wherever a stranger might hope to have it run.
inline void writeLogThatNames(const QString& command, Database& database,
                              const std::filesystem::path& log) {
    const std::vector<RecordId> trials = trialIdsOf(database, database.runs());
    QJsonObject options{
        {"version", 1}, {"kind", "tune"}, {"trials", static_cast<int>(trials.size()) + 1}};
    for (const char* key :
         {"on_batch", "on-batch", "--on-batch", "worker", "--worker", "cc", "command"})
        options[key] = command;
    options["workers"] = QJsonArray{command};
    std::vector<LogRecord> records;
    for (const RecordId trial : trials) {
        LogRecord& record = records.emplace_back(logRecordOf(database, trial));
        record.run.optionsJson =
            QJsonDocument(options).toJson(QJsonDocument::Compact).toStdString();
        record.run.state = RunState::Stopped;
        record.run.annotation.name = record.trial.note = "'\"; $(" + command.toStdString() + ")";
    }
    LogWriter(log).append(records);
}

} // namespace hone::test
