/// `hone report`: what its pages say, whose text they hold, and which files they replace.
#include "db/write_file.h"
#include "engine/support/text_file.h"
#include "tests/support/answer.h"
#include "tests/support/folder_contents.h"
#include "tests/support/onnx_model.h"

#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;
using namespace hone::test;

class ReportTest : public QObject {
    Q_OBJECT

    [[nodiscard]] std::filesystem::path path(const QString& name) const {
        return m_folder.filePath(name).toStdString();
    }
    [[nodiscard]] Answer ask(const QString& line) const {
        return askHone(QProcess::splitCommand(line + " --db a.db --threads 1"), m_folder.path());
    }
    QString hone(const QString& line) { return ask(line).expecting(0).output; }
    QString pageOf(const QString& subject) {
        hone("report " + subject + " --out page.html");
        return QString::fromStdString(readTextFile(path("page.html"), 1 << 24));
    }
    /// Also that it has no element that could load or run anything, or that a user's text opened.
    static void verifySays(const QString& page, const QStringList& parts) {
        for (const QString& part : parts)
            QVERIFY2(page.contains(part), qPrintable(part));
        QVERIFY(!page.contains(QRegularExpression(
            R"(<(script|img|link|iframe|blink)|url\(|src=|href=[^#]|https?:|\b(nan|inf)\b)")));
    }
    void verifyRefused(const QString& line, const QString& cause) {
        const auto before = folderContents(m_folder.path());
        const Answer answer = ask(line);
        QVERIFY2(answer.status == 1 && answer.errors.contains(cause), qPrintable(answer.errors));
        QVERIFY(folderContents(m_folder.path()) == before);
    }

    QTemporaryDir m_folder;

private slots:
    void initTestCase() { hone("tune matmul M=32,48 N=32 K=32 --trials 6"); }

    void aWorkloadsPageHasItsResultProfilePictureAndStudy() {
        hone("sweep 1 C.order");
        const QString page = pageOf("matmul M=32 N=32 K=32");
        verifySays(page, {"<h1>matmul M=32 N=32 K=32</h1>", "out C[i: M, j: N]", "GFLOP/s",
                          "Fastest so far", "Time over the loop nest", "Working sets",
                          "Register tile", "in registers.", "each call:", "hone-schedule 1",
                          "C.order, from trial 1", "M=48 N=32 K=32", "prefers-color-scheme:dark",
                          "hone export matmul M=32 N=32 K=32 --threads 1"});
        QVERIFY(!page.contains("--tolerance") && !page.contains("--input"));
        QVERIFY(!page.contains("a.db") && !page.contains(m_folder.path()));
        QVERIFY(hone("report --run 1 --out page.html --json")
                    .contains(QRegularExpression(R"("file": ?"page.html")")));
    }

    void onlyAnEarlierReportIsReplaced() {
        writeFile(path("mine.html"), "<!DOCTYPE html>\n<p>My own page");
        std::filesystem::create_symlink("a.db", path("link.html"));
        const QString line = "report matmul M=32 N=32 K=32 --out ";
        for (const char* file : {"mine.html", "."})
            verifyRefused(line + file, "no earlier report");
        for (const char* file : {"a.db", "a.db-wal", "link.html"})
            verifyRefused(line + file, "database");
        verifyRefused(line + "missing/page.html", "folder does not exist");
        verifyRefused("report softmax --out page.html", "has no trial on this target");
        verifyRefused("report --run 999 --out page.html", "999");
    }

    void usersTextStaysTextAndOtherSpellingsStayOut() {
        writeFile(path("private.hone"),
                  "# secret\nin secretA: f32[9, 8]\n"
                  "out secretC[secretI: 9] = sum(secretK: 8) secretA[secretI, secretK]\n");
        writeFile(path("<blink>.hone"), "# </pre><script>a && b</script>\nin A: f32[9, 8]\n"
                                        "out C[i: 9] = sum(k: 8) A[i, k]\n");
        hone("tune private.hone --trials 4 --tolerance 0.001");
        const QString page = pageOf("<blink>.hone");
        verifySays(page, {"<title>&#60;blink&#62;</title>", "&#60;script&#62;a &#38;&#38; b",
                          "C[i] += A", "--threads 1 --tolerance 0.001"});
        QVERIFY(!page.contains("secret") && !page.contains("private"));
    }

    void aModelsPageHasItsTasksRooflineAndGaps() {
        std::string model =
            modelBytes("g (float[8, 16] x, float[16, 16] w) => (float[8, 16] y) {\n"
                       "  AAAAAAA = MatMul(x, w)\n  s = Softmax(AAAAAAA)\n  y = Hardmax(s)\n}");
        for (std::size_t at = 0; (at = model.find("AAAAAAA")) != std::string::npos;)
            model.replace(at, 7, "<blink>");
        writeFile(path("net.onnx"), model);
        verifyRefused("report net.onnx --out net.html", "no task of net has a time");
        hone("tune net.onnx --trials 6");
        verifySays(pageOf("net.onnx"),
                   {"Estimated total", "2 of 2", "Executed operations for each byte", "Hardmax",
                    "Nodes: &#60;blink&#62;", "Time over the loop nest", "hone tune net.onnx"});
    }

    void importsAndOtherMachinesGetWhatIsKnown() {
        const auto firstPageOf = [&](const QString& log, const QString& database) {
            for (const QString& line : {"import \"" HONE_FIXTURES "/" + log + '"',
                                        QString("report --run 1 --out page.html")})
                (void)askHone(QProcess::splitCommand(line + " --db " + database), m_folder.path())
                    .expecting(0);
            return QString::fromStdString(readTextFile(path("page.html"), 1 << 24));
        };
        verifySays(firstPageOf("tvm/ansor.json", "tvm.db"),
                   {"Hone cannot profile or draw them", "Fastest so far"});
        const QString gpu = firstPageOf("vulkan-log-v1.jsonl", "gpu.db");
        verifySays(gpu, {"Thread tile", "Dispatches", "--target vulkan:0"});
        QVERIFY(!gpu.contains("Working sets"));
    }
};

QTEST_GUILESS_MAIN(ReportTest)
#include "tst_report.moc"
