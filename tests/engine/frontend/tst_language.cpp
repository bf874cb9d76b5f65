/// The workload language: what text means, and what is said about text that means nothing.
#include "db/write_file.h"
#include "engine/frontend/workload.h"
#include "engine/ir/interpreter.h"
#include "engine/ir/printer.h"
#include "engine/ir/structure.h"
#include "engine/ir/useful_work.h"
#include "engine/support/text_file.h"
#include "tests/support/errors.h"
#include "tests/support/space_cases.h"

#include <QTemporaryDir>
#include <QTest>

#include <cmath>
#include <numeric>

using namespace hone;
using hone::test::errorFrom;

namespace {

using Values = std::vector<double>;

Program parse(const QString& text) {
    return parseWorkload(text.toStdString()).program;
}

/// The last stage, where each input and constant holds 1, 2, 3...
Values resultOf(const Program& program) {
    TensorValues given;
    for (const int tensor : externalTensors(program)) {
        given[tensor].resize(program[tensor].elementCount());
        std::iota(given[tensor].begin(), given[tensor].end(), 1);
    }
    return Interpreter(program, given).tensor(program.size() - 1);
}

void addMeaning(const char* name, const QString& text, const Values& values) {
    QTest::newRow(name) << "in X: f32[4]\n" + text << values;
}

/// `text` holds a '$' where the error belongs.
void addFault(const char* name, const QString& text, const QString& cause) {
    QTest::newRow(name) << "param N = 4, eps = 0.5\nin X: f32[N]\n" + text << cause;
}

void addSyntaxFaults() {
    addFault("stray character", "out Y[i: N] = X[i] $^ 2", "unexpected character '^'");
    addFault("non-ASCII", "out Y[i: N] = 2 $× X[i]",
             "unexpected character '×' (U+00D7), a multiplication sign");
    addFault("no-break space", "out Y[i: N] =$\u00A0X[i]", "U+00A0, a no-break space");
    addFault("zero-width space", "out Y[i: N] = X$\u200B[i]", "U+200B, a zero-width space");
    addFault("late byte-order mark", "$\uFEFFout Y[] = 1", "U+FEFF, a byte-order mark");
    addFault("minus sign", "out Y[] = 1e$\u22125", "type '-' in its place");
    addFault("smart quote", "in $\u201CZ\u201D: f32[N]", "(U+201C), a typographic quote");
    addFault("look-alike letter", "out Y[i: N] = $\u0425[i]", "(U+0425), a Cyrillic letter");
    addFault("emoji", "out Y[] = $\U0001F600", "(U+1F600), which is not ASCII");
    addFault("control character", "out Y[] = 1$\x1A", "U+001A, a control character");
    addFault("bad number", "out Y[i: N] = X[$2i]", "'2i' is not a number");
    addFault("huge literal", "out Y[] = $1e999", "beyond the range");
    addFault("unclosed", "out Y[i: N] = exp$(X[i]\nout Z[] = 1", "never closed");
    addFault("mismatched", "out Y[i: N] = (X[i$)]", "does not match the '[' at 3:17");
    addFault("unopened", "out Y[i: N] = X[i]$)", "closes nothing");
    addFault("cut short", "out Y[i: N] = X[i] +$\n\n", "the end of the file");
    addFault("no operator", "out Y[i: N] = X[i] $X[i]", "expected the end of the statement");
    addFault("leading operator", "out Y[i: N] = X[i]\n  $+ 1", "end of the line before");
    addFault("no extent", "out Y[i$] = X[i]", "expected ':'");
    addFault("no body", "out Y[i: N]$\n", "expected '='");
    addFault("unknown statement", "$input Z: f32[N]", "expected a statement");
    addFault("inner reduction", "out Y[] = 2 * $sum(i: N) X[i]", "needs brackets");

    addFault("reduction in a let", "let n = ($sum(k: 4) 1)", "only stand in a stage's body");
    addFault("reduction as an index", "out Y[] = X[$(sum(k: 2) 1)]", "not an integer");
    addFault("empty reduction", "out Y[] = sum($) 1", "an axis to reduce over");
    addFault("stray else", "out Y[i: N] = (X[i] + 1) $else 0", "directly follow a read");
    addFault("chain", "out Y[i: N] = select(0 < i $< 2, 1, 0)", "cannot be chained");
    addFault("stray hint", "$@no_split_at_inner(i)\nin Z: f32[N]", "before a stage");
    addFault("half a range", "in Z: f32[N] $range(1)", "a lowest and a highest");
    addFault("inf as a name", "param $inf = 3", "cannot be a name");
}

void addNameFaults() {
    addFault("unknown name", "out Y[i: N] = X[$j]", "no axis, param or let is named 'j'");
    addFault("case matters", "out Y[i: N] = $x[i]", "no tensor is named 'x'");
    addFault("unknown function", "out Y[i: N] = $sinh(X[i])", "no function is named 'sinh'");
    addFault("unknown type", "in Z: $f8[N]", "no type is named 'f8'");
    addFault("unknown hint", "@$unroll(i)\nout Y[i: N] = X[i]", "no hint is named");
    addFault("hinted axis", "@no_split_at_inner($k)\nout Y[i: N] = X[i]", "no axis named 'k'");
    addFault("twice", "let $X = 3", "already declared on line 2");
    addFault("axis twice", "out Y[i: N] = sum($i: N) X[i]", "already has an axis");
    addFault("axis twice, further in", "out Y[i: N] = 1 + (sum($i: N) X[i])", "already an axis");
    addFault("axis after its reduction", "out Y[] = (sum(k: N) X[k]) + X[$k]", "is named 'k'");
    addFault("name of a reduction", "Y[] = 1 + (sum(k: N) X[k])\nout Z[] = $Y_sum[]",
             "no tensor is named");
    addFault("axis as param", "out Y[$N: 4] = 1", "same name");
    addFault("axis as tensor", "out Y[$Z: 4] = 1\nout Z[] = 1", "same name");
    addFault("recursion", "out Y[i: N] = $Y[i]", "its own definition");
    addFault("too early", "out Y[i: N] = $Z[i]\nZ[i: N] = 1", "declaration on line 4");
    addFault("no indices", "out Y[i: N] = $X", "needs indices");
    addFault("shape from an axis", "out Y[i: N, j: $i + 1] = X[j]", "only a reduction's extent");
    addFault("no output", "$Y[i: N] = X[i]", "no output");
}

void addTypeFaults() {
    addFault("rank", "out Y[i: N] = $X[i, 0]", "takes 1 index, not 2");
    addFault("arity", "out Y[i: N] = $max(X[i])", "takes 2 arguments, not 1");
    addFault("mixed", "in Z: f64[N]\nout Y[i: N] = X[i] $+ Z[i]", "f32 on one side and f64");
    addFault("axis beyond i32", "out Y[] = sum(i: 3000000000) X[0] * $i", "beyond i32");
    addFault("float extent", "in Z: f32[$eps]", "'eps' is not an integer");
    addFault("float index", "out Y[i: N] = X[i * $1.0]", "not an integer");
    addFault("gather", "out Y[i: N] = X[$X[i]]", "not an integer");
    addFault("axis product", "out Y[i: 2] = X[i $* i]", "multiplied by a constant");
    addFault("axis divisor", "out Y[i: 2] = X[2 $/ i]", "divided by a constant");
    addFault("value remainder", "out Y[i: N] = X[i] $% 2", "applies to indices");
    addFault("condition as value", "out Y[i: N] = X[i] $> 0", "not a value");
    addFault("value as condition", "out Y[i: N] = select($X[i], 1, 0)", "not a condition");
    addFault("else a read", "out Y[i: N] = X[i] else $X[0]", "not a constant");
    addFault("table row", "table T: f32[2, 2] = [[1, 2], $[3]]", "a list of 2 here, not 1");
    addFault("table depth", "table T: f32[1] = [$[1]]", "found a list");
    addFault("backward range", "in Z: f32[N] range($2, 1)", "lowest value first");
    addFault("endless range", "in Z: f32[N] range($0, 1e39)", "must be finite");
    addFault("requirement", "require N > 0 and $N % 3 == 0", "'N % 3 == 0', and here N = 4");
}

void addSizeFaults() {
    addFault("outside", "out Y[i: N] = $X[i + 1]",
             "'X[i + 1]' can fall outside 'X': 'i + 1' ranges over 1..4, but only 0..3 exist");
    addFault("select is no guard", "out Y[i: N] = select(i > 0, $X[i - 1], 0)", "over -1..2");
    addFault("else binds to one read", "out Y[i: 5] = $X[i] + X[i] else 0", "can fall outside");
    addFault("correlated", "out Y[i: 99] = $X[i - (i / 5)*5]", "ranges over 0..4");
    addFault("zero", "in Z: f32[$N - 4]", "at least 1, but 'N - 4' is 0");
    addFault("negative", "out Y[i: $-N] = 1", "'-N' is -4");
    addFault("division by zero", "let M = N $% (N - 4)", "division by zero");
    addFault("long integer", "let M = $99999999999999999999", "overflows 64 bits");
    addFault("overflow", "let M = 4000000000 $* 4000000000", "overflows 64 bits");
    addFault("index overflow", "out Y[i: N] = X[$i * 4000000000000000000] else 0", "overflows");
    addFault("far index", "out Y[i: N] = X[$i * 400000000000000000] else 0", "beyond the limit");
    addFault("bytes", "in $Z: f32[4000000000, 4000000000, 4000000000]", "too large");
    addFault("steps", "out $Y[] = sum(i: 4000000000, j: 4000000000) 1", "too large");
    addFault("axes", "in Z: f32[" + QString("1, ").repeated(20) + "$1]", "more than 20 axes");
    addFault("long body", "out Y[] = $X[0]" + QString(" + 1").repeated(500), "too long");
}

} // namespace

