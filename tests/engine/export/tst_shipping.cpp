/// Exports for other machines and for firmware, made by the real `hone` and run under emulation.
#include "db/write_file.h"
#include "engine/backend/cpu/cross.h"
#include "engine/library/queries.h"
#include "engine/schedule/trace_json.h"
#include "engine/support/text_file.h"
#include "tests/support/errors.h"
#include "tests/support/fake_machine.h"
#include "tests/support/run_line.h"
#include "tests/support/says.h"

#include <QDir>
#include <QTemporaryDir>
#include <QTest>
#include <nlohmann/json.hpp>

using namespace hone;
using test::run;
namespace fs = std::filesystem;

namespace {

const QString strict = " -O2 -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes "
                       "-Wmissing-prototypes -Wdouble-promotion -Werror";
const QString cortexM4 = " --triple thumbv7em-none-eabihf --cpu cortex-m4";
const QString m4Flags = " -mcpu=cortex-m4 -mfloat-abi=hard";
const QString notTimed = "Not timed on this target";

/// Divisions of indices, padding, a table of constants, and every function of the language.
constexpr const char* mixedSource = R"(in X: TYPE[9, 10]
const W: TYPE[3, 10]
const bias: TYPE[10]
table special: TYPE[6] = [0, -1, inf, 1e-42, SUBNORMAL, 3e38]
S[i: 9, j: 10] = sum(r: 3, k: 10) X[i + r - 1, (k + j) % 10] else 0 * W[r, j]
out Y[n: 90] = sqrt(abs(S[n / 10, n % 10])) + erf(bias[n % 10]) * tanh(log(2 + exp(X[n / 10, 0])))
out roots[n: 6] = log(sqrt(special[n] + 0 * bias[n]))
)";

QString printedByHone(const QString& line) {
    return run("'" HONE_EXECUTABLE "' " + line + " --db hone.db --quiet");
}

QString textOf(const char* path) {
    return QString::fromStdString(readTextFile(path));
}

nlohmann::json jsonOf(const QString& text) {
    return nlohmann::json::parse(text.toStdString());
}

/// Links `inputs` with no C library, and runs `entry`. It says nothing if that returns 0.
QString runFirmware(const QString& flags, const QString& entry, const QString& inputs) {
    const QString linked =
        run("arm-none-eabi-gcc -mthumb -ffreestanding -nostdlib -Wl,--gc-sections,--fatal-warnings "
            "-o image -DENTRY=" +
            entry + flags + strict + " -xc '" HONE_FIXTURES "/export/start.c.in' -xnone " + inputs +
            " -lgcc");
    // QEMU's user mode has no M profile, and this processor runs the same instructions.
    return linked.isEmpty() ? run("qemu-arm -cpu max image") : linked;
}

/// Those that the archive needs from elsewhere.
QStringList undefinedSymbolsOf(const QString& archive) {
    QStringList symbols = run("nm -u -j " + archive).split('\n', Qt::SkipEmptyParts);
    symbols.removeIf([](const QString& name) {
        return name.contains("_hone_kernel_") || name == "_GLOBAL_OFFSET_TABLE_";
    });
    return symbols;
}

} // namespace

class ShippingTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

