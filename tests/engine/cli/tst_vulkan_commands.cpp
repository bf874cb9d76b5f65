/// The real `hone` on a Vulkan device. Its workers run under the validation layer, whose every
/// message fails a trial.
#include "db/write_file.h"
#include "engine/frontend/workload.h"
#include "engine/measure/machine.h"
#include "engine/support/command.h"
#include "engine/support/text_file.h"
#include "tests/support/errors.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;

namespace {

const QString smallProduct = "matmul M=33 N=24 K=40 --target vulkan ";

constexpr const char* layerText = R"(
in X: f32[37, 65]
const W: f32[65, 20]
table bias: f32[2] = [0.5, -1]
S[i: 37, j: 20] = sum(k: 65) X[i, k] * W[k, j]
E[i: 37, j: 20] = exp(S[i, j] + bias[j % 2])
total[i: 37] = sum(j: 20) E[i, j]
out Y[i: 37, j: 20] = E[i, j] / total[i]
)";

QString printedBy(const QString& line) {
    return QString::fromStdString(runCommand(splitCommand(line.toStdString())));
}

QString honeLine(const QString& arguments, const QString& environment) {
    return QString("env HONE_VULKAN_VALIDATE=1 %1 '%2' %3 --db test.db --quiet")
        .arg(environment, HONE_EXECUTABLE, arguments);
}

QString textOf(const QString& arguments, const QString& environment = {}) {
    return printedBy(honeLine(arguments, environment));
}

QJsonObject objectIn(const QString& text) {
    return QJsonDocument::fromJson(text.mid(text.indexOf('{')).toUtf8()).object();
}

QJsonObject jsonOf(const QString& arguments) {
    return objectIn(textOf(arguments + " --json"));
}

QString refusalOf(const QString& arguments, const QString& environment = {}) {
    return test::errorFrom([&] { textOf(arguments, environment); }).what();
}

QString contentOf(const QString& file) {
    return QString::fromStdString(readTextFile(file.toStdString()));
}

} // namespace

class VulkanCommandsTest : public QObject {
    Q_OBJECT

    std::optional<QTemporaryDir> m_folder;

private slots:
    void init() { QDir::setCurrent(m_folder.emplace().path()); }
    void cleanup() { QDir::setCurrent(QDir::tempPath()); }

    /// One search takes them all, since starting a driver costs more than a small trial.
    void tunesEveryBuiltin() {
        QStringList workloads{"matmul M=65 N=65 K=65", "softmax M=37 N=1021",
                              "matmul M=2 N=3 K=70001"}; // The last passes lavapipe's loop limit.
        for (const BuiltinWorkload& builtin : builtinWorkloads()) {
            QString line = builtin.name.c_str();
            for (int size = 0; const Parameter& parameter : loadWorkload(builtin.name).parameters)
                if (QString::fromStdString(parameter.value).toInt() > 8)
                    line += QString(" %1=%2").arg(parameter.name.c_str()).arg(9 - size++ % 3);
            workloads << line;
        }
        const QJsonArray tasks =
            jsonOf(QString("tune %1 --target vulkan --scheduler round-robin --batch 1 --trials %2")
                       .arg(workloads.join(' '))
                       .arg(2 * workloads.size()))["tasks"]
                .toArray();
        QCOMPARE(tasks.size(), workloads.size());
        for (const QJsonValue task : tasks) {
            if (task["failed"].toInt(-1) != 0)
                QFAIL(
                    qPrintable(textOf("list " + task["workload"].toString() + " --target vulkan")));
            QVERIFY(task["best_seconds"].toDouble() > 0);
        }
    }

    void browsesAndExperiments() {
        const QJsonObject tuned = jsonOf("tune " + smallProduct + "--trials 4");
        QCOMPARE(tuned["target"].toString().toStdString(), describe(localTarget({"vulkan"})));
        QCOMPARE(jsonOf("tune --resume 1 --trials 2")["run"].toInt(), 1);
        QCOMPARE(jsonOf("tune matmul M=33 N=24 K=40 --trials 1")["preloaded"].toInt(-1), 0);
        QCOMPARE(jsonOf("list")["workloads"].toArray().size(), 2);

        QVERIFY(textOf("show 1 --code glsl").contains("layout(local_size_x"));
        QVERIFY(textOf("show 1 --code spirv").contains("OpEntryPoint GLCompute"));
        QVERIFY(textOf("show 1 --code dispatches").contains("writes C"));
        QCOMPARE(textOf("show 1 --code asm"), textOf("show 1 --code spirv"));
        QVERIFY(refusalOf("show 7 --code glsl").contains("has no 'glsl'"));
        QVERIFY(refusalOf("explain 1 7").contains("different targets"));

        writeFile("plain.schedule", "hone-schedule 1\n");
        const QString knob = jsonOf("show 1")["decisions"].toObject().keys().last();
        for (const QString& line :
             QStringList{"show 1", "diff 1 2", "explain 1 2", "sweep 1 " + knob, "list",
                         "list " + smallProduct, "targets",
                         "measure " + smallProduct + "--schedule plain.schedule --parent 1"})
            QVERIFY2(textOf(line).contains("software driver") ||
                         !isSoftwareDriver(localTarget({"vulkan"})),
                     qPrintable(line));
    }

