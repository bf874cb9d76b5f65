/// Importing and dumping, on real records: those of the format 1 fixture.
#include "db/write_file.h"
#include "engine/library/import/import.h"
#include "engine/library/run_options.h"
#include "engine/support/text_file.h"
#include "tests/support/answer.h"
#include "tests/support/errors.h"
#include "tests/support/records.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;
using namespace hone::test;
namespace fs = std::filesystem;

namespace {

constexpr const char* fixture = HONE_FIXTURES "/database-v1.db";

/// Another run of the first task, whose one trial meets the best so far. If `stated`, that is
/// stored as the older formats did.
RecordId addRival(Database& database, TuningRecord trial, double seconds, double bestSeconds,
                  bool stated) {
    trial.run = database.beginRun(trial.workload, trial.target, "{}", 0);
    trial.uid = 0;
    trial.statedSeconds = seconds;
    trial.codeHash = std::to_string(1e9 * seconds);
    const TuningRecord best = database.topK(trial.workload, trial.target, 1).at(0);
    const RecordId id = database.commitTuningRecord(trial);
    if (stated) {
        const std::int64_t at = stampAfter(best.statedRetiming.value().at);
        database.stateRetiming(best.id, {bestSeconds, bestSeconds, bestSeconds, at});
        database.stateRetiming(id, {seconds, seconds, seconds, at});
    } else {
        storeSitting(database, {{best.id, bestSeconds}, {id, seconds}});
    }
    database.finishRun(trial.run, RunState::Finished, "", 1);
    return id;
}

} // namespace

class ImportTest : public QObject {
    Q_OBJECT

    [[nodiscard]] fs::path path(const std::string& name) const {
        return fs::path(m_folder->path().toStdString()) / name;
    }
    std::unique_ptr<Database> copyOfFixture(const std::string& name) {
        auto database = openDatabase(path(name));
        importRecords(*database, fixture);
        return database;
    }

    /// Standard output, if the command ends with `status`.
    QByteArray hone(const QString& line, int status = 0) {
        return askHone(QProcess::splitCommand(line), m_folder->path())
            .expecting(status)
            .output.toUtf8();
    }
    QJsonObject json(const QString& line, int status = 0) {
        return QJsonDocument::fromJson(hone(line + " --json", status)).object();
    }

    std::optional<QTemporaryDir> m_folder;

private slots:
    void init() { m_folder.emplace(); }

    void carriesEverythingOverOnce_data() {
        QTest::addColumn<QString>("from");
        QTest::addColumn<QString>("to");
        QTest::newRow("file to folder") << "a.db" << "b/";
        QTest::newRow("folder to file") << "a/" << "b.db";
        QTest::newRow("log to file") << "log" << "b.db";
    }
    void carriesEverythingOverOnce() {
        QFETCH(QString, from);
        QFETCH(QString, to);
        const auto source = copyOfFixture(from == "log" ? "a.db" : from.toStdString());
        QCOMPARE(logOf(*source), logOf(*snapshotOf(fixture)));
        source->annotateRun(2, {"name", "note", true});
        source->annotateTrial(3, "mine");
        TuningRecord failed = source->tuningRecord(1).value();
        failed.uid = 0;
        failed.parent = 2;
        failed.status = TrialStatus::Timeout;
        source->commitTuningRecord(failed);
        writeFile(path("log"), logOf(*source));

        for (const int added : {14, 0}) {
            const ImportReport report =
                importRecords(path(to.toStdString()), path(from.toStdString()));
            QCOMPARE(report.added, added);
            QVERIFY(report.records == 14 && report.failed == 1 && report.workloads == 3);
            QVERIFY(report.skipped.empty());
            const auto copy = openDatabase(path(to.toStdString()));
            QCOMPARE(logOf(*copy), logOf(*source));
            QVERIFY(from == "log" || copy->measurements() == source->measurements());
        }
    }

    void keepsTheBetterOfTwoWinnersThatNeverMet_data() {
        QTest::addColumn<bool>("stated");
        QTest::newRow("sittings") << false;
        QTest::newRow("stated re-timings") << true;
    }
    void keepsTheBetterOfTwoWinnersThatNeverMet() {
        QFETCH(bool, stated);
        const auto ours = copyOfFixture("ours.db");
        const auto theirs = copyOfFixture("theirs.db");
        const TuningRecord model = ours->topK(1, 1, 1).at(0);
        const double old = reportedSeconds(model).value();
        const auto exchange = [&](double best) {
            importRecords(*theirs, path("ours.db"));
            importRecords(*ours, path("theirs.db"));
            for (Database* side : {ours.get(), theirs.get()})
                QCOMPARE(side->topK(1, 1, 1).at(0).codeHash, std::to_string(1e9 * best));
        };
        addRival(*ours, model, 0.5 * old, old, stated);
        addRival(*theirs, model, 0.8 * old, old, stated);
        exchange(0.5 * old);
        exchange(0.5 * old);
        // On a slower day the winner loses a real match, and both sides accept that.
        addRival(*theirs, model, 0.55 * old, 0.6 * old, stated);
        exchange(0.55 * old);
    }

