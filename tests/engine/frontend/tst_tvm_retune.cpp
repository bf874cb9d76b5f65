#include "engine/ir/interpreter.h"
#include "engine/ir/structure.h"
#include "engine/ir/useful_work.h"
#include "engine/library/import/import.h"
#include "engine/library/import/tvm_workloads.h"
#include "engine/support/lists.h"
#include "tests/support/errors.h"
#include "tests/support/space_cases.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace hone;
using namespace hone::test;

namespace {

enum class Release : std::uint8_t { Old, Layout22, Names24, Types26 };

/// Writes a module's table of nodes as one of TVM's releases does. Nodes are their places in it.
class ModuleWriter {
public:
    using Nodes = QList<int>;
    struct Axis {
        int variable;
        int extent;
        bool reduces = false;
    };

    explicit ModuleWriter(Release release) : m_release(release) { add(isOld() ? "" : "None", {}); }

    int object(QString type, const QVariantMap& fields) {
        if (m_release >= Release::Names24 && type.startsWith("Block"))
            type.prepend('S');
        QJsonObject data;
        for (const QString& key : fields.keys()) {
            if (key == "dtype" && m_release == Release::Types26 && !type.endsWith("Type"))
                data["ty"] = object("PrimType", {{key, fields[key]}});
            else
                data[key] = isOld() ? fields[key].toString() : QJsonValue::fromVariant(fields[key]);
        }
        return add((m_release >= Release::Names24 ? "tirx." : "tir.") + type,
                   {{isOld() ? "attrs" : "data", data}});
    }
    int text(const QString& text, const char* type = "String") {
        return add(type, {{isOld() ? "repr_str" : "data", text}});
    }
    int list(const Nodes& items, const char* type = "Array") {
        QJsonArray data;
        std::ranges::copy(items, std::back_inserter(data));
        return add(type, {{"data", data}});
    }
    int whole(int value) { return object("IntImm", {{"dtype", "int64"}, {"value", value}}); }
    int real(double value) { return object("FloatImm", {{"dtype", "float32"}, {"value", value}}); }
    int variable(const QString& name) {
        return object("Var", {{"dtype", "int64"}, {"name", text(name)}});
    }
    Axis axis(const QString& name, int extent, bool reduces = false) {
        return {variable(name), whole(extent), reduces};
    }
    int buffer(const QString& name, const Nodes& shape, const char* type = "float32") {
        if (m_release < Release::Types26)
            return object("Buffer",
                          {{"dtype", type}, {"name", text(name)}, {"shape", list(shape)}});
        return object("Var",
                      {{"name", text(name)},
                       {"ty", object("BufferType", {{"dtype", type}, {"shape", list(shape)}})}});
    }
    int of(const char* operation, int a, int b, const char* type = "float32") {
        return object(operation, {{"dtype", type}, {"a", a}, {"b", b}});
    }
    int call(const QString& name, const Nodes& arguments) {
        return object("Call", {{"op", text("tir." + name, "Op")}, {"args", list(arguments)}});
    }
    int load(int buffer, const Nodes& indices) {
        return object("BufferLoad", {{"buffer", buffer}, {"indices", list(indices)}});
    }
    int store(int buffer, const Nodes& indices, int value) {
        return object("BufferStore",
                      {{"buffer", buffer}, {"indices", list(indices)}, {"value", value}});
    }
    int sequence(const Nodes& statements) { return object("SeqStmt", {{"seq", list(statements)}}); }
    int let(int variable, int value, int body) {
        if (m_release < Release::Names24)
            return object("LetStmt", {{"var", variable}, {"value", value}, {"body", body}});
        return sequence({object("Bind", {{"var", variable}, {"value", value}}), body});
    }

    /// A block under a loop for each of its axes.
    int block(const QList<Axis>& axes, int body, int init = 0) {
        Nodes iterators;
        Nodes loops;
        for (const Axis& axis : axes) {
            iterators << object("IterVar", {{"var", axis.variable},
                                            {"iter_type", axis.reduces ? 2 : 0},
                                            {"dom", object("Range", {{"extent", axis.extent}})}});
            loops << variable("loop");
        }
        const int inner = object("Block", {{"name_hint", text("work")},
                                           {"iter_vars", list(iterators)},
                                           {"init", init},
                                           {"body", body}});
        int nest =
            object("BlockRealize",
                   {{"block", inner}, {"iter_values", list(loops)}, {"predicate", whole(1)}});
        for (qsizetype place = axes.size() - 1; place >= 0; --place)
            nest = object("For", {{"loop_var", loops[place]},
                                  {"min", whole(0)},
                                  {"extent", axes[place].extent},
                                  {"body", nest}});
        return nest;
    }

