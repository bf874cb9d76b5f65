#include "engine/measure/timing.h"

#include <QTest>

#include <cmath>
#include <random>

using namespace hone;

namespace {

/// A machine whose speed drifts by 40%, and that stalls one sample in ten.
class NoisyMachine {
public:
    explicit NoisyMachine(int seed) : m_random(seed), m_samples(seed * 37) {}

    Sampler kernel(double seconds) {
        return [this, seconds] {
            const double drift = 1.2 + 0.2 * std::sin(++m_samples / 60.0);
            const double jitter = 1 + static_cast<double>(m_random() % 100) * 1e-4;
            return seconds * drift * jitter * (m_random() % 10 == 0 ? 2.5 : 1);
        };
    }

private:
    std::mt19937 m_random;
    int m_samples;
};

Sampler steady(double seconds) {
    return [seconds] { return seconds; };
}

} // namespace

class TimingTest : public QObject {
    Q_OBJECT
private slots:
    void interpolatesQuantiles() {
        QCOMPARE(quantile({7}, 0.05), 7.0);
        QCOMPARE(quantile({4, 1, 3, 2}, 0.5), 2.5);
        QCOMPARE(quantile({4, 1, 3, 2}, 1), 4.0);
    }

    void spendsSamplesWhereTheyMatter_data() {
        QTest::addColumn<double>("best");
        QTest::addColumn<double>("ratio");
        QTest::addColumn<int>("pairs");
        QTest::newRow("hopeless, long") << 25e-3 << 20.0 << 0;
        QTest::newRow("three times slower, long") << 25e-3 << 3.5 << 1;
        QTest::newRow("three times slower, short") << 50e-6 << 3.5 << 2;
        QTest::newRow("slower, long") << 25e-3 << 1.3 << 2;
        QTest::newRow("slower, short") << 50e-6 << 1.3 << 5;
        QTest::newRow("a little slower, long") << 25e-3 << 1.01 << 4;
        QTest::newRow("a little slower, short") << 50e-6 << 1.01 << 13;
        QTest::newRow("a little faster, long") << 25e-3 << 0.99 << 7;
        QTest::newRow("faster, short") << 50e-6 << 0.8 << 19;
        QTest::newRow("very long") << 2.0 << 0.99 << 2;
    }

    void spendsSamplesWhereTheyMatter() {
        QFETCH(double, best);
        QFETCH(double, ratio);
        const RunResult result =
            timeAgainst(steady(best * ratio), best * ratio, steady(best), best);
        QTEST(countOf(result.incumbentSamples), "pairs");
        QCOMPARE(result.seconds, best * ratio);
    }

    void forgivesAStalledFirstCall() {
        QCOMPARE(timeAgainst(steady(9e-5), 0.02, steady(1e-4), 1e-4).ratio.value_or(0), 0.9);
    }

    void seesThroughDriftAndStalls() {
        for (int seed = 0; seed < 50; ++seed) {
            NoisyMachine machine(seed);
            const RunResult result =
                timeAgainst(machine.kernel(96e-6), 2e-4, machine.kernel(100e-6), 100e-6);
            QVERIFY2(std::abs(result.seconds / 96e-6 - 1) < 0.015, std::to_string(seed).c_str());
        }
    }

    void timesAKernelAlone() {
        QCOMPARE(countOf(timeAlone(steady(0.1), 0.1).samples), 3);
        QCOMPARE(timeAlone(steady(9), 5).samples, std::vector{5.0});
        QCOMPARE(timeAlone(steady(1e-6), 1e-3).seconds, 1e-6);
    }

    void ordersLeadersAndFindsTheirUndisturbedTimes() {
        NoisyMachine machine(1);
        const std::vector truth{1.02e-3, 1e-3, 1.1e-3};
        const std::vector kernels{machine.kernel(truth[0]), machine.kernel(truth[1]),
                                  machine.kernel(truth[2])};
        int cycles = 0;
        const auto times = timeInTurn(kernels, 3, [&] { return ++cycles < 60; });
        QCOMPARE(times[1].relative, 1.0);
        for (int n = 0; n < 3; ++n) {
            QVERIFY(std::abs(times[n].relative - truth[n] / truth[1]) < 0.008);
            QVERIFY(std::abs(times[n].seconds / truth[n] - 1) < 0.015);
            QVERIFY(times[n].low <= times[n].seconds && times[n].seconds <= times[n].high);
        }
    }

    void ordersLeadersByTheCyclesInWhichEveryCoreWorked() {
        int cycle = 0;
        const std::vector<Sampler> kernels{[&] { return cycle < 40 ? 2.0 : 1.0; }, steady(1.8)};
        const auto times = timeInTurn(kernels, 1, [&] { return ++cycle < 50; });
        QCOMPARE(times[0].relative, 1.0);
        QCOMPARE(times[1].relative, 1.8);
    }

    void callsEachLeaderTwiceWithNoBudget() {
        const std::vector kernels{steady(1), steady(2)};
        const std::vector<LeaderTime> times = timeInTurn(kernels, 1, [] { return false; });
        QCOMPARE(times.size(), kernels.size());
        for (const LeaderTime& time : times)
            QCOMPARE(countOf(time.samples), 2);
    }
};

QTEST_GUILESS_MAIN(TimingTest)
#include "tst_timing.moc"
