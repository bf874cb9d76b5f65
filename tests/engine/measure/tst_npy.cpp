#include "engine/frontend/workload.h"
#include "engine/measure/npy.h"
#include "engine/measure/reference.h"
#include "tests/support/errors.h"

#include <QTest>

#include <sstream>

using namespace hone;

namespace {

Program doubling() {
    return parseWorkload("in X: f32[2, 3]\nout Y[i: 2, j: 3] = 2 * X[i, j]").program;
}

std::string fixture(const QString& name) {
    return HONE_FIXTURES "/npy/" + name.toStdString() + ".npy";
}

std::string withHeader(const std::string& dictionary, std::size_t dataBytes = 24) {
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size() + 1) + '\0' +
           dictionary + '\n' + std::string(dataBytes, '\x7e');
}

std::string arrayOf(const std::string& type, const std::string& shape, std::size_t dataBytes = 24) {
    return withHeader("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + ", }",
                      dataBytes);
}

} // namespace

class NpyTest : public QObject {
    Q_OBJECT
private slots:
    // NumPy wrote each from [[1, -2, 3], [4, 5, -6]].
    void readsWhatNumPyWrites_data() {
        QTest::addColumn<QString>("name");
        for (const char* name : {"version1", "version2", "version3", "big_endian_f8", "fortran",
                                 "half", "big_endian_i2"})
            QTest::newRow(name) << name;
    }

    void readsWhatNumPyWrites() {
        QFETCH(QString, name);
        const GivenInputs inputs = loadInputs(doubling(), {"X=" + fixture(name)});
        QCOMPARE(TestData(doubling(), {}, inputs).values().at(0),
                 (std::vector<double>{1, -2, 3, 4, 5, -6}));
        QCOMPARE(digestOf(inputs), "0:c91d99768c1ab978"); // Databases hold it.
    }

    void refusesOtherFiles() {
        const std::vector<std::pair<std::string, std::string>> cases{
            {"", "no .npy file"},
            {"PK\3\4", "archive"},
            {std::string("\x93NUMPY\4\0", 8), "version 4"},
            {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "cut off"},
            {withHeader("{}"), "no 'descr'"},
            {arrayOf("[('a', '<f4')]", "(2, 3)"), "plain array"},
            {arrayOf("'|O'", "(2, 3)"), "not real numbers"},
            {arrayOf("'<c8'", "(2, 3)"), "not real numbers"},
            {arrayOf("''", "(2, 3)"), "not real numbers"},
            {arrayOf("'<f4'", "(3, 2)"), "its shape is [3, 2], and 'X' is [2, 3]"},
            {arrayOf("'<f4'", "(99999999999999999999,)"), "malformed"},
            {arrayOf("'<f4'", "(2, 3)", 23), "after 23 of its 24 bytes"},
            {arrayOf("'<f4'", "(2, 3)", 25), "more data"},
            {arrayOf("'<f8'", "(2, 3)", 48), "too large for f32"}};
        for (const auto& [bytes, words] : cases) {
            std::istringstream file(bytes);
            const Error error = test::errorFrom([&] { (void)readNpy(file, doubling()[0]); });
            QVERIFY2(error.cause().find(words) != std::string::npos, error.what());
        }
    }

    void readsNarrowTypes() {
        // Each byte of the data is 0x7e.
        const auto first = [](const char* type, const char* descr, const char* shape, int bytes) {
            const Stage tensor =
                parseWorkload("in X: " + std::string(type) + "[2, 4]\nout Y[] = X[0, 0]")
                    .program[0];
            std::istringstream file(arrayOf(descr, shape, bytes));
            return elementAt(tensor.type, readNpy(file, tensor).data(), 0);
        };
        QVERIFY(first("i64", "'<i8'", "(2, 4)", 64) == 0x7e7e7e7e7e7e7e7e);
        QVERIFY(first("bf16", "'<u2'", "(2, 4)", 16) == 0x1.fcp125);
        QVERIFY(first("bf16", "'<i2'", "(2, 4)", 16) == 0x7e80);
        QVERIFY(first("i4", "'|u1'", "(2, 2)", 4) == -2);
        QCOMPARE(test::errorFrom([&] { first("i4", "'|u1'", "(2, 4)", 8); }).cause(),
                 "it holds 126, which is not a value of i4");
    }

    void refusesOtherAssignments() {
        const std::string good = "X=" + fixture("version1");
        const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
            {{"X"}, "NAME=FILE.npy"},
            {{"Y=y.npy"}, "it has X"},
            {{good, good}, "given twice"},
            {{"X=/no/such.npy"}, "/no/such.npy: cannot read"},
            {{"X=/"}, "/: cannot read"}};
        for (const auto& [assignments, words] : cases) {
            const std::string message =
                test::errorFrom([&] { (void)loadInputs(doubling(), assignments); }).what();
            QVERIFY2(message.find(words) != std::string::npos, message.c_str());
        }
    }
};

QTEST_GUILESS_MAIN(NpyTest)
#include "tst_npy.moc"
