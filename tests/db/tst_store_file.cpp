/// The SQLite file itself: where it is made, which files are refused, and how it is upgraded.
#include "db/store_file.h"
#include "tests/support/errors.h"
#include "tests/support/records.h"

#include <QDir>
#include <QFile>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;
using hone::test::errorFrom;

class StoreFileTest : public QObject {
    Q_OBJECT

    [[nodiscard]] std::string path(const QString& name = "hone.db") const {
        return m_folder->filePath(name).toStdString();
    }
    [[nodiscard]] sqlite::Connection raw(const QString& name = "hone.db") const {
        return {path(name), path(name)};
    }
    /// Every file's bytes, but for SQLite's shared memory, which any reader writes to.
    [[nodiscard]] QMap<QString, QByteArray> folderContents() const {
        QMap<QString, QByteArray> contents;
        for (const QString& name :
             QDir(m_folder->path()).entryList(QDir::AllEntries | QDir::NoDotAndDotDot)) {
            QFile file(m_folder->filePath(name));
            contents[name] = !name.endsWith("-shm") && file.open(QFile::ReadOnly) ? file.readAll()
                                                                                  : QByteArray();
        }
        return contents;
    }
    void write(const QByteArray& bytes) const {
        QFile file(m_folder->filePath("hone.db"));
        QVERIFY(file.open(QFile::WriteOnly));
        file.write(bytes);
    }
    void verifyRefused(const QString& cause) const {
        const auto before = folderContents();
        for (const IfMissing ifMissing : {IfMissing::Create, IfMissing::ReadEmpty}) {
            const Error error = errorFrom([&] { (void)openDatabase(path(), ifMissing); });
            QVERIFY2(QString::fromStdString(error.cause()).contains(cause), error.what());
            QCOMPARE(error.where().file, path());
            QCOMPARE(folderContents(), before);
        }
    }
    void upgradeWith(const Migrations& added) const {
        Migrations migrations = schemaMigrations();
        migrations.insert(migrations.end(), added.begin(), added.end());
        (void)openStoreFile(path(), IfMissing::Create, migrations);
    }

    std::optional<QTemporaryDir> m_folder;

private slots:
    void init() { m_folder.emplace(); }

    void createsAMarkedFileWithItsFolders() {
        const QString name = "new folder/it's ?#%20 ü/hone.db";
        (void)openDatabase(path(name));
        QCOMPARE(raw(name).integer("PRAGMA application_id"), 0x486F6E65);
        QCOMPARE(raw(name).integer("PRAGMA user_version"), std::ssize(schemaMigrations()));
        QCOMPARE(raw(name).integer("SELECT journal_mode = 'wal' FROM pragma_journal_mode"), 1);
    }

    void takesAnEmptyFileForANewDatabase() {
        write("");
        QVERIFY(openDatabase(path(), IfMissing::ReadEmpty)->runs().empty());
        QCOMPARE(std::filesystem::file_size(path()), 0U);
        openDatabase(path())->commitTarget({.key = "cpu"});
        QVERIFY(openDatabase(path(), IfMissing::ReadEmpty)->findTarget("cpu"));
    }

    void findsTheDefaultPath() {
        qputenv("HOME", "/home/ada");
        qputenv("XDG_DATA_HOME", "/data");
        QCOMPARE(defaultDatabasePath().string(), "/data/hone/hone.db");
        for (const char* ignored : {"", "relative"}) {
            qputenv("XDG_DATA_HOME", ignored);
            QCOMPARE(defaultDatabasePath().string(), "/home/ada/.local/share/hone/hone.db");
        }
    }

    void storesEachKnobOnce() {
        const auto database = openDatabase(path());
        TuningRecord trial{.workload = database->commitWorkload({}, {}),
                           .target = database->commitTarget({})};
        trial.run = database->beginRun(trial.workload, trial.target, "{}", 0);
        for (const char* decision : {"1", "2", "3"}) {
            trial.trace = {{"shared", "{}", decision}, {"varying", decision, decision}};
            database->commitTuningRecord(trial);
        }
        QCOMPARE(raw().integer("SELECT count(*) FROM knobs"), 4);
    }

    void refusesWhatIsNoDatabase_data() {
        QTest::addColumn<QByteArray>("bytes");
        QTest::newRow("one byte") << QByteArray("\n");
        QTest::newRow("a line") << QByteArray("param M = 4\n");
        QTest::newRow("pages of text") << QByteArray("some notes\n").repeated(1000);
    }
    void refusesWhatIsNoDatabase() {
        QFETCH(QByteArray, bytes);
        write(bytes);
        verifyRefused("not a database");
    }

