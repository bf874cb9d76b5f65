/// Any workload under any schedule computes what the interpreter computes. See seeds.h to run more
/// seeds, or one.
#include "db/error.h"
#include "engine/backend/cpu/host.h"
#include "engine/frontend/workload.h"
#include "engine/measure/guarded_buffer.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/space.h"
#include "tests/support/kernel_check.h"
#include "tests/support/random_schedule.h"
#include "tests/support/random_workload.h"
#include "tests/support/seeds.h"
#include "tests/support/space_cases.h"

#include <QTemporaryFile>
#include <QTest>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

using namespace hone;
using namespace hone::test;

namespace {

constexpr int spaceSeeds = 150;
constexpr int stepSeeds = 300;

/// Writes text that is shown if the case fails.
using Note = std::function<void(const std::string&)>;

/// Runs `check` in a child process, so that a crash or a hang fails one case and loses no notes.
/// Returns "" if it returns "", and else its fault followed by its notes.
std::string isolated(const std::function<std::string(const Note&)>& check) {
    QTemporaryFile file;
    if (!file.open())
        return "cannot make a temporary file";
    const Note note = [&](const std::string& text) {
        file.write((text + "\n").c_str());
        file.flush();
    };
    const pid_t child = fork();
    if (child == 0) {
        for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL})
            std::signal(number, SIG_DFL);
        GuardedBuffer::explainFaults();
        alarm(120);
        std::string fault;
        try {
            fault = check(note);
        } catch (const std::exception& exception) {
            fault = exception.what();
        }
        note(fault);
        _exit(fault.empty() ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status == 0)
        return "";
    file.seek(0);
    return file.readAll().toStdString() + (WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
}

/// This machine, at times with the registers of another, so that their tiles and tails run here.
/// LLVM 19 can miscompile a masked load that is wider than the hardware, as at seed 1771 of the
/// random steps on AVX2; so try a failure at this machine's width before blaming Hone.
Target randomTarget(Dice& dice) {
    Target target = hostTarget(1 + dice.below(3));
    if (dice.percent(40)) {
        target.vectorBytes = dice.percent(60) ? 64 : 16;
        target.vectorRegisters = 32;
    }
    // Small workloads meet cache blocks only in small caches.
    if (dice.percent(40)) {
        target.l1Bytes = 2048;
        target.l2Bytes = 8192;
        target.l3Bytes = 32768;
    }
    return target;
}

Trace fromTheSpace(const Program& workload, const Target& target, Dice& dice) {
    const int kind = dice.below(100);
    if (kind < 12)
        return plainTrace(workload, target);
    return complete(workload, target, {}, kind < 30 ? nullptr : &dice.engine());
}

Trace fromRandomSteps(const Program& workload, const Target& /*target*/, Dice& dice) {
    return randomSchedule(workload, dice);
}

using Scheduler = Trace (*)(const Program&, const Target&, Dice&);

/// Fails the current test, without ending it, unless the workload is right under a drawn schedule.
void checkCase(std::uint64_t seed, const std::string& source,
               const std::vector<Parameter>& overrides, Scheduler scheduler, Dice& dice) {
    const Target target = randomTarget(dice);
    const std::string report = isolated([&](const Note& note) {
        const Workload workload = parseWorkload(source, "workload", overrides);
        note(fmt::format("HONE_SEED={}: {} threads, {} vectors of {} bytes, L1 of {}; {}\n\n{}",
                         seed, target.threads, target.vectorRegisters, target.vectorBytes,
                         target.l1Bytes, describe(workload), source));
        const Trace trace = scheduler(workload.program, target, dice);
        note(printSchedule(trace));
        const std::string fault = roundTripFault(trace);
        return fault.empty() ? kernelFault(trace.input(), trace.result(), target, seed) : fault;
    });
    failIfAny(report, seed);
}

} // namespace

class CompilerPropertiesTest : public QObject {
    Q_OBJECT
private slots:
    void randomWorkloadsInTheSpace() {
        for (const std::uint64_t seed : seeds(spaceSeeds)) {
            Dice dice(seed);
            checkCase(seed, randomWorkload(dice), {}, fromTheSpace, dice);
        }
    }

    void randomWorkloadsUnderRandomSteps() {
        for (const std::uint64_t seed : seeds(stepSeeds)) {
            Dice dice(seed);
            checkCase(seed, randomWorkload(dice), {}, fromRandomSteps, dice);
        }
    }

