/// From the key of a TVM workload to the built-in that is most like it.
#include "engine/frontend/tvm/workload_key.h"
#include "engine/frontend/workload.h"
#include "tests/support/errors.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

using namespace hone;
using namespace hone::test;

class TvmKeysTest : public QObject {
    Q_OBJECT
private slots:
    void guessesTheBuiltin_data() {
        QTest::addColumn<QString>("key");
        QTest::addColumn<QString>("splits");
        QTest::addColumn<QString>("expected");
        // H stands for a hash, and apostrophes for quotes. A split is EXTENT:LEVELS.
        const auto row = [](const char* key, const char* splits, const char* expected) {
            QTest::newRow(qPrintable(QString(key) + splits))
                << QString(key).replace("[H", "['" + QString(32, 'a') + "'").replace('\'', '"')
                << splits << expected;
        };
        row("['mine',1,2,3]", "48:3 40:3 32:1", "matmul M=48 N=40 K=32");
        row("['matmul_add',48,32,40,'float32']", "", "matmul M=48 N=40 K=32");
        row("['mine']", "4:4 8:4 6:4 5:2", "batch_matmul batch=4 M=8 N=6 K=5");
        row("['mine']", "1:3 16:3 7:3 7:3 4:1 3:1 3:1",
            "conv2d_nchw N=1 H=7 W=7 CI=4 CO=16 R=3 stride=1");
        row("[H]", "1:3 7:3 7:3 16:3 3:1 3:1 4:1", "conv2d N=1 H=7 W=7 CI=4 CO=16 R=3 stride=1");
        row("[H,[1,32,32,3],[7,7,3,8],[1,1,1,8],[1,16,16,8]]", "",
            "conv2d N=1 H=32 W=32 CI=3 CO=8 R=7 stride=2 pad=3");
        row("[H,1,14,14,8,1,1,8,4,1,7,7,4]", "",
            "conv2d N=1 H=14 W=14 CI=8 CO=4 R=1 stride=2 pad=0");
        row("[H,[1,14,14,8],[4,4,8,8],[1,14,14,8]]", "",
            "conv2d N=1 H=14 W=14 CI=8 CO=8 R=3 stride=1");
        row("[H,[1,14,14,8],[3,3,8,1],[1,14,14,8]]", "", "depthwise_conv2d N=1 H=14 W=14 C=8 R=3");
        row("[H,[1,2,14,14,8],[4,2,3,3,8,16],[1,4,7,7,16]]", "",
            "conv2d_nchw N=1 H=14 W=14 CI=16 CO=64 R=3 stride=2 pad=1");
        row("[H,[1,16,16,8],[1,1,1,8],[1,8,8,8]]", "", "max_pool2d N=1 H=16 W=16 C=8 R=3 stride=2");
        row("[H,[1,256,56,56],[64,256,1,1],[1,64,56,56]]", "",
            "conv2d_nchw N=1 H=56 W=56 CI=256 CO=64 R=1");
        row("[H,1,7,7,32,1,1,1,32]", "", "avg_pool2d N=1 H=7 W=7 C=32 R=7 stride=7 pad=0");
        row("[H,1,512,10,512,1,10,1,10]", "", "dense M=1 N=10 K=512");
        row("[H,1,1000,1,1000]", "", "softmax M=1 N=1000");
        row("['conv2d_nchw.cuda',[['TENSOR',[1,8,9,9],'float16'],['TENSOR',[4,4,3,3],'float16'],2,["
            "1,1],1]]",
            "", "conv2d_nchw N=1 H=9 W=9 CI=8 CO=4 R=3 stride=2 pad=1 dilation=1 groups=2");
        row("['topi_x',[7],['depthwise_conv2d',[1,8,9,9,'float32'],[8,1,3,3,'float32'],[2,2],[1,1]]"
            "]",
            "", "no built-in");
        row("['topi_depthwise_conv2d',[7],['x',[1,8,9,9,'float32'],[8,1,3,3,'float32'],[2,2],[1,1]]"
            "]",
            "", "depthwise_conv2d N=1 H=9 W=9 C=8 R=3 stride=2 pad=1");
        row("['conv2d.x86',[['TENSOR',[1,8,9,9],'float32'],['TENSOR',[4,8,1,7],'float32']]]", "",
            "its filter is 1x7");
        row("['sparse_dense',4,4,4]", "", "it is sparse");
        row("a bare name", "", "no built-in");
    }

    void guessesTheBuiltin() {
        QFETCH(QString, key);
        QFETCH(QString, splits);
        QFETCH(QString, expected);
        QJsonArray steps;
        for (const QString& split : splits.split(' ', Qt::SkipEmptyParts))
            steps << QJsonArray{
                "SP",
                2,
                0,
                split.section(':', 0, 0).toInt(),
                QJsonArray::fromVariantList(QVariantList(split.back().digitValue(), 1)),
                1};
        const QJsonObject line{{"i", QJsonArray{0, QJsonArray{0, steps}}}};
        std::string found;
        const Error error = errorFrom([&] {
            const tvm::LikelyBuiltin likely = tvm::likelyBuiltinOf(
                tvm::parseWorkloadKey(key.toStdString(),
                                      key.contains("TENSOR") || key.contains("topi")),
                QJsonDocument(line).toJson().toStdString());
            found = describe(loadWorkload(likely.name, likely.sizes));
            QCOMPARE(QString::fromStdString(likely.evidence).contains("float16"),
                     key.contains("float16"));
        });
        found = found.empty() ? error.cause() : found;
        QVERIFY2(QString::fromStdString(found).startsWith(expected) ||
                     (found == error.cause() && QString::fromStdString(found).contains(expected)),
                 found.c_str());
    }
};

QTEST_APPLESS_MAIN(TvmKeysTest)
#include "tst_tvm_keys.moc"
