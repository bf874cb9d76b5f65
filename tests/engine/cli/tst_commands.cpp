#include "tests/support/answer.h"
#include "tests/support/folder_contents.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>
#include <QTest>

#include <csignal>
#include <memory>

using namespace hone::test;

namespace {

const QString smallMatmul = "matmul M=48 N=40 K=32 --threads 1 ";

} // namespace

/// Drives the real `hone`, in a folder that is also its data home.
class CommandsTest : public QObject {
    Q_OBJECT

    void start(QProcess& process, const QString& line, const QString& program = HONE_EXECUTABLE) {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("XDG_DATA_HOME", m_folder->path());
        process.setProcessEnvironment(environment);
        process.setWorkingDirectory(m_folder->path());
        process.start(program, QProcess::splitCommand(line));
    }

    Answer hone(const QString& line) {
        QProcess process;
        start(process, line);
        return answerOf(process);
    }

    /// The object of a command that must succeed.
    QJsonObject json(const QString& line) { return hone(line + " --json").expecting(0).json(); }

    void write(const QString& name, const QByteArray& bytes) {
        QFile file(m_folder->filePath(name));
        QVERIFY(file.open(QIODevice::WriteOnly));
        file.write(bytes);
    }

    [[nodiscard]] QMap<QString, QByteArray> files() const {
        return folderContents(m_folder->path());
    }

    std::unique_ptr<QTemporaryDir> m_folder;

private slots:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void profilesATrialAndTriesItsRemedy() {
        write("plain.schedule", "hone-schedule 1\n");
        json("measure " + smallMatmul + "--schedule plain.schedule");
        const QJsonObject profile = json("profile 1");
        QVERIFY(profile["measured"].toBool());
        QCOMPARE(profile["seconds"], json("show 1")["seconds"]);
        QCOMPARE(profile["limit"], json("show 1")["limit"]);
        const QJsonValue stage = profile["stages"][0];
        QCOMPARE(stage["name"], "C");
        QCOMPARE(stage["share"], 1);
        QCOMPARE(stage["executed_flops"], 48 * 40 * (32 + 31));
        QCOMPARE(stage["bytes"], 4 * (48 * 32 + 32 * 40 + 48 * 40));
        QCOMPARE(stage["of_limit"], profile["of_limit"]);
        QCOMPARE(profile["findings"][0]["kind"], "scalar-code");
        QVERIFY(hone("profile 1").expecting(0).output.contains("--try scalar-code"));

        QVERIFY(hone("profile 1 --try spills").expecting(1).errors.contains("it has scalar-code"));
        const QJsonObject tried = json("profile 1 --try");
        QCOMPARE(tried["points"][1]["verdict"], "faster");
        QVERIFY(tried["best_trial"].toInt() > 1);
        QVERIFY(hone("profile 99").expecting(1).errors.contains("99"));
    }

    void tunesResumesListsAndExportsAModel() {
        QVERIFY(QFile::copy(HONE_FIXTURES "/onnx/small_net.onnx", m_folder->filePath("a.onnx")));
        const QString model = " a.onnx --layout model --threads 1 ";
        const Answer tooShort = hone("tune" + model + "--trials 1 --json");
        QCOMPARE(tooShort.status, 1);
        const QJsonObject first = tooShort.json();
        QCOMPARE(first["layout"], "model");
        QVERIFY(first["best_seconds"].isNull());
        const Answer refused = hone("export" + model + "--out out --name a");
        QCOMPARE(refused.status, 1);
        QVERIFY2(refused.errors.contains("hone tune a.onnx --layout model"),
                 qPrintable(refused.errors));

        const QJsonObject tuned = json("tune --resume 1 --trials 9");
        QCOMPARE(tuned["trials"], 10);
        const QJsonArray tasks = tuned["tasks"].toArray();
        double total = 0;
        for (const QJsonValue task : tasks)
            total += task["count"].toInt() * task["best_seconds"].toDouble();
        QVERIFY(total > 0);
        QCOMPARE(tuned["best_seconds"].toDouble(), total);
        QCOMPARE(json("list").value("networks")[0]["estimated_seconds"].toDouble(), total);
        const QJsonObject exported = json("export" + model + "--out out --name a");
        QCOMPARE(exported["kernels"].toInt(), tasks.size());
        QCOMPARE(exported["seconds"].toDouble(), total);
        QVERIFY(hone("tune" + model + "--trials 6").output.contains("Estimated total of a"));
        for (const char* line : {"tune a.onnx --weights 2", "tune matmul --layout model",
                                 "export a.onnx --trial 1 --out o --name a"})
            QCOMPARE(hone(line).status, 2);
    }