    void randomStepsUseEveryTransform() {
        std::set<std::string> used;
        for (int seed = 1; seed <= stepSeeds; ++seed) {
            Dice dice(seed);
            const Program workload = parseWorkload(randomWorkload(dice)).program;
            for (const Step& step : fromRandomSteps(workload, randomTarget(dice), dice).steps())
                used.insert(step.name);
        }
        for (const TransformUsage& transform : transformUsages())
            QVERIFY2(transform.forGpu || used.contains(std::string(transform.name)),
                     std::string(transform.name).c_str());
    }

    void builtins_data() {
        QTest::addColumn<int>("number");
        for (int number = 0; number < countOf(builtinWorkloads()); ++number)
            QTest::newRow(builtinWorkloads()[number].name.c_str()) << number;
    }
    void builtins() {
        QFETCH(int, number);
        const Workload workload = loadWorkload(builtinWorkloads()[number].name);
        for (const std::uint64_t seed : seeds(4)) {
            Dice dice(seed * 1000 + number);
            checkCase(seed, workload.source, smallSizes(workload, dice),
                      seed % 4 == 0 ? fromRandomSteps : fromTheSpace, dice);
        }
    }

    void workloadsAtTheLimits_data() {
        QTest::addColumn<QString>("stages");
        QTest::newRow("deep body") << "out Y[i: 9] = X[i]" + QString(" + X[8 - i]").repeated(498);
        QString chain = "S0[i: 9] = X[i]\n";
        for (int stage = 1; stage < 510; ++stage)
            chain += QString("S%1[i: 9] = max(S%2[i], -S%2[8 - i])\n").arg(stage).arg(stage - 1);
        QTest::newRow("many stages") << chain + "out Y[i: 9] = S509[i]";
        const auto chainOf = [](const QString& body) {
            QString text = "S0[i: 60] = X[i % 9]\n";
            for (int stage = 1; stage <= 30; ++stage)
                text += QString("S%1[i: 60] = ").arg(stage) + body.arg(stage - 1) + "\n";
            return text + "out Y[i: 60] = S30[i]";
        };
        QTest::newRow("indices that double") << chainOf("S%1[(i % 6)*10 + i / 6]");
        QTest::newRow("bodies that triple") << chainOf("max(S%1[i], min(-S%1[i], S%1[i]))");
        QStringList axes;
        for (int axis = 0; axis < 20; ++axis)
            axes << QString("a%1: %2").arg(axis).arg(axis % 2 + 1);
        QTest::newRow("many axes") << "out Y[" + axes.mid(0, 12).join(", ") + "] = sum(" +
                                          axes.mid(12).join(", ") + ") X[a1 + a11*2 + a19*4]";
    }
    void workloadsAtTheLimits() {
        QFETCH(QString, stages);
        for (const std::uint64_t seed : seeds(2)) {
            Dice dice(seed);
            checkCase(seed, "in X: f32[9]\n" + stages.toStdString(), {}, fromTheSpace, dice);
        }
    }

    void anOutputsPaddingIsNeverRead() {
        const Program workload = parseWorkload("in X: f32[5, 1024]\n"
                                               "out Y[i: 5, j: 1024] = X[i, j] * 2\n"
                                               "out Z[i: 40, j: 1024] = Y[i, j] else 0")
                                     .program;
        const Trace trace =
            parseSchedule("hone-schedule 1\nfactor Y.i 16\nvectorize Z.j:1", workload);
        QCOMPARE(isolated([&](const Note&) { return kernelFault(trace, hostTarget(1)); }), "");
    }

    void aBufferWhoseBytesOverflowIsRefused() {
        const Trace trace =
            parseSchedule("hone-schedule 1\nstore_as E.i:2147483648 E.j:2147483647 E.i:1 E.j:1",
                          loadWorkload("softmax", {{"M", "8"}, {"N", "8"}}).program);
        QVERIFY(kernelFault(trace, hostTarget(1)).starts_with("'E' would have too many elements"));
    }

    void theCheckSeesSmallFaults() {
        const auto faultOf = [](const std::string& body) {
            const std::string head = "in X: f32[40]\nout Y[i: 40] = ";
            return isolated([&](const Note&) {
                return kernelFault(parseWorkload(head + "X[i] * 2").program,
                                   parseWorkload(head + body).program, hostTarget(1));
            });
        };
        QCOMPARE(faultOf("X[i] + X[i]"), "");
        QVERIFY(faultOf("X[i] * 2 + select(i == 39, 1e-5, 0)").starts_with("element 39 of Y"));
    }
};

QTEST_APPLESS_MAIN(CompilerPropertiesTest)
#include "tst_compiler_properties.moc"