    WorkloadRecord imported(const Nodes& buffers, const Nodes& blocks) {
        QVariantMap fields{{"body", block({}, sequence(blocks))}, {"params", list(buffers)}};
        if (m_release < Release::Types26) {
            Nodes handles;
            Nodes pairs;
            for (const int buffer : buffers) {
                handles << variable("handle");
                pairs = Nodes{handles.back(), buffer} + pairs;
            }
            fields["params"] = list(handles);
            fields["buffer_map"] = list(pairs, "Map");
        }
        const int name = object("GlobalVar", {{"name_hint", text("main")}});
        const int root =
            object("IRModule", {{"functions", list({name, object("PrimFunc", fields)}, "Map")}});
        const QJsonObject graph{{isOld() ? "root" : "root_index", root}, {"nodes", m_nodes}};
        return importedWorkloadOf(
            tvm::metaSchedule,
            (QByteArray(8, '\0') + QJsonDocument(graph).toJson()).toBase64().toStdString());
    }

private:
    [[nodiscard]] bool isOld() const { return m_release == Release::Old; }
    int add(const QString& type, QJsonObject node) {
        node[isOld() ? "type_key" : "type"] = type;
        m_nodes << node;
        return static_cast<int>(m_nodes.size()) - 1;
    }

    Release m_release;
    QJsonArray m_nodes;
};

/// Up to 50 elements of the last stage, for the same made-up inputs in any workload.
std::vector<double> someResultsOf(const Program& program) {
    TensorValues given;
    double seed = 0;
    for (int stage = 0; stage < program.size(); ++stage) {
        if (program[stage].role != Role::Input && program[stage].role != Role::Constant)
            continue;
        given[stage].resize(program[stage].elementCount());
        for (double& value : given[stage])
            value = std::sin(seed += 1.7);
    }
    const int last = program.size() - 1;
    const Int count = program[last].elementCount();
    Interpreter interpreter(program, given);
    std::vector<double> results;
    for (Int offset = 0; offset < count; offset += count / 50 + 1)
        results.push_back(interpreter.element(last, offset));
    return results;
}

bool computesTheSame(const WorkloadRecord& imported, const Workload& expected) {
    if (imported.canonicalText.empty())
        qWarning("%s", imported.source.c_str());
    return std::ranges::equal(someResultsOf(parseWorkload(imported.canonicalText).program),
                              someResultsOf(expected.program), [](double a, double b) {
                                  return std::abs(a - b) <= 1e-6 * (1 + std::abs(b));
                              });
}

} // namespace

class TvmRetuneTest : public QObject {
    Q_OBJECT

private slots:
    void translatesAPaddedConvolutionOfEachRelease() {
        for (const Release release :
             {Release::Old, Release::Layout22, Release::Names24, Release::Types26}) {
            ModuleWriter m(release);
            const int data = m.buffer("in", {m.whole(9)});
            const int filter = m.buffer("fc1.weight", {m.whole(3)});
            const int padded = m.buffer("x", {m.whole(11)});
            const int result = m.buffer("x", {m.whole(5)});
            const auto p = m.axis("v_x", 11);
            const auto x = m.axis("x", 5);
            const auto r = m.axis("r", 3, true);
            const int inside = m.of("And", m.of("LE", m.whole(1), p.variable),
                                    m.of("LT", p.variable, m.whole(10)));
            const int pad =
                m.call("if_then_else",
                       {inside, m.load(data, {m.of("Sub", p.variable, m.whole(1))}), m.real(0)});
            const int tap =
                m.load(padded, {m.of("Add", m.of("Mul", x.variable, m.whole(2)), r.variable)});
            const int sum = m.of("Add", m.load(result, {x.variable}),
                                 m.of("Mul", tap, m.load(filter, {r.variable})));
            const WorkloadRecord imported = m.imported(
                {data, filter, result}, {m.block({p}, m.store(padded, {p.variable}, pad)),
                                         m.block({x, r}, m.store(result, {x.variable}, sum),
                                                 m.store(result, {x.variable}, m.real(0)))});
            QCOMPARE(imported.source, "");
            QCOMPARE(describe(imported), "work in=9 fc1.weight=3 x=5");
            QCOMPARE(imported.flops, 30);
            QCOMPARE(imported.bytes, 68);
            QVERIFY(structurallyEqual(
                parseWorkload(imported.canonicalText).program,
                parseWorkload("in X: f32[9]\nin F: f32[3]\nP[x: 11] = X[x - 1] else 0\n"
                              "out Y[x: 5] = sum(r: 3) P[x*2 + r] * F[r]")
                    .program));
        }
    }

