#pragma once
#include "db/database.h"

#include <QProcess>
#include <QTemporaryDir>

#include <set>

namespace hone::test {

/// A program at work in a Sandbox. It is killed when this goes.
class Started {
public:
    Started(const QString& root, const QStringList& words);
    ~Started();

    [[nodiscard]] pid_t id() const { return static_cast<pid_t>(m_process.processId()); }
    /// Lets that much time pass, unless it ends. Returns whether it still runs.
    bool lasts(int milliseconds);
    /// Waits until `condition` holds or it has ended. False if neither comes about.
    [[nodiscard]] bool reaches(const std::function<bool()>& condition);
    /// Waits for its end. Returns its exit status, or -1 if a signal ended it.
    int finish();

    /// Standard output and error so far.
    [[nodiscard]] const QByteArray& output();
    /// The trials that `hone tune --verbose` has told of.
    [[nodiscard]] std::set<RecordId> reported();

private:
    QProcess m_process;
    QByteArray m_output;
};

/// A working folder with a store in it, and a home and a temporary folder for the programs there.
class Sandbox {
public:
    /// `store` names a file or a folder. It begins with this machine's targets and made-up roofs.
    explicit Sandbox(QString store);

    [[nodiscard]] std::filesystem::path path(const QString& name) const;
    [[nodiscard]] std::unique_ptr<Database> read() const;
    [[nodiscard]] std::set<RecordId> trials() const;

    /// Starts `program`, which is a command's first words, with `line` and then `--db`.
    [[nodiscard]] Started start(const QString& line,
                                const QStringList& program = {HONE_EXECUTABLE}) const;
    /// All that run in the working folder, whoever their parent is by now.
    [[nodiscard]] std::vector<pid_t> processes() const;

    /// What is amiss once all programs should have ended: a process or a file that is left, a store
    /// that is unsound or counts a run as running, or one of `reported` that is not in it. Or "".
    [[nodiscard]] QString fault(const std::set<RecordId>& reported) const;

private:
    [[nodiscard]] QStringList strayFiles() const;

    QTemporaryDir m_root;
    QString m_store;
};

} // namespace hone::test
