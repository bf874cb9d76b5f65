/// A database that an earlier Hone wrote must stay usable. These tests expect only that the fixture
/// has finished runs, each with a trial that succeeded; ids, times and workloads are free.
#include "engine/backend/cpu/host.h"
#include "engine/ir/structure.h"
#include "engine/search/queries.h"
#include "tests/support/kernel_check.h"

#include <QFile>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;

class DatabaseFixtureTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;
    std::unique_ptr<Database> m_db;

private slots:
    void initTestCase() {
        // Opening may upgrade a file, so the test opens a copy.
        const QString copy = m_folder.filePath("hone.db");
        QVERIFY(QFile::copy(HONE_FIXTURES "/database-v1.db", copy));
        QVERIFY(QFile::setPermissions(copy, QFile::ReadOwner | QFile::WriteOwner));
        m_db = openDatabase(copy.toStdString());
        QVERIFY(!m_db->tasks().empty());
    }

    void readsItsRuns() {
        for (const RunSummary& summary : m_db->runs()) {
            QCOMPARE(summary.run.state, RunState::Finished);
            QVERIFY(summary.bestSeconds > 0);
            QVERIFY(roofOf(m_db->target(summary.run.target)));
        }
    }

    void findsEachWinnerByWorkloadAndTarget() {
        for (const TaskSummary& task : m_db->tasks()) {
            QVERIFY(task.bestTrial);
            const Trial winner = loadTrial(*m_db, *task.bestTrial);
            QCOMPARE(structuralHash(winner.workload.program), task.workload.hash);
            QCOMPARE(bestTrial(*m_db, parseWorkload(task.workload.canonicalText), winner.target),
                     task.bestTrial);
        }
    }

    void replaysEveryTrace() {
        for (const TaskSummary& task : m_db->tasks()) {
            for (const TuningRecord& record :
                 m_db->trialsOfTask(task.workload.id, task.target.id)) {
                const Trial trial = loadTrial(*m_db, record.id);
                QCOMPARE(trial.trace.entries().size(), record.trace.size());
                const std::string fault =
                    test::kernelFault(trial.trace, hostTarget(trial.target.threads));
                QVERIFY2(fault.empty(), fault.c_str());
            }
        }
    }
};

QTEST_APPLESS_MAIN(DatabaseFixtureTest)
#include "tst_database_fixture.moc"