    void followsARunThatWentOnAndKeepsOurWords() {
        const auto theirs = copyOfFixture("theirs.db");
        const auto ours = openDatabase(path("ours.db"));
        theirs->reopenRun(1);
        importRecords(*ours, path("theirs.db"));
        QCOMPARE(ours->run(1).state, RunState::Interrupted);
        ours->annotateRun(1, {.name = "ours"});
        theirs->annotateRun(1, {"theirs", "a note", true});
        ours->annotateTrial(1, "ours");
        for (const RecordId trial : {1, 2})
            theirs->annotateTrial(trial, "theirs");
        theirs->finishRun(1, RunState::Stopped, "asked to", 99);
        importRecords(*ours, path("theirs.db"));
        importRecords(*ours, fixture);
        QCOMPARE(ours->run(1).state, RunState::Stopped);
        QCOMPARE(ours->run(1).annotation, (RunAnnotation{"ours", "a note", true}));
        QCOMPARE(ours->tuningRecord(1)->userNote, "ours");
        QCOMPARE(ours->tuningRecord(2)->userNote, "theirs");
    }

    void skipsRecordsThatMakeNoSense() {
        const auto source = snapshotOf(fixture);
        std::vector<LogRecord> records(8, logRecordOf(*source, 1));
        records[0].workload.hash = records[0].target.key = "forged";
        records[1].workload.source = "out Y[] = nothing";
        records[2].target.json = "{}";
        records[3].trial.trace[0].decision = "absent";
        records[4].trial.trace[0].knobJson = "[]";
        records[5].trial.trace = logRecordOf(*source, 13).trial.trace;
        records[6].trial.samples = {std::numeric_limits<double>::quiet_NaN()};
        records[7].workload.parameters[0].value = "74";
        const auto database = openDatabase(path("hone.db"));
        const ImportReport report = addLogRecords(*database, records);
        QCOMPARE(report.added, 1);
        QCOMPARE(report.skipped.size(), 7U);
        QCOMPARE(logOf(*database), toLogLine(logRecordOf(*source, 1)) + '\n');
    }

    void refusesWhatHoldsNoRecordAndCreatesNothing() {
        const auto causeFor = [&](const std::string& name) {
            return QString::fromStdString(
                errorFrom([&] { importRecords(path("new.db"), path(name)); }).cause());
        };
        fs::create_directory(path("folder"));
        writeFile(path("notes"), "some notes\n");
        writeFile(path("tvm"), R"({"i":[],"r":[],"v":"v0.6"})");
        QVERIFY(causeFor("absent").contains("cannot read"));
        QVERIFY(causeFor("folder").contains("no Hone database"));
        QVERIFY(causeFor("notes").contains("not JSON"));
        QVERIFY(causeFor("tvm").contains("too few parts"));
        QVERIFY(!fs::exists(path("new.db")) && fs::is_empty(path("folder")));
    }

    void dumpsAndImportsFromTheCommandLine() {
        copyOfFixture("a.db")->annotateRun(1, {.name = "=1+1"});
        const QByteArray log = hone("dump --db a.db");
        QCOMPARE(json("dump --db a.db --out log")["records"].toInt(), 13);
        QCOMPARE(readTextFile(path("log")), log.toStdString());
        writeFile(path("log"), log.toStdString() + "{\"cut");

        const QJsonObject report = json("import log --db b/");
        QCOMPARE(report.keys().join(' '), "added added_sittings best_seconds failed format records "
                                          "skipped skipped_count workloads");
        QCOMPARE(report["added"].toInt(), 13);
        QCOMPARE(report["skipped"][0]["line"].toInt(), 14);
        QCOMPARE(json("import a.db --db b")["added"].toInt(-1), 0);
        QCOMPARE(hone("dump --db b"), log);
        QCOMPARE(json("list --db b"), json("list --db a.db"));

        QCOMPARE(hone("dump --db b --best").count('\n'), 3);
        QCOMPARE(hone("dump --db b --run 2").count('\n'), 5);
        const QList<QByteArray> csv =
            hone("dump matmul M=37 N=53 K=29 --db b --best --format csv").split('\n');
        QCOMPARE(csv.size(), 3);
        QVERIFY(csv[0].startsWith("trial,run,run_name,") && csv[0].contains(",C.register_tile,"));
        QVERIFY(csv[1].contains(",1,'=1+1,matmul M=37 N=53 K=29,"));

        for (const char* refused :
             {"--db b --run 9", "matmul --db b", "--db a.db --out a.db", "--db a.db --out a.db-wal",
              "--db b --out b/workloads.jsonl", "--db b --out absent/log"})
            QVERIFY(json(QString("dump ") + refused, 1).contains("error"));
        QCOMPARE(hone("dump --db a.db"), log);
    }
};

QTEST_APPLESS_MAIN(ImportTest)
#include "tst_import.moc"