    void translatesJointReductionsChoicesAndFunctions() {
        for (const Release release : {Release::Old, Release::Types26}) {
            ModuleWriter m(release);
            const int data = m.buffer("X", {m.whole(6)});
            const int total = m.buffer("total", {});
            const int top = m.buffer("top", {m.whole(1)});
            const int result = m.buffer("Y", {m.whole(6)});
            const auto k = m.axis("k", 6, true);
            const auto i = m.axis("i", 6);
            const int x = m.load(data, {k.variable});
            const int next = m.variable("next");
            const int both =
                m.let(next, m.of("Add", m.call("pow", {x, m.real(2)}), m.load(total, {})),
                      m.sequence(
                          {m.store(total, {}, next),
                           m.store(top, {m.whole(0)}, m.of("Max", m.load(top, {m.whole(0)}), x))}));
            const int starts = m.sequence({m.store(total, {}, m.real(0.5)),
                                           m.store(top, {m.whole(0)}, m.real(-3.4028234e38))});
            const int shifted = m.call(
                "if_then_else", {m.of("LT", m.whole(2), i.variable),
                                 m.load(data, {m.of("Sub", i.variable, m.whole(1))}), m.real(-2)});
            const int value = m.of(
                "Div", m.of("Sub", shifted, m.of("Sub", m.load(top, {m.whole(0)}), m.real(-1))),
                m.call("rsqrt", {m.call("sigmoid", {m.load(total, {})})}));
            QVERIFY(computesTheSame(
                m.imported({data, result}, {m.block({k}, both, starts),
                                            m.block({i}, m.store(result, {i.variable}, value))}),
                parseWorkload("in X: f32[6]\nS[] = sum(k: 6) X[k] * X[k]\nT[] = max(k: 6) X[k]\n"
                              "out Y[i: 6] = (select(i > 2, X[i - 1] else 9, -2) - T[] - 1) /\n"
                              "    sqrt(1 + exp(-S[] - 0.5))")));
        }
    }

    void translatesNarrowTypes() {
        for (const bool whole : {false, true}) {
            ModuleWriter m(Release::Types26);
            const char* narrow = whole ? "int8" : "float16";
            const char* wide = whole ? "int32" : "float16";
            const auto cast = [&](const char* type, int value) {
                return m.object("Cast", {{"dtype", type}, {"value", value}});
            };
            const auto k = m.axis("k", 6, true);
            const int data = m.buffer("X", {m.whole(6)}, narrow);
            const int total = m.buffer("S", {}, wide);
            const int result = m.buffer("Y", {}, narrow);
            const int x = cast(wide, m.load(data, {k.variable}));
            const int sum = m.of("Add", m.load(total, {}), m.of("Mul", x, x, wide), wide);
            const int clipped =
                m.of("Max", m.of("Min", m.load(total, {}), m.whole(127), wide), m.whole(0), wide);
            const WorkloadRecord imported = m.imported(
                {data, result},
                {m.block({k}, m.store(total, {}, sum), m.store(total, {}, m.whole(0))),
                 m.block({}, m.store(result, {}, whole ? cast(narrow, clipped) : clipped))});
            QCOMPARE(imported.source, "");
            const QString expected = "in X: %1[6]\nS[] = %2(sum(k: 6) X[k] * X[k])\n"
                                     "out Y[] = %1(max(min(S[], 127), 0))";
            QVERIFY2(
                structurallyEqual(
                    parseWorkload(imported.canonicalText).program,
                    workloadOf(expected.arg(whole ? "i8" : "f16", whole ? "i32" : "f16")).program),
                imported.canonicalText.c_str());
        }
    }

    void makesOpenSizesParamsAndKeepsRootsReal() {
        ModuleWriter m(Release::Layout22);
        const ModuleWriter::Axis i{m.variable("i"), m.variable("batch")};
        const int data = m.buffer("X", {i.extent});
        const int result = m.buffer("Y", {i.extent});
        const int root = m.call("sqrt", {m.load(data, {i.variable})});
        const WorkloadRecord imported =
            m.imported({data, result}, {m.block({i}, m.store(result, {i.variable}, root))});
        QCOMPARE(imported.bytes, 0);
        QVERIFY(structurallyEqual(
            parseWorkload(imported.canonicalText, "w", {{"batch", "7"}}).program,
            parseWorkload("in X: f32[7] range(0.5, 2)\nout Y[i: 7] = sqrt(X[i])").program));
    }