    void tunesBrowsesMeasuresAndExports() {
        const QJsonObject tuned = json("tune " + smallMatmul + "--trials 6");
        QCOMPARE(tuned["trials"].toInt(), 6);
        for (const char* key : {"failed", "wrong", "preloaded"})
            QCOMPARE(tuned[key].toInt(-1), 0);
        const double seconds = tuned["best_seconds"].toDouble();
        QCOMPARE(tuned["best_gflops"].toDouble(), 2.0 * 48 * 40 * 32 / seconds / 1e9);
        QCOMPARE(tuned["curve"][0][0], tuned["first_trial_seconds"]);
        QVERIFY(tuned["wall_seconds"].toDouble() > tuned["first_trial_seconds"].toDouble());

        const QJsonValue listed = json("list").value("workloads")[0];
        QCOMPARE(listed["name"].toString(), "matmul");
        QCOMPARE(listed["trials"].toInt(), 6);
        QCOMPARE(listed["best_seconds"].toDouble(), seconds);
        QCOMPARE(json("list " + smallMatmul)["trials"].toArray().size(), 6);

        const QString show = QString("show %1").arg(tuned["best_trial"].toInt());
        QCOMPARE(json(show).value("decisions"), tuned["best_decisions"]);
        QVERIFY(hone(show).output.contains("GFLOP/s useful"));
        const QJsonArray knobs = json(show)["knobs"].toArray();
        QCOMPARE(knobs.size(), tuned["best_decisions"].toObject().size());
        const QString shown = hone(show).output;
        const QString explained = hone(show + " --knobs").output;
        QVERIFY(shown.contains(" columns of C in registers.\n"));
        for (const QJsonValue knob : knobs) {
            QVERIFY(shown.contains(knob["does"].toString()));
            QVERIFY(explained.contains(knob["trades"].toString()));
            QVERIFY(explained.contains(
                knob["offers"].toArray().last().toObject().value("does").toString()));
        }
        QVERIFY(hone(show + " --code loops").output.contains("compute:\n"));
        QVERIFY(hone(show + " --code ir").output.contains("define "));
        QVERIFY(hone(show + " --code passes").output.contains("=== The loop IR\ncompute:\n"));
        QVERIFY(hone(show + " --code asm").output.contains("hone_kernel"));
        QVERIFY(!json("diff 1 2")["differences"].toArray().isEmpty());
        QVERIFY(hone("diff 2 2").output.contains("decisions are the same"));

        write("best.schedule", hone(show + " --code schedule").output.toUtf8());
        const QJsonObject measured = json("measure " + smallMatmul + "--schedule best.schedule");
        QCOMPARE(measured["trial"].toInt(), 7);
        QCOMPARE(measured["status"].toString(), "ok");

        const QJsonObject exported = json("export " + smallMatmul + "--out kernel --name mm");
        QCOMPARE(exported["trial"], measured["best_trial"]);
        QVERIFY(QFile::exists(m_folder->filePath("kernel/libmm.so")));
        const Answer other = hone("export matmul --out other --name mm --trial 1");
        QVERIFY2(other.errors.contains("trial 1 belongs to matmul M=48"), qPrintable(other.errors));
    }

