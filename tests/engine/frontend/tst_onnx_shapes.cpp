/// The importer's own shape rules and constant folding.
#include "engine/frontend/onnx/reader.h"
#include "engine/frontend/onnx/shapes.h"
#include "tests/support/onnx_file.h"
#include "tests/support/onnx_model.h"

#include <QTest>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

using namespace hone;
using namespace hone::onnx;
using namespace hone::test;

namespace {

QString describe(const Tensor& tensor) {
    return QString::fromStdString(tensor.shape
                                      ? typeName(tensor.type) + " " + shapeText(*tensor.shape)
                                      : tensor.unknownBecause);
}

bool nearlyEqual(double got, double want) {
    return got == want || std::abs(got - want) / (1 + std::abs(want)) <= 1e-5 ||
           (std::isnan(got) && std::isnan(want));
}

} // namespace

class OnnxShapesTest : public QObject {
    Q_OBJECT

private slots:
    void agreesWithOnnxCases() {
        const std::vector<std::string> names = onnxCaseNames();
        if (names.empty())
            QSKIP("libonnx-testdata is not installed");
        int shapes = 0;
        int folded = 0;
        QStringList faults;
        for (const std::string& name : names) {
            const OnnxCase given = readOnnxCase(name);
            Graph graph = readGraph(given.model);
            graph.declared.clear();
            const Inference inference = inferShapes(graph, {.tensors = given.given});
            const QString label = QString::fromStdString(name) + ": ";
            if (!inference.misfits.empty())
                faults << label + inference.misfits.begin()->second.c_str();
            for (const auto& [output, want] : given.expected) {
                const Tensor& got = inference.scope[output];
                shapes += got.shape ? 1 : 0;
                folded += got.values ? 1 : 0;
                // This release stores bf16 as uint16.
                const bool sameType =
                    got.type == want.type || name.find("BFLOAT16") != std::string::npos;
                if (got.shape && (got.shape != want.shape || !sameType))
                    faults << label + describe(got) + ", not " + describe(want);
                else if (got.values &&
                         !std::ranges::equal(*got.values, want.values.value(), nearlyEqual))
                    faults << label + "its values differ";
            }
        }
        qInfo("%zu cases: %d results have a shape, and %d are folded", names.size(), shapes,
              folded);
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QVERIFY(shapes >= 1025);
        QVERIFY(folded >= 267);
    }

    void derivesShape_data() {
        QTest::addColumn<int>("opset");
        QTest::addColumn<QString>("nodes");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, int opset, const QString& nodes,
                            const char* expected) {
            QTest::newRow(name) << opset << nodes << expected;
        };
        const auto list = [](const char* name, const char* values) {
            return QString("%1 = Constant<value_ints = [%2]>() ").arg(name, values);
        };
        row("newer layers", 23,
            "a = Gelu(x) b = GroupNormalization<num_groups = 2>(a, x, x) y = RMSNormalization(b, "
            "x)",
            "f32 2x6x5x7");
        row("uneven split", 18, "a, b, y = Split<axis = 3, num_outputs = 3>(x)", "f32 2x6x5x1");
        row("pad with axes", 18, list("p", "1, 2") + list("a", "-2") + "y = Pad(x, p, , a)",
            "f32 2x6x8x7");
        row("axes as an input", 18, list("a", "1, -1") + "y = ReduceMean<keepdims = 0>(x, a)",
            "f32 2x5");
        row("axes as an attribute", 11, "y = ReduceMean<axes = [1]>(x)", "f32 2x1x5x7");
        row("no axes, no reduction", 18, "y = ReduceL2<noop_with_empty_axes = 1>(x)",
            "f32 2x6x5x7");
        row("dilated average", 19, "y = AveragePool<kernel_shape = [2, 2], dilations = [2, 3]>(x)",
            "f32 2x6x3x4");
        row("no window starts in the padding", 22,
            "y = MaxPool<kernel_shape = [2, 2], strides = [2, 3], pads = [1, 0, 1, 0], ceil_mode = "
            "1>(x)",
            "f32 2x6x3x3");
        row("resize along axes", 18,
            "s = Constant<value_floats = [1.5, 0.5]>() y = Resize<axes = [3, 2]>(x, , s)",
            "f32 2x6x2x10");
        row("resize keeping the aspect", 18,
            list("s", "10, 10") +
                "y = Resize<axes = [2, 3], keep_aspect_ratio_policy = \"not_larger\">(x, , , s)",
            "f32 2x6x7x10");
        row("attention", 23, "y = Attention(x, x, x)", "f32 2x6x5x7");
        row("chain of shapes", 14,
            list("i", "0, -1") + list("rest", "-1") +
                "s = Shape(x) g = Gather(s, i) c = Concat<axis = 0>(g, rest) y = Reshape(x, c)",
            "f32 2x7x30");
        row("chain through floats", 15,
            "s = Shape<start = 2>(x) f = Cast<to = 1>(s) h = Constant<value_float = 0.5>() m = "
            "Mul(f, h) "
            "d = Ceil(m) i = Cast<to = 7>(d) y = ConstantOfShape(i)",
            "f32 3x4");
        row("known branch", 16,
            "n = Size(x) c = Equal(n, n) y = If<then_branch = t () => (float[] a) { a = Flatten(x) "
            "}, "
            "else_branch = e () => (float[] b) { b = Relu(x) }>(c)",
            "f32 2x210");
        row("branches that agree", 16,
            "y = If<then_branch = t () => (float[] a) { a = Abs(x) }, else_branch = e () => "
            "(float[] b) { b = Relu(x) }>(flag)",
            "f32 2x6x5x7");
        row("branches that differ", 16,
            "y = If<then_branch = t () => (float[] a) { a = Flatten(x) }, else_branch = e () => "
            "(float[] b) { b = Relu(x) }>(flag)",
            "the shape after If depends on the branch taken");
        row("nodes out of order", 13, "y = Flatten<axis = 3>(a) a = Relu(x)", "f32 60x7");
        row("values of an input", 13, "s = Cast<to = 7>(flag) y = Expand(x, s)",
            "the shape after Expand depends on values that are known only at run time");
        row("unknown operator", 13, "a = Novelty(x) y = Relu(a)",
            "Hone has no shape rule for Novelty");
        row("misfit", 13, list("s", "4, 4") + "y = Reshape(x, s)",
            "an earlier node does not fit its inputs");
    }

    void derivesShape() {
        QFETCH(int, opset);
        QFETCH(QString, nodes);
        QFETCH(QString, expected);
        const ModelFile file(
            modelBytes(fmt::format("g (float[2, 6, 5, 7] x, bool[1] flag) => (float[] y) {{ {} }}",
                                   nodes.toStdString()),
                       opset));
        const Graph graph = readGraph(file.path());
        QCOMPARE(describe(inferShapes(graph, bindInputs(graph.inputs, {})).scope["y"]), expected);
    }
};

QTEST_GUILESS_MAIN(OnnxShapesTest)
#include "tst_onnx_shapes.moc"