class LanguageTest : public QObject {
    Q_OBJECT
private slots:
    void means_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<Values>("values");
        addMeaning("precedence", "out Y[] = 1 + X[1] * 3 - -X[3] / 2 - 1", {8});
        addMeaning("values are floating", "param N = 1\nout Y[] = 1/2 + N/4", {0.75});
        addMeaning("lets floor", "let a = -7 / 2, b = -7 % 2\nrequire a < 0\nout Y[] = a*10 + b",
                   {-39});
        addMeaning("float let", "param D = 4\nlet s = 1 / sqrt(D)\nout Y[] = X[0] * s", {0.5});
        addMeaning("indices floor", "out Y[i: 4] = X[(i - 1) / 2 + 1]", {1, 2, 2, 3});
        addMeaning("remainder", "out Y[i: 4] = X[(i - 1) % 4]", {4, 1, 2, 3});
        addMeaning("clamp", "out Y[i: 5] = X[min(max(2*i - 3, 0), 3)]", {1, 1, 2, 4, 4});
        addMeaning("else", "out Y[i: 3] = X[i - 1] else -5 * 2", {-10, 2, 4});
        addMeaning("else -inf", "out Y[i: 2] = X[i + 3] else -inf", {4, -HUGE_VAL});
        addMeaning("needless else", "out Y[] = X[0] else 9", {1});
        addMeaning("sum covers the rest", "out Y[] = sum(i: 4) 1 + X[i]", {14});
        addMeaning("max of max", "out Y[] = max(i: 4) max(-X[i], -3)", {-1});
        addMeaning("min", "out Y[] = min(i: 2, j: 2) X[i] - X[j + 2]", {-3});
        addMeaning("scalars", "s[] = sum(i: 4) X[i]\nout Y[i: 2] = X[i] * s[]", {10, 20});
        addMeaning("reads an output", "out Z[] = X[2]\nout Y[] = Z[] * Z[]", {9});
        addMeaning("functions", "out Y[] = sqrt(X[3]) + abs(-X[2]) + exp(log(X[0]))", {6});
        addMeaning("odd functions", "out Y[] = tanh(X[0]) - erf(X[1])",
                   {std::tanh(1.0) - std::erf(2.0)});
        addMeaning("causal mask", "out Y[i: 2, j: 2] = select(j <= i, X[j], 0)", {1, 0, 1, 2});
        addMeaning("index tests", "out Y[i: 5] = select(i < 1 or i > 2 and i != 4, 1, 0)",
                   {1, 0, 0, 1, 0});
        addMeaning("value tests", "out Y[i: 4] = select(not X[i] >= 2 or X[i] == 3, 1, 0)",
                   {1, 0, 1, 0});
        addMeaning("NaN", "n[] = max(X[0], 0/0)\nout Y[] = select(n[] != n[], 1, 0)", {1});
        addMeaning("table",
                   "table T: f32[2, 2] = [[1, 0],\n [0.5, -1]]\n"
                   "out Y[i: 2] = sum(j: 2) T[i, j] * X[j]",
                   {1, -1.5});
        addMeaning("continuation", "out Y[] = # why\n\n X[0] +\n (X[1]\n + X[2])", {6});
        addMeaning("functions as names",
                   "param expm1 = 2\nlog1p[] = X[0]\nout Y[erfc: 1] = log1p(log1p[] - 1) + expm1",
                   {2});
        addMeaning("small results", "out Y[] = log1p(X[0] * 1e-20) + expm1(X[0] * 1e-20)", {2e-20});
        addMeaning("keywords as names",
                   "sum[] = X[1]\nout[] = sum[]\nout max[] = max(out[], 1) + sum[]", {4});
    }
    void means() {
        QFETCH(QString, text);
        QFETCH(Values, values);
        const Program program = parse(text);
        QCOMPARE(resultOf(program), values);
        QVERIFY(parseWorkload(printWorkload(program)).program == program);
    }

    void refuses_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        addSyntaxFaults();
        addNameFaults();
        addTypeFaults();
        addSizeFaults();
    }
    void refuses() {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        const QStringList before = text.left(text.indexOf('$')).split('\n');
        text.remove('$');
        const Error error = errorFrom([&] { (void)parse(text); });
        QVERIFY2(QString(error.what()).contains(cause), error.what());
        QCOMPARE(error.where().line, before.size());
        QCOMPARE(error.where().column, before.back().size() + 1);
    }

    void showsTheLineAndACaret() {
        const Error error =
            errorFrom([] { (void)parseWorkload("# é\r\n\tout Y[] = Z[]\r\n", "dir/a.hone"); });
        QCOMPARE(error.what(), "dir/a.hone:2:12: no tensor is named 'Z'\n"
                               "  \tout Y[] = Z[]\n"
                               "  \t          ^");
    }

    void refusesEndlessText_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("cause");
        const auto nested = [](const QString& open, const QString& core, const QString& close) {
            return open.repeated(100'000) + core + close.repeated(100'000);
        };
        QTest::newRow("brackets") << nested("(", "1", ")") << "too deeply nested";
        QTest::newRow("calls") << nested("abs(", "X[0]", ")") << "too deeply nested";
        QTest::newRow("signs") << nested("-", "X[0]", "") << "too deeply nested";
        QTest::newRow("elses") << nested("X[0] else ", "0", "") << "too deeply nested";
        QTest::newRow("chain") << nested("", "X[0]", "+1") << "too long";
        QTest::newRow("index") << "X[i" + QString("%3*5").repeated(200) + "] else 0" << "100 terms";
        QString stages = "1";
        for (int stage = 0; stage < 4096; ++stage)
            stages += QString("\nS%1[] = 1").arg(stage);
        QTest::newRow("stages") << stages << "at most 4096 tensors";
    }
    void refusesEndlessText() {
        QFETCH(QString, body);
        QFETCH(QString, cause);
        const Error error = errorFrom([&] { (void)parse("in X: f32[1]\nout Y[i: 9] = " + body); });
        QVERIFY2(QString(error.what()).contains(cause), error.what());
    }

    void acceptsReadsThatStayInside_data() {
        QTest::addColumn<QString>("index");
        QTest::addColumn<int>("extent");
        QTest::newRow("remainder by hand") << "i - (i / 4)*4" << 4;
        QTest::newRow("long period") << "i - (i / 100003)*100003" << 100003;
        QTest::newRow("group") << "(j / 32)*16 + j % 16" << 2048;
        QTest::newRow("partial last group") << "(k / 4)*3 + k % 4" << 5;
        QTest::newRow("sparse remainders") << "(k*3) % 17" << 16;
        QTest::newRow("distance") << "max(j, k) - min(j, k)" << 4096;
    }
    void acceptsReadsThatStayInside() {
        QFETCH(QString, index);
        QFETCH(int, extent);
        const QString text = "in X: f32[%1]\nout Y[k: 6] = sum(i: 999999937, j: 4096) X[%2]";
        QCOMPARE(parse(text.arg(extent).arg(index)).size(), 2);
        const Error error = errorFrom([&] { (void)parse(text.arg(extent - 1).arg(index)); });
        QVERIFY2(QString(error.what()).contains("can fall outside"), error.what());
    }

    void keepsDeclarations() {
        const Program program = parse("const F: f64[2, 3] range(0.1, 2)\n"
                                      "@always_unroll_inner(r) @no_split_at_inner(i)\n"
                                      "@simplify_const_tensor_indices(i, r)\n"
                                      "S[i: 2] = sum(r: 3) F[i, r]\nout Y[] = 1");
        QCOMPARE(program[0].role, Role::Constant);
        QCOMPARE(program[0].testMin, 0.1);
        QCOMPARE(program[0].testMax, 2.0);
        QVERIFY(program[1].axes == std::vector<Axis>({{"i", 2, false, false, true, true},
                                                      {"r", 3, true, true, false, true}}));
        QVERIFY(program[1].loops == defaultLoops(program[1].axes));
        QCOMPARE(program[1].type, ScalarType::F64);
        QCOMPARE(program[2].type, ScalarType::F32);
    }

    void appliesOverrides() {
        const Workload norm = test::workloadOf("layer_norm eps=1 M=007");
        QCOMPARE(describe(norm), "layer_norm M=7 N=768 eps=1");
        QCOMPARE(norm.program[0].shape(), std::vector<Int>({7, 768}));
        QVERIFY(parseWorkload(norm.source, "copy", norm.parameters).program == norm.program);
    }

    void refusesOverrides_data() {
        QTest::addColumn<QString>("overrides");
        QTest::addColumn<QString>("cause");
        QTest::newRow("unknown") << "m=3" << "its params are N, H, W";
        QTest::newRow("a let") << "OH=3" << "no param is named 'OH'";
        QTest::newRow("twice") << "H=3 H=4" << "more than once";
        QTest::newRow("float") << "H=2.5" << "takes a whole number, not '2.5'";
        QTest::newRow("word") << "H=big" << "takes a whole number";
        QTest::newRow("no-break space") << "H=1\u00A0024" << "not '1<U+00A0>024'";
        QTest::newRow("no value") << "H=" << "expected NAME=VALUE";
        QTest::newRow("no name") << "=3" << "expected NAME=VALUE";
        QTest::newRow("zero") << "H=0" << "'H' is 0";
        QTest::newRow("negative") << "CO=-4" << "'CO' is -4";
        QTest::newRow("overflow") << "H=99999999999999999999" << "overflows 64 bits";
        QTest::newRow("too large") << "H=4000000000 W=4000000000" << "too large";
        QTest::newRow("zero stride") << "stride=0" << "requires 'stride > 0'";
        QTest::newRow("uneven groups") << "groups=3" << "CI = 64, groups = 3";
    }
    void refusesOverrides() {
        QFETCH(QString, overrides);
        QFETCH(QString, cause);
        const Error error = errorFrom([&] { (void)test::workloadOf("conv2d " + overrides); });
        QVERIFY2(QString(error.what()).contains(cause), error.what());
    }

    void readsFilesSavedAnyWay() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("my op.hone").toStdString();
        const Workload original = loadWorkload("conv2d");
        for (const char* lineEnd : {"\r\n", "\r", " \t# größe \xE9\n\n"}) {
            QByteArray bytes = QByteArray::fromStdString(original.source).replace("\n", lineEnd);
            writeFile(path,
                      ("\xEF\xBB\xBF" + bytes.replace(" = ", "\t=\t").trimmed()).toStdString());
            const Workload copy = loadWorkload(path);
            QCOMPARE(copy.name, "my op");
            QVERIFY(copy.program == original.program);
            QVERIFY(QByteArray::fromStdString(copy.source).isValidUtf8());
        }
    }

    void refusesFiles() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a.hone").toStdString();
        const auto says = [](const std::function<void()>& action, const char* cause) {
            return QString(errorFrom(action).what()).contains(cause);
        };
        QVERIFY(says([] { (void)loadWorkload("matmull"); }, "matmul, max_pool2d"));
        QVERIFY(says([&] { (void)loadWorkload(path); }, "a.hone: cannot read this file: No such"));
        QVERIFY(says([&] { (void)loadWorkload(folder.path().toStdString()); }, "directory"));
        QVERIFY(says([&] { writeFile(path + "/b", "x"); }, "cannot write this file"));
        writeFile(path, "");
        QVERIFY(says([&] { (void)loadWorkload(path); }, "a.hone:1:1: this workload has no output"));
        writeFile(path, std::string_view("\xFF\xFEi\0n\0", 6));
        QVERIFY(says([&] { (void)loadWorkload(path); }, "not UTF-8"));
        QVERIFY(says([&] { (void)readTextFile(path, 5); }, "limit of 5 bytes"));
    }

    void builtinsAreValid() {
        QVERIFY(builtinWorkloads().size() >= 22);
        for (const BuiltinWorkload& builtin : builtinWorkloads()) {
            const Workload workload = loadWorkload(builtin.name);
            QCOMPARE(workload.name, builtin.name);
            QVERIFY(builtin.source.starts_with("# " + builtin.summary + "\n"));
            QVERIFY(parseWorkload(printWorkload(workload.program)).program == workload.program);
        }
    }

    void builtinsMean_data() {
        QTest::addColumn<QString>("overrides");
        QTest::addColumn<Values>("values");
        QTest::newRow("matmul") << "M=2 N=2 K=2" << Values{7, 10, 15, 22};
        QTest::newRow("dense") << "M=1 N=2 K=2" << Values{6, 13};
        QTest::newRow("conv1d") << "L=3 CI=1 CO=1" << Values{9, 9};
        QTest::newRow("conv2d") << "H=1 W=1 CI=4 CO=2 R=1 pad=0 groups=2" << Values{8, 24};
        QTest::newRow("conv2d_nchw") << "H=3 W=3 CI=1 CO=1 R=2 pad=0 dilation=2" << Values{65};
        QTest::newRow("transposed_conv2d")
            << "H=1 W=2 CI=1 CO=1 R=2 pad=0" << Values{2, 3, 3, 5, 4, 5, 7, 9};
        QTest::newRow("max_pool2d") << "H=3 W=3 C=1" << Values{5, 6, 8, 9};
        QTest::newRow("avg_pool2d") << "H=2 W=2 C=1 R=2 pad=0" << Values{2.5};
        QTest::newRow("layer_norm") << "M=1 N=2 eps=0" << Values{0, 4};
        QTest::newRow("norm2") << "M=2 N=2" << Values{std::sqrt(30.0)};
        QTest::newRow("attention") << "heads=2 L=1 D=2" << Values{1, 2, 3, 4};
        QTest::newRow("transpose") << "M=2 N=3" << Values{1, 4, 2, 5, 3, 6};
        QTest::newRow("blur") << "H=2 W=3 R=2" << Values{3, 4};
    }
    void builtinsMean() {
        QFETCH(QString, overrides);
        QFETCH(Values, values);
        const Workload workload =
            test::workloadOf(QString(QTest::currentDataTag()) + ' ' + overrides);
        QCOMPARE(resultOf(workload.program), values);
    }

    void hashIgnoresSpelling() {
        const Program renamed =
            parse("in P: f32[512,512] # left\nin Q: f32[512, 256*2]\n"
                  "out R[a: 512, b: 512] = sum(c: 512) (P[a, c] * Q[c + 0, b])");
        QVERIFY(structurallyEqual(renamed, loadWorkload("matmul").program));
        // Databases hold these, so they may never change.
        QCOMPARE(structuralHash(renamed), "f58e8075c07eaa1e");
        QCOMPARE(structuralHash(parse(
                     "const X: f64[9] range(0, 2)\ntable T: f64[] = 0.5\n@no_split_at_inner(j)\n"
                     "out Y[i: 3] = max(j: 4) select(i < j, -X[min(i / 2, j % 3)] else 1, T[])")),
                 "d8b73f63a277b8c0");
    }

    void hashSeesStructure() {
        const QString text = "in X: f32[4]\nin Z: f32[4]\ntable T: f32[1] = [5]\n"
                             "S[i: 4] = sum(j: 3) X[i - j] else 0 * 2\nout Y[i: 4] = S[i] + Z[i]";
        const Program original = parse(text);
        const std::vector<std::pair<QString, QString>> edits = {
            {"in Z", "const Z"},
            {"f32", "f64"},
            {"[4]\nin", "[4] range(0, 1)\nin"},
            {"[5]", "[6]"},
            {"\nS", "\nout S"},
            {"\nS", "\n@no_split_at_inner(j)\nS"},
            {"sum", "max"},
            {"j: 3", "j: 2"},
            {"in X: f32[4]\nin Z", "in Z: f32[4]\nin X"},
            {"i - j", "i + j"},
            {"else 0", "else 1"},
            {"* 2", "* 3"},
            {"+ Z[i]", "- Z[i]"},
            {"Z[i]", "X[i]"}};
        for (const auto& [from, to] : edits) {
            const Program edited = parse(QString(text).replace(from, to));
            QVERIFY2(!structurallyEqual(edited, original), qPrintable(to));
            QVERIFY2(structuralHash(edited) != structuralHash(original), qPrintable(to));
        }
    }

    void countsWork() {
        const Program dense = test::workloadOf("dense M=2 N=3 K=5").program;
        QCOMPARE(flopCount(dense), 2.0 * 2 * 3 * 5 + 2 * 2 * 3);
        QCOMPARE(externalBytes(dense), 4.0 * (10 + 15 + 3 + 6));
        QCOMPARE(flopCount(parse("in X: f32[4]\nconst F: f32[4]\ns[] = sum(i: 4) F[i]\n"
                                 "out Y[i: 4] = X[i] * (F[i] / s[])")),
                 4.0);
    }

    void interpreterComputesOnDemand() {
        const Program program =
            parse("in X: f32[2]\nS[i: 999999, j: 999999] = sum(k: 10) X[j % 2]\n"
                  "out Y[i: 999999] = S[i, i] + S[i, i]");
        const TensorValues given = {{0, {3, 5}}};
        Interpreter interpreter(program, given);
        QCOMPARE(interpreter.element(2, 999997), 100.0);
        QCOMPARE(interpreter.element(2, 999997), 100.0);
        QCOMPARE(interpreter.pointsEvaluated(), 11);
    }
};

QTEST_APPLESS_MAIN(LanguageTest)
#include "tst_language.moc"