    void continuesAndSaysWhatToRunNext() {
        write("my product.hone", "in P: f32[48, 32]\nin Q: f32[32, 40]\n"
                                 "out R[a: 48, b: 40] = sum(c: 32) P[a, c] * Q[c, b]\n");
        QCOMPARE(hone("tune " + smallMatmul + "--trials 2 --quiet").errors, "");
        const Answer again = hone("tune \"my product.hone\" --threads 1 --trials 2 --verbose");
        QVERIFY2(again.errors.contains("earlier trials: 2"), qPrintable(again.errors));
        QCOMPARE(again.errors.count("estimate"), 2);
        QVERIFY(again.output.contains("hone export 'my product.hone' --threads 1 --out"));
        QCOMPARE(json("list")["workloads"].toArray().size(), 1);
    }

    void interruptKeepsEverything() {
        QProcess process;
        start(process, "tune " + smallMatmul + "--time 200 --json");
        process.setReadChannel(QProcess::StandardError);
        for (QByteArray seen; !seen.contains("new best"); seen += process.readAll())
            QVERIFY(process.waitForReadyRead(patienceMs));
        QCOMPARE(kill(static_cast<pid_t>(process.processId()), SIGINT), 0);
        const Answer answer = answerOf(process);
        QCOMPARE(answer.status, 0);
        const QJsonObject tuned = answer.json();
        QCOMPARE(tuned["state"].toString(), "stopped");
        const QJsonValue listed = json("list").value("workloads")[0];
        QCOMPARE(listed["trials"], tuned["trials"]);
        QCOMPARE(listed["best_seconds"], tuned["best_seconds"]);
    }

    void aKilledRunKeepsWhatItToldAndIsResumed() {
        // A call that outlives the killed run must not pass for one of the resumed run.
        write("note.sh", "test -z \"$RESUMED\" || echo called > resumed.txt\n");
        QProcess process;
        start(process,
              "tune " + smallMatmul + "--trials 100000 --verbose --on-batch \"sh note.sh\"");
        process.setReadChannel(QProcess::StandardError);
        QByteArray seen;
        for (; seen.count("estimate") < 3; seen += process.readAll())
            QVERIFY(process.waitForReadyRead(patienceMs));
        process.kill();
        QVERIFY(process.waitForFinished(patienceMs));
        const int stored = json("list").value("workloads")[0]["trials"].toInt();
        QVERIFY(stored >= (seen + process.readAll()).count("estimate"));

        qputenv("RESUMED", "1");
        const QJsonObject resumed = json("tune --resume --trials 2");
        qunsetenv("RESUMED");
        QCOMPARE(resumed["run"].toInt(), 1);
        QCOMPARE(resumed["trials"].toInt(), stored + 2);
        QVERIFY(!files().contains("resumed.txt"));
        QVERIFY(hone("tune --resume 1").errors.contains("run 1 has finished"));
    }

    void aScriptHearsOfEachBatchAndALogIsPreloaded() {
        write("watch.sh", "cat >> batches.jsonl\necho chatter\nexit 4\n");
        const Answer answer =
            hone("tune " + smallMatmul +
                 "--trials 5 --batch 2 --json --quiet "
                 "--on-batch \"sh watch.sh\" --log trials.log --preload trials.log");
        QCOMPARE(answer.status, 0);
        QCOMPARE(answer.json().value("trials").toInt(), 5);
        QVERIFY(answer.errors.contains("chatter"));
        QCOMPARE(answer.errors.count("'sh' failed with status 4"), 1);
        int heard = 0;
        for (const QByteArray& line : files()["batches.jsonl"].trimmed().split('\n')) {
            const QJsonObject batch = QJsonDocument::fromJson(line).object();
            QCOMPARE(batch["workload"].toString(), "matmul M=48 N=40 K=32");
            for (const QJsonValue trial : batch["trials"].toArray()) {
                QCOMPARE(trial["trial"].toInt(), ++heard);
                QVERIFY(trial["seconds"].toDouble() > 0);
                QVERIFY(trial["schedule"].toString().startsWith("hone-schedule 1"));
            }
        }
        QCOMPARE(heard, 5);
        const QJsonObject elsewhere =
            json("tune " + smallMatmul + "--trials 1 --db other/ --preload trials.log");
        QCOMPARE(elsewhere["preloaded"].toInt(), 5);
    }