private slots:
    void init() {
        m_folder = std::make_unique<QTemporaryDir>();
        QDir::setCurrent(m_folder->path());
    }

    void cleanup() { QDir::setCurrent(QDir::rootPath()); }

    void runsOnAArch64() {
        const nlohmann::json report = jsonOf(
            printedByHone("export dense M=37 N=53 K=29 --triple aarch64-linux-gnu --cpu cortex-a72 "
                          "--threads 2 --out . --name k --json --cc 'aarch64-linux-gnu-gcc" +
                          strict + "'"));
        QVERIFY(report.at("timed") == false && report.at("seconds").is_null() &&
                report.at("runtime") == "cpp");
        QVERIFY(!fs::exists("hone.db"));
        VERIFY_SAYS(textOf("k.h"), notTimed);
        const nlohmann::json manifest = jsonOf(textOf("manifest.json"));
        QVERIFY(manifest.at("timed") == false && manifest.at("seconds").is_null());
        QCOMPARE(run("aarch64-linux-gnu-gcc -static k_check.c libk.a -o check" + strict), "");
        const QString printed = run("qemu-aarch64 -cpu cortex-a72 check");
        VERIFY_SAYS(printed, "right in the 1961 of 1961");
        VERIFY_SAYS(printed, "not timed on this target");
    }

    void everyTypeRunsOnOtherProcessors() {
        const QString exported = "export '" HONE_FIXTURES "/export/every_type.hone' --name k ";
        VERIFY_SAYS(printedByHone(exported + "--out arm --triple aarch64-linux-gnu"), notTimed);
        QCOMPARE(run("aarch64-linux-gnu-gcc -static arm/k_check.c arm/libk.a -o check" + strict),
                 "");
        VERIFY_SAYS(run("qemu-aarch64 check"), "ok: e");
        VERIFY_SAYS(printedByHone(exported + "--out ." + cortexM4), notTimed);
        QCOMPARE(undefinedSymbolsOf("libk.a"), QStringList());
        QCOMPARE(runFirmware(m4Flags, "k_check", "k_check.c libk.a"), "");

        // One more in the last bits of an i64 is wrong.
        writeFile("k_check.c",
                  textOf("k_check.c")
                      .replace("return (int64_t)bits;", "return (int64_t)(bits + (size == 8));")
                      .toStdString());
        VERIFY_SAYS(runFirmware(m4Flags, "k_check", "k_check.c libk.a"), "status 1");
    }

    void theCheckSeesGatheredRowsAndAllowsF32RoundingInAnF64() {
        writeFile("e.hone", "in ids: i32[64]\nconst E: f32[50, 8]\n"
                            "out Y[t: 64, d: 8] = f64(exp(E[ids[t], d] else 0))\n");
        VERIFY_SAYS(printedByHone("export e.hone --out . --name k" + cortexM4), notTimed);
        QCOMPARE(runFirmware(m4Flags, "k_check", "k_check.c libk.a"), "");

        // Other rows give other results, even with the first and the last left alone.
        writeFile("k_check.c",
                  textOf("k_check.c").replace("(bits >> 8) %", "(bits >> 9) %").toStdString());
        VERIFY_SAYS(runFirmware(m4Flags, "k_check", "k_check.c libk.a"), "status 1");
    }

    void runsOnCortexM_data() {
        QTest::addColumn<QString>("type");
        QTest::addColumn<QString>("target");
        QTest::addColumn<QString>("flags");
        QTest::addColumn<bool>("inHardware");
        QTest::newRow("M4") << "f32" << cortexM4 << m4Flags << true;
        QTest::newRow("M4, doubles in software")
            << "f64" << cortexM4 + " --runtime-option copy-constants=false" << m4Flags << false;
        QTest::newRow("M0") << "f32" << " --triple arm-none-eabi --cpu cortex-m0"
                            << " -mcpu=cortex-m0" << false;
    }

    void runsOnCortexM() {
        QFETCH(QString, type);
        QFETCH(QString, target);
        QFETCH(QString, flags);
        QFETCH(bool, inHardware);
        writeFile("mixed.hone", QString(mixedSource)
                                    .replace("TYPE", type)
                                    .replace("SUBNORMAL", type == "f32" ? "1e-38" : "1e-310")
                                    .toStdString());
        VERIFY_SAYS(printedByHone("export mixed.hone --out . --name k" + target), notTimed);
        QVERIFY(!fs::exists("libk.so"));
        for (const QString& symbol : undefinedSymbolsOf("libk.a"))
            QVERIFY2(!inHardware && symbol.startsWith("__aeabi_") && !symbol.contains("mem"),
                     qPrintable(symbol));
        QCOMPARE(runFirmware(flags, "k_check", "k_check.c libk.a"), "");

        // The check is able to fail.
        writeFile("k_check.c", textOf("k_check.c")
                                   .replace("0x9e3779b97f4a7c15u", "0x1e3779b97f4a7c15u")
                                   .toStdString());
        VERIFY_SAYS(runFirmware(flags, "k_check", "k_check.c libk.a"), "status 1");
    }

    void aNetworkRunsOnCortexMAndIsRebuiltFromItsManifest() {
        const QString model = "export '" HONE_FIXTURES "/onnx/small_net.onnx' --name net";
        VERIFY_SAYS(
            printedByHone(model + " --out one --runtime-option check-elements=64" + cortexM4),
            notTimed);
        QCOMPARE(runFirmware(m4Flags, "net_check", "one/net_check.c one/libnet.a"), "");
        VERIFY_SAYS(printedByHone(model + " --out two --schedule one/manifest.json"), "cortex-m4");
        QVERIFY(readTextFile("one/libnet.a") == readTextFile("two/libnet.a"));
    }

    void crtRunsAThreadedScheduleOnOneThread() {
        const QString task = " dense M=64 N=96 K=80 --threads 2";
        writeFile("two.schedule", "hone-schedule 1\nparallel S.i:1\n");
        VERIFY_SAYS(printedByHone("measure" + task + " --schedule two.schedule"),
                    "the best so far");
        VERIFY_SAYS(printedByHone("export" + task + " --runtime crt --out . --name k --cc 'cc" +
                                  strict + "'"),
                    "1 thread.\n" + notTimed + ": the schedule is that of trial 1");
        QCOMPARE(undefinedSymbolsOf("libk.a"), QStringList());
        QCOMPARE(run("cc k_check.c libk.a -o check" + strict), "");
        VERIFY_SAYS(run("./check"), "ok: Y");
    }

    void kernelsAreFoundByName_data() {
        QTest::addColumn<QString>("options");
        QTest::newRow("cpp") << " --cpu " + QString::fromStdString(crossTarget("").cpu) +
                                    " --cc 'cc" + strict + "'";
        QTest::newRow("crt") << cortexM4 + " --cc 'arm-none-eabi-gcc" + strict + "'";
    }

    void kernelsAreFoundByName() {
        QFETCH(QString, options);
        writeFile("twice.hone",
                  "in X: f32[20]\nconst bias: f32[20]\nout Y[i: 20] = 2 * X[i] + bias[i]\n");
        writeFile("total.hone", "in X: f32[20]\nout S[] = sum(i: 20) X[i]\n");
        for (const QString name : {"twice", "total"})
            VERIFY_SAYS(
                printedByHone(
                    QString("export %1.hone --out . --name %1 --runtime-option system-lib=true")
                        .arg(name) +
                    options),
                "Exported");
        // One comes by its header, and the other by its flags.
        const QString inputs = "-xc -include twice.h '" HONE_FIXTURES
                               "/export/by_name.c.in' -xnone libtwice.a " +
                               run("env PKG_CONFIG_PATH=. pkgconf --cflags --libs total");
        if (fs::exists("libtotal.so")) {
            QCOMPARE(run("cc -Wl,--gc-sections -o image " + inputs + strict), "");
            QCOMPARE(run("./image"), "");
        } else {
            QCOMPARE(runFirmware(m4Flags, "main", inputs + " -Wno-missing-prototypes"), "");
        }
        VERIFY_SAYS(printedByHone("export total.hone --out . --name total" + options), "Exported");
        QVERIFY(fs::exists("hone-system-lib.h"));
    }

    void theScheduleAloneRebuildsTheSameBytes_data() {
        QTest::addColumn<QString>("task");
        QTest::addColumn<QString>("listing");
        QTest::newRow("cpu") << " conv2d H=9 W=9 CI=8 CO=16 --threads 2" << "k.s";
        QTest::newRow("vulkan") << " dense M=8 N=16 K=8 --target vulkan" << "k.spirv.txt";
    }

    void theScheduleAloneRebuildsTheSameBytes() {
        QFETCH(QString, task);
        QFETCH(QString, listing);
        VERIFY_SAYS(printedByHone("tune" + task + " --trials 1 --json"), "best_trial");
        const QString rest = " --name k --emit asm --emit trace --runtime-option check-elements=9";
        VERIFY_SAYS(printedByHone("export" + task + " --out one" + rest), "Exported trial 1");
        const Trace trace = traceFromJson(textOf("one/k.trace.json").toStdString());
        QVERIFY(trace.steps() == loadTrial(*openDatabase("hone.db"), 1).trace.steps());
        fs::remove("hone.db");

        writeFile("k.schedule",
                  "\xef\xbb\xbf" + textOf("one/k.schedule").replace("\n", "\r\n").toStdString());
        VERIFY_SAYS(printedByHone("export --schedule k.schedule --out two" + rest), notTimed);
        for (const QString& file : QStringList{"libk.a", "libk.so", "k.schedule", listing})
            QVERIFY2(readTextFile("one/" + file.toStdString()) ==
                         readTextFile("two/" + file.toStdString()),
                     qPrintable(file));
    }

    void readsAVersion1Schedule() {
        VERIFY_SAYS(printedByHone("export --schedule '" HONE_FIXTURES
                                  "/export/version1.schedule' --out . --name k --emit ir"),
                    "dense M=4 N=6 K=5 for cortex-m4");
        VERIFY_SAYS(textOf("k.ll"), "@k_hone_kernel_compute(");
    }

    void takesWhatWasTunedOnAnotherMachine() {
        test::Bench board;
        board.target = crossTarget("aarch64-linux-gnu", "cortex-a76");
        board.target.model = "board";
        board.session.tune({{{loadWorkload("matmul", {{"M", "16"}, {"N", "16"}, {"K", "16"}})}},
                            board.target,
                            {.trials = 1}});
        VERIFY_SAYS(printedByHone("import '" + QString::fromStdString(board.path) + "' --json"),
                    "added");
        const QString line = "export matmul M=16 N=16 K=16 --out . --name k";
        VERIFY_SAYS(printedByHone(line + " --target stored:1"), "Exported trial 1");
        VERIFY_SAYS(run("readelf -h libk.so"), "AArch64");
        VERIFY_SAYS(printedByHone(line + " --triple aarch64-linux-gnu --cpu cortex-a76"),
                    "that of trial 1, on board");
        VERIFY_SAYS(printedByHone(line + " --triple aarch64-linux-gnu --cpu cortex-a53"),
                    "the analytic model's choice");
    }

    void refuses_data() {
        QTest::addColumn<QString>("options");
        QTest::addColumn<QString>("cause");
        const QString task = "matmul M=4 N=4 K=4 ";
        QTest::newRow("triple") << task + "--triple riscv64-linux-gnu"
                                << "cannot generate code for the triple";
        QTest::newRow("system") << task + "--triple aarch64-apple-darwin"
                                << "cannot generate code for the triple";
        QTest::newRow("32-bit x86") << task + "--triple x86_64-linux-gnu --cpu i686" << "x86-64-v3";
        QTest::newRow("other profile")
            << task + "--triple thumbv7em-none-eabi --cpu cortex-m0" << "are: cortex-m4, cortex-m7";
        QTest::newRow("no unit") << task + "--triple thumbv6m-none-eabihf" << "end it in -eabi";
        QTest::newRow("hosted runtime") << task + "--runtime cpp" + cortexM4 << "use runtime 'crt'";
        QTest::newRow("wrong compiler")
            << task + "--runtime crt --triple x86_64-linux-gnu --cc arm-none-eabi-gcc"
            << "for another processor";
        QTest::newRow("device") << task + "--target vulkan" + cortexM4 << "no other --target";
        QTest::newRow("knob") << task + "--fix C.nothing=1" + cortexM4 << "no knob 'C.nothing'";
        QTest::newRow("no workload") << "--schedule plain" << "does not hold its workload";
        QTest::newRow("newer schedule") << "--schedule newer" << "newer:2";
        QTest::newRow("IR of a shader")
            << task + "--schedule plain --target vulkan --emit ir" << "no LLVM IR";
    }

    void refuses() {
        QFETCH(QString, options);
        QFETCH(QString, cause);
        writeFile("plain", "hone-schedule 1\n");
        writeFile("newer", "hone-schedule 1\n#: {\"version\": 2}\n");
        VERIFY_SAYS(printedByHone("export " + options + " --out out --name k"), cause);
        QVERIFY(!fs::exists("out"));
    }
};

QTEST_GUILESS_MAIN(ShippingTest)
#include "tst_shipping.moc"