    void listsTheDevices() {
        const QJsonArray all = jsonOf("targets")["targets"].toArray();
        QCOMPARE(all.size(), 1 + std::ssize(thisMachine(true).devices));
        QCOMPARE(all[1]["name"].toString(), "vulkan:0");
        QVERIFY(all[1]["peak_gflops"]["f32"].toDouble() > 0);
        QVERIFY(all[1]["gigabytes_per_second"]["copy"].toDouble() > 0);
        QVERIFY(refusalOf("targets --target vulkan:first").contains("is a number"));
        QVERIFY(refusalOf("tune " + smallProduct + "--cold").contains("is for the CPU"));
        QVERIFY(refusalOf("tune " + smallProduct + "--threads 2").contains("is for the CPU"));
    }

    void withoutVulkanTheCpuWorks_data() {
        QTest::addColumn<QString>("environment");
        QTest::addColumn<QString>("package");
        QTest::newRow("no driver") << "VK_DRIVER_FILES=/none.json" << "mesa-vulkan-drivers";
        QTest::newRow("no loader") << "LD_LIBRARY_PATH=." << "libvulkan1";
    }

    void withoutVulkanTheCpuWorks() {
        QFETCH(QString, environment);
        QFETCH(QString, package);
        writeFile("libvulkan.so.1", std::string(4096, 'x'));
        QVERIFY(refusalOf("tune " + smallProduct, environment).contains(package));
        QVERIFY(!QFile::exists("test.db"));
        QVERIFY(textOf("targets", environment).contains(package));
        QVERIFY(textOf("tune matmul M=8 N=8 K=8 --trials 1", environment).contains("0 failed"));
    }

    void anExportServesAnotherProgram() {
        writeFile("layer.hone", layerText);
        QCOMPARE(jsonOf("tune layer.hone --target vulkan --trials 3")["failed"].toInt(-1), 0);
        QVERIFY(refusalOf("export layer.hone --target vulkan --out . --name layer --runtime cpp")
                    .contains("use runtime 'vulkan'"));
        QCOMPARE(jsonOf("export layer.hone --trial 1 --out . --name layer")["runtime"], "vulkan");

        printedBy(QString("cc -I. -o engine -xc '%1/vulkan/engine.c.in' -xnone liblayer.a -lvulkan "
                          "-lm -pthread")
                      .arg(HONE_FIXTURES));
        const QString validated =
            "env VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation "
            "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT ";
        const QString printed = printedBy(validated + "./engine");
        QVERIFY2(printed.endsWith("right\n") && !printed.contains("Validation"),
                 qPrintable(printed));
        printedBy("cc -o check layer_check.c ./liblayer.so");
        QVERIFY(printedBy("env LD_LIBRARY_PATH=. ./check").contains("ok: Y"));
        const Error lacking = test::errorFrom(
            [] { printedBy("env LD_LIBRARY_PATH=. VK_DRIVER_FILES=/none.json ./check"); });
        QVERIFY(QString(lacking.what()).contains("returned NULL"));
    }

    void anExportTakesEveryType() {
        const QString workload = HONE_FIXTURES "/export/every_type.hone";
        QCOMPARE(jsonOf("tune " + workload + " --target vulkan --trials 2")["failed"].toInt(-1), 0);
        QCOMPARE(jsonOf("export " + workload + " --trial 1 --out . --name k")["runtime"], "vulkan");
        printedBy("cc -o check k_check.c libk.a -pthread -ldl");
        const QString printed =
            printedBy("env VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation ./check");
        QVERIFY2(printed.contains("ok: e") && !printed.contains("Validation"), qPrintable(printed));
    }

    void aManifestTellsHowToLaunchAndNoShaderGoesStale() {
        writeFile("plain.schedule", "hone-schedule 1\n");
        writeFile("wide.hone", "in X: f64[70]\nout Y[i: 70] = X[i] * X[i]");
        for (const QString workload : {"softmax M=4 N=8", "wide.hone"}) {
            jsonOf("measure " + workload + " --target vulkan --schedule plain.schedule");
            jsonOf("export " + workload + " --target vulkan --out kernel --name k");
        }
        const QJsonValue manifest = objectIn(contentOf("kernel/manifest.json"));
        QVERIFY(manifest["required_features"].toArray().contains("shaderFloat64"));
        const QJsonValue launch = manifest["vulkan"]["run"][0];
        QVERIFY(launch["grid"][0].toInt() * launch["workgroup"][0].toInt() >= 70);
        QCOMPARE(launch["bindings"].toArray().size(), 2);
        QCOMPARE(manifest["vulkan"]["buffers"][1]["bytes"].toInt(), 560);
        QCOMPARE(QDir("kernel").entryList({"*.spv"}), QStringList{launch["spirv"].toString()});
        printedBy("spirv-val --target-env vulkan1.1 kernel/" + launch["spirv"].toString());
        QVERIFY(contentOf("kernel/" + launch["glsl"].toString()).startsWith("#version"));
    }
};

QTEST_GUILESS_MAIN(VulkanCommandsTest)
#include "tst_vulkan_commands.moc"
