#include "engine/frontend/workload.h"
#include "engine/search/policy.h"
#include "tests/support/errors.h"

#include <QTest>

#include <cmath>
#include <set>

using namespace hone;

namespace {

using Timer = std::function<std::optional<double>(const Trace&)>;

constexpr std::array toyKnobs{"Y.a", "Y.b", "Y.c", "Y.d"};

double levelOf(const Trace& trace, std::size_t knob) {
    return trace.entries()[knob].option().decision.coordinates.front();
}

/// 1 at `bottom`, and 5% more for each level away from it.
double bowl(const Trace& trace, const std::array<double, 4>& bottom) {
    double seconds = 1;
    for (std::size_t knob = 0; knob < bottom.size(); ++knob)
        seconds *= 1 + 0.05 * std::abs(levelOf(trace, knob) - bottom.at(knob));
    return seconds;
}

/// Splits one axis by 2^level.
std::shared_ptr<const Knob> toyKnob(const std::string& name, int axis, int levels) {
    Knob knob{name};
    for (int level = 1; level <= levels; ++level) {
        const Step split{"split", {AxisRef{1, axis}, Int{1} << level}};
        knob.options.push_back({{std::to_string(level), {double(level)}}, {{split}}});
    }
    return std::make_shared<const Knob>(std::move(knob));
}

/// Four knobs of `levels` options, and a formula that is wrong about all of them. The last knob
/// offers only two options unless the first has left level 1.
SearchSpace toySpace(int levels, Pins pins = {}, const std::string& prefix = {}) {
    const Program program =
        parseWorkload("in X: f32[1]\nout Y[a: 1100, b: 1100, c: 1100, d: 1100] = X[0]").program;
    const auto walk = [=](const Assignment& wishes, std::mt19937_64* random) {
        Trace trace(program);
        for (int axis = 0; axis < countOf(toyKnobs); ++axis) {
            const bool narrow = axis == 3 && levelOf(trace, 0) == 1;
            const auto knob = toyKnob(prefix + toyKnobs.at(axis), axis, narrow ? 2 : levels);
            std::size_t index = random ? (*random)() % knob->options.size() : 0;
            if (const auto wish = wishes.preferred.find(knob->name); wish != wishes.preferred.end())
                index = std::min(std::stoul(wish->second.name), knob->options.size()) - 1;
            const auto pin = wishes.pinned.find(knob->name);
            trace.add(knob, pin == wishes.pinned.end() ? knob->options[index].decision.name
                                                       : *pin->second.begin());
        }
        return trace;
    };
    return {walk, [](const Trace& trace) { return bowl(trace, {3, 3, 3, 3}); }, std::move(pins)};
}

std::optional<double> toyTimer(const Trace& trace) {
    return bowl(trace, {6, 2, 7, 5});
}

struct History {
    std::vector<std::string> keys;
    std::vector<Observation> observations;
    double best = HUGE_VAL;

    [[nodiscard]] std::size_t distinct() const { return std::set(keys.begin(), keys.end()).size(); }
};

History search(SearchPolicy& policy, const Timer& timer, std::size_t trials, RecordId firstId = 1) {
    History history;
    while (history.keys.size() < trials) {
        const auto round = policy.propose(std::min<std::size_t>(4, trials - history.keys.size()));
        if (round.empty())
            break;
        for (const auto& [trace, parent] : round) {
            const std::optional<double> seconds = timer(trace);
            history.observations.push_back(
                {firstId + countOf(history.keys), parent, trace.entries(), seconds});
            history.keys.push_back(stepsKey(trace.entries()));
            if (seconds > 0)
                history.best = std::min(history.best, *seconds);
            policy.observe(history.observations.back());
        }
    }
    return history;
}

std::unique_ptr<SearchPolicy> descent(SearchSpace space, std::uint64_t seed = 0) {
    return makePolicy("descent", std::move(space), seed);
}

} // namespace

class PolicyTest : public QObject {
    Q_OBJECT
private slots:
    void opensWithTheFormulasChoiceBeforeRanking() {
        SearchSpace space = toySpace(10);
        const std::string expected = stepsKey(space.complete({}, nullptr).entries());
        int walks = 0;
        space.complete = [&, inner = space.complete](const Assignment& wishes, auto* random) {
            ++walks;
            return inner(wishes, random);
        };
        const auto round = descent(space)->propose(8);
        QCOMPARE(round.size(), 1U);
        QCOMPARE(stepsKey(round.front().trace.entries()), expected);
        QCOMPARE(walks, 1);
    }