    void refusesATruncatedDatabase() {
        (void)openDatabase(path());
        std::filesystem::resize_file(path(), 6000);
        verifyRefused("damaged");
    }

    void refusesAnotherApplicationsDatabase_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<bool>("checkpointed");
        const QString logged = "PRAGMA journal_mode = WAL; CREATE TABLE songs (title)";
        QTest::newRow("unmarked") << "CREATE TABLE songs (title)" << true;
        QTest::newRow("marked") << "PRAGMA application_id = 7; PRAGMA user_version = 1" << true;
        QTest::newRow("logged") << logged << true;
        QTest::newRow("with a pending log") << logged << false;
    }
    void refusesAnotherApplicationsDatabase() {
        QFETCH(QString, script);
        QFETCH(bool, checkpointed);
        {
            const sqlite::Connection other = raw();
            other.setCheckpointOnClose(checkpointed);
            other.script(script.toStdString());
        }
        verifyRefused("another application");
    }

    void refusesANewerFormat() {
        upgradeWith({"CREATE TABLE later (x)"});
        verifyRefused("newer Hone");
    }

    void upgradesAfterABackup() {
        const auto format = std::ssize(schemaMigrations());
        const Migrations added{"ALTER TABLE targets ADD stars", "UPDATE targets SET stars = 5"};
        // It stays open, so the target is still in the log when the backup is made.
        const auto database = openDatabase(path());
        database->commitTarget({.key = "cpu"});
        upgradeWith(added);
        QCOMPARE(raw().integer("PRAGMA user_version"), format + 2);
        QCOMPARE(raw().integer("SELECT stars FROM targets"), 5);

        const QString backup = QString("hone.db.v%1.backup").arg(format);
        QVERIFY(openDatabase(path(backup), IfMissing::ReadEmpty)->findTarget("cpu"));
        const QStringList files = folderContents().keys();
        upgradeWith(added);
        QCOMPARE(folderContents().keys(), files);
    }

    void upgradesFormat1Whole() {
        QVERIFY(QFile::copy(HONE_FIXTURES "/database-v1.db", m_folder->filePath("hone.db")));
        QVERIFY(QFile::setPermissions(m_folder->filePath("hone.db"),
                                      QFile::ReadOwner | QFile::WriteOwner));
        const auto before = folderContents();
        const auto snapshot = snapshotOf(path());
        QCOMPARE(folderContents(), before);

        const auto database = openDatabase(path());
        QCOMPARE(test::logOf(*database), test::logOf(*snapshot)); // Copies agree on uids.
        const sqlite::Connection both = raw();
        both.execute("ATTACH ? AS old", path("hone.db.v1.backup"));
        for (const std::string rows :
             {"id, hash, name, source, canonical_text, flops, bytes FROM %1.workloads",
              "* FROM %1.parameters", "* FROM %1.targets", "* FROM %1.knobs", "* FROM %1.decisions",
              "* FROM %1.measurements",
              "id, workload, target, options_json, seed, state, end_reason, start_time, "
              "wall_seconds FROM %1.runs",
              "id, run, status, seconds, retimed_seconds, retimed_low, retimed_high, samples, "
              "parent, note,"
              " rank() OVER (PARTITION BY workload, target ORDER BY retiming) FROM %1.trials"}) {
            const auto from = [&](const char* schema) {
                return "SELECT " + QString::fromStdString(rows).arg(schema).toStdString();
            };
            const auto count = [&](const std::string& query) {
                return both.integer("SELECT count(*) FROM (" + query + ")");
            };
            QVERIFY(count(from("old")) > 0);
            QCOMPARE(count(from("main")), count(from("old")));
            QCOMPARE(count(from("old") + " EXCEPT " + from("main")), 0);
        }
    }

    void rollsBackAFailedUpgrade() {
        openDatabase(path())->commitTarget({.key = "cpu"});
        const QByteArray before = folderContents()["hone.db"];
        QVERIFY_THROWS_EXCEPTION(Error, upgradeWith({"DELETE FROM targets", "DROP TABLE absent"}));
        QCOMPARE(folderContents()["hone.db"], before);
        QVERIFY(openDatabase(path())->findTarget("cpu"));
    }
};

QTEST_APPLESS_MAIN(StoreFileTest)
#include "tst_store_file.moc"