    void tunesSeveralWorkloadsUnderOneBudget() {
        write("twice.hone", "param N = 8\nin X: f32[N]\nout Y[i: N] = 2 * X[i]\n");
        const QJsonObject tuned = json("tune matmul M=1,8 N=16 K=16 twice.hone N=64 --threads 1 "
                                       "--weights 3,0.5 --scheduler round-robin --trials 5");
        QCOMPARE(tuned["trials"].toInt(), 5);
        const QJsonArray tasks = tuned["tasks"].toArray();
        QCOMPARE(tasks.size(), 3);
        QCOMPARE(tasks[1]["workload"].toString(), "matmul M=8 N=16 K=16");
        QCOMPARE(tasks[2]["workload"].toString(), "twice N=64");
        const auto seconds = [&](int task) { return tasks[task]["best_seconds"].toDouble(); };
        QVERIFY(seconds(0) > 0 && seconds(1) > 0 && seconds(2) > 0);
        QCOMPARE(tuned["best_seconds"].toDouble(),
                 3 * (seconds(0) + seconds(1)) + 0.5 * seconds(2));
        QVERIFY(hone("tune --resume 2 --trials 1").output.contains("weighted total"));
    }

    void anEditedStepLosesItsLabel() {
        json("tune " + smallMatmul + "--trials 1");
        QString text = hone("show 1 --code schedule").output;
        QJsonObject decisions = json("show 1")["decisions"].toObject();
        const auto decisionsOfText = [&] {
            write("mine.schedule", text.toUtf8());
            return json("measure " + smallMatmul + "--schedule mine.schedule")["decisions"]
                .toObject();
        };
        QCOMPARE(decisionsOfText(), decisions);

        text.insert(text.indexOf('\n', text.indexOf("# knob C.register_tile")),
                    "\nprefetch C A 64");
        QJsonObject edited = decisionsOfText();
        const QString tile = edited.take("C.register_tile").toString();
        QVERIFY2(tile.startsWith(decisions.take("C.register_tile").toString() + "-custom-"),
                 qPrintable(tile));
        QCOMPARE(edited, decisions);
    }

    void explainsAndSweeps() {
        write("plain.schedule", "hone-schedule 1\n");
        json("tune " + smallMatmul + "--trials 1");
        const QJsonObject plain =
            json("measure " + smallMatmul + "--schedule plain.schedule --parent 1");
        QCOMPARE(plain["against_parent"]["first"]["trial"].toInt(), 1);
        const QJsonObject explained = json("explain 2 1");
        double seconds = explained["first"]["seconds"].toDouble();
        for (const QJsonValue step : explained["steps"].toArray())
            seconds += step["delta_seconds"].toDouble();
        QVERIFY(!explained["steps"].toArray().isEmpty() && seconds > 0);
        QCOMPARE(seconds, explained["second"]["seconds"].toDouble());
        QVERIFY(
            hone("explain 1 1").output.contains("is as fast as trial 1: they have the same code."));

        const QJsonArray points = json("sweep 1 C.pack.B")["points"].toArray();
        QVERIFY(points.size() > 1);
        for (const QJsonValue point : points) {
            const QJsonObject trial = json(QString("show %1").arg(point["trial"].toInt()));
            QCOMPARE(trial["decisions"]["C.pack.B"], point["decision"]);
            QVERIFY(point["seconds"].toDouble() > 0);
        }
    }

    void aTinySpaceEndsAndSaysWhy() {
        for (const int run : {1, 2}) {
            const QJsonObject tuned = json("tune matmul M=1 N=1 K=1 --trials 100000");
            QVERIFY(tuned["reason"].toString().startsWith("the space holds"));
            QCOMPARE(tuned["trials"].toInt() > 0, run == 1);
            QVERIFY(tuned["best_seconds"].toDouble() > 0);
        }
    }