    void saysWhatTheLanguageCannotSay_data() {
        QTest::addColumn<QString>("reason");
        for (const char* reason : {"holds uint64", "no function 'lgamma'", "in place", "may wrap",
                                   "computes in int8", "divides integers", "not written once",
                                   "adds to what", "other than a sum", "too large"})
            QTest::newRow(reason) << reason;
    }

    void saysWhatTheLanguageCannotSay() {
        QFETCH(QString, reason);
        ModuleWriter m(Release::Old);
        const auto i = m.axis("i", reason == "not written once" ? 3 : 4);
        const int data = m.buffer("X", {m.whole(4)},
                                  reason == "holds uint64" ? "uint64"
                                  : reason == "may wrap"   ? "int32"
                                                           : "float32");
        const int result = m.buffer("Y", {m.whole(4)});
        const int own = m.load(result, {i.variable});
        int value = m.load(data, {i.variable});
        QList<ModuleWriter::Axis> axes{i};
        int init = 0;
        if (reason == "no function 'lgamma'")
            value = m.call("lgamma", {value});
        if (reason == "may wrap")
            value = m.object("Cast", {{"dtype", "int8"}, {"value", value}});
        if (reason == "computes in int8" || reason == "divides integers")
            value = m.of(reason == "divides integers" ? "FloorDiv" : "Add", value, value, "int8");
        if (reason == "in place" || reason == "adds to what" || reason == "other than a sum")
            value = m.of("Mul", own, value);
        if (reason == "adds to what" || reason == "other than a sum")
            axes << m.axis("k", 2, true);
        if (reason == "other than a sum")
            init = m.store(result, {i.variable}, m.real(1));
        for (int level = 0; reason == "too large" && level < 40; ++level)
            value = m.of("Add", value, value);
        const WorkloadRecord imported =
            m.imported({data, result}, {m.block(axes, m.store(result, {i.variable}, value), init)});
        QCOMPARE(imported.canonicalText, "");
        QVERIFY2(QString::fromStdString(imported.source).contains(reason), imported.source.c_str());
    }

    void translatesRealModules() {
        const std::filesystem::path samples = HONE_SAMPLES "/tvm-logs/metaschedule";
        if (!exists(samples))
            QSKIP("the sample logs are absent; see HONE_SAMPLES");
        const QTemporaryDir folder;
        const auto database = openDatabase(folder.filePath("hone.db").toStdString());
        for (const char* name :
             {"bennu-resnet34-cuda", "mlc-course-matmul-llvm-cuda", "rvv-dense-riscv"})
            importRecords(*database, samples / name);
        const std::vector<WorkloadRecord> stored =
            listOf(database->tasks(), &TaskSummary::workload);
        const auto isAmong = [&](const Workload& expected) {
            return std::ranges::any_of(stored, [&](const WorkloadRecord& imported) {
                return imported.bytes == externalBytes(expected.program) &&
                       computesTheSame(imported, expected);
            });
        };
        QVERIFY(isAmong(workloadOf("conv2d_nchw H=224 W=224 CI=3 CO=64 R=7 stride=2 pad=3")));
        QVERIFY(isAmong(workloadOf("softmax M=1 N=1000")));
        QVERIFY(isAmong(workloadOf("matmul M=128 N=128 K=128")));
        QVERIFY(isAmong(parseWorkload("in X: f32[64, 112, 112]\nout Y[c: 64, y: 56, x: 56] = "
                                      "max(r: 3, s: 3) X[c, 2*y + r - 1, 2*x + s - 1] else -inf")));
        QVERIFY(
            isAmong(parseWorkload("in X: f32[512, 49]\nout Y[c: 512] = sum(k: 49) X[c, k] / 49")));
        QVERIFY(isAmong(parseWorkload("in X: f32[512, 512]\nin F: f32[512, 512]\n"
                                      "out Y[i: 512, j: 512] = sum(k: 512) X[i, k] * F[j, k]")));
    }
};

QTEST_APPLESS_MAIN(TvmRetuneTest)
#include "tst_tvm_retune.moc"