    void findsTheBestOfThousandsThoughTheFormulaIsWrong() {
        for (const std::uint64_t seed : {0, 1, 2})
            QCOMPARE(search(*descent(toySpace(10), seed), toyTimer, 100).best, 1.0);
    }

    void failedAndImpossibleTimesNeverLead() {
        const Timer timer = [](const Trace& trace) -> std::optional<double> {
            const std::array<std::optional<double>, 4> bad{std::nullopt, 0.0, -1.0, NAN};
            if (levelOf(trace, 1) == 4)
                return bad.at(std::size_t(levelOf(trace, 2)) % bad.size());
            return toyTimer(trace);
        };
        QCOMPARE(search(*descent(toySpace(10)), timer, 120).best, 1.0);
    }

    void theSeedDecidesTheProposals() {
        const auto keys = [](std::uint64_t seed) {
            return search(*descent(toySpace(10), seed), toyTimer, 60).keys;
        };
        QVERIFY(keys(7) == keys(7));
        QVERIFY(keys(7) != keys(8));
    }

    void measuresASmallSpaceWholeAndThenEnds() {
        const History history = search(*descent(toySpace(3)), toyTimer, 1000);
        QCOMPARE(history.keys.size(), 3U * 3 * (2 + 3 + 3));
        QCOMPARE(history.distinct(), history.keys.size());
    }

    void continuesFromTrialsWithOtherKnobNames() {
        const History before = search(*descent(toySpace(10, {}, "old_")), toyTimer, 30);
        const auto policy = descent(toySpace(10));
        for (const Observation& observation : before.observations)
            policy->observe(observation);
        const History after = search(*policy, toyTimer, 30, 31);
        for (const std::string& key : after.keys)
            QCOMPARE(std::ranges::count(before.keys, key), 0);

        const Observation& first = after.observations.front();
        const Observation& parent = before.observations.at(first.parent.value() - 1);
        int same = 0;
        for (std::size_t knob = 0; knob < toyKnobs.size(); ++knob)
            same += first.decisions[knob].decision == parent.decisions[knob].decision ? 1 : 0;
        QCOMPARE(same, 3);
    }

    void keepsAPinThatTheFirstWalkDoesNotOffer() {
        const Pins pins{{"Y.d", {"9"}}};
        const History history = search(*descent(toySpace(10, pins)), toyTimer, 80);
        QCOMPARE(history.distinct(), 80U);
        for (const Observation& observation : history.observations)
            QVERIFY(keepsPins(observation.decisions, pins));
        QCOMPARE(history.best, 1.2);
    }

    void refusesImpossiblePins_data() {
        QTest::addColumn<Pins>("pins");
        QTest::addColumn<QString>("message");
        QTest::newRow("unknown knob") << Pins{{"Y.e", {"1"}}} << "its knobs are Y.a, Y.b, Y.c, Y.d";
        QTest::newRow("unknown decision") << Pins{{"Y.b", {"9"}}} << "it offers 1, 2, 3";
        QTest::newRow("not together") << Pins{{"Y.a", {"1"}}, {"Y.d", {"3"}}} << "together";
    }

    void refusesImpossiblePins() {
        QFETCH(Pins, pins);
        QFETCH(QString, message);
        const QString error = test::errorFrom([&] { descent(toySpace(3, pins)); }).what();
        QVERIFY2(error.contains(message), qPrintable(error));
    }

    void refusesAnUnknownPolicy() {
        const Error error = test::errorFrom([] { (void)makePolicy("luck", toySpace(3), 0); });
        QCOMPARE(error.hint(), "the policies are descent");
    }

    void improvesOnTheFormulaInTheRealSpace_data() {
        QTest::addColumn<QString>("workload");
        QTest::newRow("contraction") << "matmul";
        QTest::newRow("convolution") << "conv2d";
    }

    void improvesOnTheFormulaInTheRealSpace() {
        QFETCH(QString, workload);
        const SearchSpace space = searchSpaceOf(loadWorkload(workload.toStdString()).program,
                                                genericTarget(InstructionSet::Avx2, 2));
        // Each of the space's first choices is in truth 10% worse than the formula believes.
        const Timer timer = [&](const Trace& trace) {
            double seconds = space.estimate(trace);
            for (const Trace::Entry& entry : trace.entries())
                seconds *= &entry.option() == &entry.knob->options.front() ? 1.1 : 1;
            return seconds;
        };
        const History history = search(*descent(space), timer, 80);
        QCOMPARE(history.distinct(), 80U);
        QVERIFY(history.best < 0.85 * history.observations.front().seconds.value());
    }
};

QTEST_APPLESS_MAIN(PolicyTest)
#include "tst_policy.moc"