    void readingCreatesNothing() {
        QCOMPARE(json("list").value("workloads"), QJsonArray());
        QVERIFY(hone("workloads").output.contains("M=512 N=512 K=512"));
        QCOMPARE(json("runtimes").value("runtimes")[0]["name"].toString(), "cpp");
        QVERIFY(hone("--version").output.startsWith("hone 0."));
        QVERIFY(hone("tune --help").output.contains("--early-stop"));
        QVERIFY(files().isEmpty());
    }

    void theRoofIsKeptAndNeverFalls() {
        const QJsonValue first = json("--threads 1 targets").value("targets")[0];
        QCOMPARE(first["threads"].toInt(), 1);
        QVERIFY(first["peak_gflops"]["f32"].toDouble() > 0);
        const QJsonValue second = json("targets --threads 1").value("targets")[0];
        for (const auto& [group, count] :
             {std::pair{"peak_gflops", 2}, {"gigabytes_per_second", 4}}) {
            const QStringList figures = first[group].toObject().keys();
            QCOMPARE(figures.size(), count);
            for (const QString& figure : figures)
                QVERIFY2(second[group][figure].toDouble() >= first[group][figure].toDouble(),
                         qPrintable(figure));
        }
    }

    void refusesAndChangesNothing_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("message");
        QTest::newRow("syntax error") << "tune bad.hone" << 1 << "bad.hone:2:";
        QTest::newRow("unknown workload") << "tune matmull" << 1 << "matmull";
        QTest::newRow("unknown parameter") << "tune matmul Q=3" << 1 << "'Q'";
        QTest::newRow("zero size") << "tune matmul M=0" << 1 << "at least 1";
        QTest::newRow("negative size") << "tune matmul M=-4" << 1 << "-4";
        QTest::newRow("overflowing size")
            << "tune matmul M=99999999999999999999" << 1 << "overflows 64 bits";
        QTest::newRow("too large") << "tune matmul M=2000000 N=2000000 K=1" << 1 << "memory";
        QTest::newRow("no database") << "tune matmul --db notes.txt" << 1 << "notes.txt";
        QTest::newRow("no database to read") << "list --db notes.txt" << 1 << "notes.txt";
        QTest::newRow("unknown knob") << "tune matmul --fix speed=high" << 1 << "its knobs are";
        QTest::newRow("gpu") << "tune matmul --target vulkan:99" << 1 << "no device vulkan:99";
        QTest::newRow("bad schedule")
            << "measure matmul --schedule bad.schedule" << 1 << "bad.schedule:2:";
        QTest::newRow("no trial") << "show 3" << 1 << "no trial 3";
        QTest::newRow("not tuned") << "export matmul --out o --name mm" << 1 << "hone tune matmul";
        QTest::newRow("no trial to explain") << "explain 1 2" << 1 << "no trial 1";
        QTest::newRow("no trial to sweep") << "sweep 1 C.tile" << 1 << "no trial 1";
        QTest::newRow("nothing to resume") << "tune --resume" << 1 << "stopped or killed";
        QTest::newRow("no log") << "tune matmul --preload gone.log --log new.log" << 1
                                << "gone.log";
        QTest::newRow("folder for a log") << "tune matmul --preload ." << 1 << "it is a folder";
        QTest::newRow("log of nothing") << "tune matmul --log new.log --fix a=b" << 1 << "no knob";
        QTest::newRow("log over notes") << "tune matmul --log notes.txt" << 1 << "notes.txt";
        QTest::newRow("bad second task") << "tune matmul bad.hone" << 1 << "bad.hone:2:";
        QTest::newRow("gap in a list") << "tune matmul M=1,,2" << 2 << "empty place";
        QTest::newRow("too few weights")
            << "tune matmul M=1,2,3 --weights 1,2" << 2 << "each task (3)";
        QTest::newRow("zero weight") << "tune matmul --weights 0" << 2 << "above 0";
        QTest::newRow("resume another way") << "tune --resume 1 --seed 2" << 2 << "takes no --seed";
        QTest::newRow("open quote") << "tune matmul --on-batch 'x" << 2 << "quote";
        QTest::newRow("no command") << "" << 2 << "no command";
        QTest::newRow("unknown command") << "fly" << 2 << "unknown command 'fly'";
        QTest::newRow("unknown option") << "tune matmul --fast" << 2 << "--fast";
        QTest::newRow("no workload") << "tune" << 2 << "WORKLOAD";
        QTest::newRow("override without =") << "tune matmul M512" << 2 << "M512";
        QTest::newRow("bare override") << "tune matmul 512" << 2 << "512";
        QTest::newRow("no time") << "tune matmul --time 0" << 2 << "time budget";
        QTest::newRow("time in words") << "tune matmul --time 5s" << 2 << "'5s'";
        QTest::newRow("no threads") << "tune matmul --threads 0" << 2 << "--threads";
        QTest::newRow("unknown policy") << "tune matmul --policy luck" << 2 << "descent";
        QTest::newRow("half a pin") << "tune matmul --fix C.tile" << 2 << "KNOB=DECISION";
        QTest::newRow("unknown listing") << "show 1 --code c" << 2 << "asm";
        QTest::newRow("unknown runtime")
            << "export matmul --out o --name mm --runtime go" << 2 << "cpp";
    }

    void refusesAndChangesNothing() {
        QFETCH(QString, line);
        QFETCH(int, status);
        QFETCH(QString, message);
        write("bad.hone", "in X: f32[4]\nout Y[i: 4] = X[i] ) 2\n");
        write("bad.schedule", "hone-schedule 1\nsplit C.q 8\n");
        write("notes.txt", QByteArray("These are my notes.\n").repeated(100));
        const auto before = files();

        const Answer plain = hone(line);
        QVERIFY2(plain.errors.contains(message), qPrintable(plain.errors));
        QCOMPARE(plain.status, status);
        QCOMPARE(plain.output, "");
        const Answer answer = hone(line + " --json");
        const QString cause = answer.json().value("error")["message"].toString();
        QCOMPARE(answer.status, status);
        QVERIFY2(!cause.isEmpty() && plain.errors.count(cause) == 1, qPrintable(answer.output));
        QCOMPARE(files(), before);
    }

    void placesAnErrorInJson() {
        write("bad.hone", "in X: f32[4]\nout Y[i: 4] = Z[i]\n");
        const QJsonValue error = hone("tune bad.hone --json").json().value("error");
        QCOMPARE(error["file"].toString(), "bad.hone");
        QCOMPARE(error["line"].toInt(), 2);
        QCOMPARE(error["column"].toInt(), 15);
    }

    void aChildsFailureIsSeenThoughTheParentIgnoredItsSignal() {
        QProcess process;
        process.setChildProcessModifier([] { std::signal(SIGCHLD, SIG_IGN); });
        start(process, "tune " + smallMatmul + "--trials 1 --on-batch false");
        const Answer answer = answerOf(process);
        QVERIFY2(answer.errors.contains("status 1"), qPrintable(answer.errors));
    }

    void workersCountOnBothSidesOfTheCommand() {
        const Answer answer = hone("--worker no-first targets --worker no-second");
        QVERIFY2(answer.errors.contains("no-first") && answer.errors.contains("no-second"),
                 qPrintable(answer.errors));
    }

    void jsonSurvivesBytesThatAreNoText() {
        write("call.sh", "exec \"$1\" tune caf\351 --json\n");
        QProcess process;
        start(process, "call.sh \"" HONE_EXECUTABLE "\"", "sh");
        const Answer answer = answerOf(process);
        QCOMPARE(answer.status, 1);
        QVERIFY(answer.json().value("error")["message"].toString().contains(u"caf\uFFFD"));
    }
};

QTEST_GUILESS_MAIN(CommandsTest)
#include "tst_commands.moc"
