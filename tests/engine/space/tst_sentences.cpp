/// Every knob, decision and transform has a sentence, the manual has the same ones, and editors
/// offer the names that fit.
#include "db/database.h"
#include "engine/library/editor_help.h"
#include "engine/library/queries.h"
#include "engine/schedule/schedule_text.h"
#include "engine/space/labels.h"
#include "engine/space/rules.h"
#include "engine/support/text_file.h"
#include "tests/support/space_cases.h"

#include <QRegularExpression>
#include <QTemporaryDir>
#include <QTest>

using namespace hone;

namespace {

const Target avx2 = genericTarget(InstructionSet::Avx2, 4);

KnobGuide guideFor(const QString& tuner) {
    if (tuner == "tvm")
        return KnobGuide(TargetRecord{.key = "tvm:llvm", .json = R"({"tvm":"llvm"})"});
    return KnobGuide(tuner == "gpu" ? test::nvidiaGpu() : avx2);
}

/// Empty unless the decision lacks a sentence of its own, or one has a blank left.
std::string sentenceFault(const KnobGuide& guide, const std::string& knob,
                          const std::string& decision) {
    static const QRegularExpression blank(R"(\b(STAGE|TENSOR|AX[IE]S|LOOP|ROW|COLUMN|VALUE)\b)");
    const std::optional<NamedKnob> known = knobNamed(guide.kinds(), knob);
    if (!known || known->sentenceOf(decision).empty())
        return "no sentence for " + knob + " = " + decision;
    const std::string both = guide.knob(knob) + " " + guide.decision(knob, decision);
    return blank.match(both.c_str()).hasMatch() ? both : "";
}

/// The table rows under a heading of the manual, without markup: "split AXIS N|Adds a loop...".
QStringList rowsUnder(const std::string& topic) {
    const QStringList parts = QString(topic.c_str()).split(QRegularExpression("[#/]"));
    QString text = readTextFile(HONE_FIXTURES "/../../docs/" + parts[0].toStdString()).c_str();
    text = text.mid(text.indexOf("# " + parts[1] + "\n", 0, Qt::CaseInsensitive));
    QStringList rows;
    for (QString line : text.left(text.indexOf("\n## ")).split('\n')) {
        if (line.contains(QRegularExpression(R"(^\|( \|)? `)")))
            rows << line.remove(QRegularExpression(R"(`|\[|\]\(.*?\)|^\| | \|$)"))
                        .replace(QRegularExpression(R"( ?\| ?)"), "|");
    }
    return rows;
}

QString textsOf(const Suggestions& suggestions) {
    QStringList texts;
    for (const Suggestions::Item& item : suggestions.items())
        texts << item.text.c_str();
    return texts.join(',');
}

} // namespace

class SentencesTest : public QObject {
    Q_OBJECT
private slots:
    void everyKnobAndDecisionOfEveryBuiltInHasOne() {
        std::mt19937_64 random(1);
        std::vector<Program> workloads;
        for (const BuiltinWorkload& builtin : builtinWorkloads())
            workloads.push_back(test::workloadOf(std::string(builtin.name).c_str()).program);
        for (const char* unusual : {"matmul M=4 N=4 K=1048576", "matmul M=4096 N=4096 K=4096"})
            workloads.push_back(test::workloadOf(unusual).program);
        for (const Target& target : {avx2, genericTarget(InstructionSet::Avx512, 16),
                                     test::nvidiaGpu(), test::mobileGpu()}) {
            const KnobGuide guide(target);
            std::set<std::pair<std::string, std::string>> met;
            for (const Program& workload : workloads) {
                for (int draw = 0; draw < 5; ++draw) {
                    const Trace trace = draw == 0 ? plainTrace(workload, target)
                                                  : complete(workload, target, {.evenDraws = true},
                                                             draw == 1 ? nullptr : &random);
                    for (const Trace::Entry& entry : trace.entries()) {
                        for (const Knob::Option& option : entry.knob->options)
                            met.emplace(entry.knob->name, option.decision.name);
                    }
                }
            }
            std::set<const KnobKind*> kinds;
            for (const auto& [knob, decision] : met) {
                QCOMPARE(sentenceFault(guide, knob, decision).c_str(), "");
                kinds.insert(knobNamed(guide.kinds(), knob).value().kind);
            }
            QVERIFY(kinds.size() + 2 >= guide.kinds().size());
        }
    }

    void saysWhatADecisionDoes_data() {
        QTest::addColumn<QString>("label");
        QTest::addColumn<QString>("sentence");
        const auto row = [](const char* label, const char* sentence) {
            QTest::newRow(label) << label << sentence;
        };
        row("cpu|C.register_tile|6x64", "Keeps 6 rows by 64 columns of C in registers.");
        row("cpu|N.register_tile|1x16", "Keeps 1 row by 16 columns of N in registers.");
        row("cpu|top.site|per-Y.i", "Computes top inside Y's loop over i, only");
        row("cpu|C.pack.site|per-k-block", "Copies site into contiguous panels inside the loop "
                                           "over blocks of k,");
        row("cpu|pack.site|whole", "Computes all of pack before");
        row("cpu|C.pack.A.2|none", "Reads A where it lies.");
        row("cpu|Y.block.n,y,x|96", "Works through Y in blocks of 96 along n, y and x.");
        row("cpu|C.order|rows", "Sets C.order to rows.");
        row("gpu|C.order|rows", "Goes along each row of tiles in turn.");
        row("gpu|C.parts.loops|fixed", "Arranges the loops of C.parts as");
        row("cpu|step.3|split C.k 256",
            "Adds a loop that walks C.k in steps of 256, named C.k:256");
        row("cpu|step.1|split_reduction C.k 8", "Reduces blocks of 8 along C.k into a new stage, "
                                                "C_partial,");
        row("cpu|step.1|shuffle C", "Sets step.1 to shuffle C.");
        row("cpu|top.site|per-i-custom-3fa2c1", "Has the label per-i, but steps that were edited");
        row("cpu||", "Sets  to .");
        row("tvm|s2.out.tile.i1|10x7x10x1", "Splits it into loops of the extents 10x7x10x1,");
        row("tvm|s1.at|s2.i1.0", "Computes s1 inside s2.i1.0.");
        row("tvm|tile_ic|_x16", "Sets tile_ic to _x16.");
    }

    void saysWhatADecisionDoes() {
        QFETCH(QString, label);
        QFETCH(QString, sentence);
        const QStringList parts = label.split('|');
        const KnobGuide guide = guideFor(parts[0]);
        const QString said = guide.decision(parts[1].toStdString(), parts[2].toStdString()).c_str();
        QCOMPARE(said.left(sentence.size()), sentence);
        QVERIFY(guide.knob(parts[1].toStdString()).ends_with('.'));
    }

    void anEditedDecisionTellsItsTransforms() {
        const Program matmul = test::workloadOf("matmul").program;
        const Trace read = parseSchedule(
            "hone-schedule 1\n# knob C.block.k = 256\nsplit C.k 64\nsplit C.k 8\nunroll C.k:1\n",
            matmul);
        DecisionRecord edited = decisionRecordsOf(withTrueLabels(read, Trace(matmul))).front();
        const QString said = KnobGuide(avx2).decision(edited).c_str();
        QCOMPARE(said.count("split: Adds a loop"), 1);
        QVERIFY(said.contains("unroll: Writes out") && !said.contains("blocks of 256"));
        edited.knobJson = "{";
        QVERIFY(KnobGuide(avx2).decision(edited).ends_with("edited by hand."));
    }

    void theTrialsOfAnEarlierReleaseHaveThem() {
        const QTemporaryDir folder;
        const QString copy = folder.filePath("old.db");
        QVERIFY(QFile::copy(HONE_FIXTURES "/tuned-database-v3.db", copy));
        const auto database = openDatabase(copy.toStdString());
        int decisions = 0;
        for (RecordId id = 1; const auto trial = database->tuningRecord(id); ++id) {
            const KnobGuide guide(database->target(trial->target));
            for (const DecisionRecord& one : trial->trace) {
                ++decisions;
                QVERIFY2(!guide.decision(one).starts_with("Sets "), one.knob.c_str());
            }
        }
        QVERIFY(decisions > 0);
    }

    void suggestsInAWorkload_data() {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("names");
        const auto row = [](const char* name, const QString& text, const char* names) {
            QTest::newRow(name) << "param rows = 8, R = max(1, 3)\nlet rest = rows / 2\n"
                                   "in raw: f32[rows]  # rubbish: f32[\n" +
                                       text
                                << names;
        };
        row("statement", "re|", "require ");
        row("type", "const F: i|", "i32[,i64[,i16[,i8[,i4[");
        row("extent", "const F: f32[2, r|", "rows,R,rest");
        row("range", "const F: f32[2] |", "range(");
        row("new tensor", "const r|", "");
        row("new size", "param a = 1, r|", "");
        row("new axis", "out Y[i: 2, r|", "");
        row("new reduction axis", "Y[] = sum(r|", "");
        row("body", "out Y[r: rows] = r|", "raw[,r,rows,R,rest,rsqrt(,round(");
        row("index", "S[ri: 4] = 0\nY[r: rows] = sum(rk: R) raw[r|]", "r,rk,rows,R,rest");
        row("function", "Y[] = 1 + EXP|", "exp(,expm1(");
        row("after a read", "Y[] = raw[9] e|", "else ");
        row("next line", "Y[ri: 2] =\n    ri|", "ri");
        row("after errors", "rough[i: 2] = ((raw[i ? \u00e9\nY[] = rou|", "rough[,round(");
        row("not declared yet", "Y[] = la|\nlater[] = 1", "");
        row("hint", "@no|", "no_split_at_inner(");
        row("hinted axis", "@no_split_at_inner(|)\nY[i: 2] = sum(k: 3) 1", "i,k");
        row("comment", "# co|", "");
    }

    void suggestsInAWorkload() {
        QFETCH(QString, text);
        QFETCH(QString, names);
        QCOMPARE(textsOf(suggestInWorkload(text.section('|', 0, 0).toStdString(),
                                           text.section('|', 1).toStdString())),
                 names);
    }

    void suggestsAnywhereInAnyText() {
        for (const BuiltinWorkload& builtin : builtinWorkloads()) {
            // Starting in the middle leaves brackets that close nothing.
            const std::string_view source = builtin.source;
            for (std::size_t at = 0; at < source.size(); at += 3) {
                const std::string_view before =
                    source.substr(at % 2 * at / 2, at - at % 2 * at / 2);
                QVERIFY(before.ends_with(suggestInWorkload(before, source.substr(at)).typed()));
            }
        }
    }

    void suggestsInASchedule_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("names");
        QTest::newRow("transform") << "sp" << "split ,split_reduction ,split_phases ";
        QTest::newRow("only a GPU's") << "bind" << "";
        QTest::newRow("stage") << "compute_at " << "C,B_packed";
        QTest::newRow("tensor") << "prefetch C b" << "B,B_packed";
        QTest::newRow("axis") << "split C." << "C.i,C.j,C.k";
        QTest::newRow("by the axis alone") << "  unroll\tk" << "C.k:64,C.k:1,B_packed.k:1";
        QTest::newRow("the rest of a list") << "reorder C.k:64 C.i:1 " << "C.j:1,C.k:1";
        QTest::newRow("level") << "store_as " << "B_packed.j:1,B_packed.k:1";
        QTest::newRow("number") << "split C.k " << "";
        QTest::newRow("too many") << "unroll C.k:1 " << "";
        QTest::newRow("unknown") << "shuffle " << "";
        QTest::newRow("comment") << "# sp" << "";
    }

    void suggestsInASchedule() {
        QFETCH(QString, line);
        QFETCH(QString, names);
        const Program program = parseSchedule("hone-schedule 1\nsplit C.k 64\npack C 2",
                                              test::workloadOf("matmul").program)
                                    .result();
        QCOMPARE(textsOf(suggestInSchedule(line.toStdString(), program, avx2)), names);
        QCOMPARE(textsOf(suggestInSchedule("bind_t", program, test::nvidiaGpu())), "bind_threads ");
        for (const char* refused : {"parallel", "prefetch", "compute_at"})
            QCOMPARE(textsOf(suggestInSchedule(refused, program, test::nvidiaGpu())), "");
    }

    /// On failure, the rows that differ are those to put into the manual.
    void theManualHasTheSameSentences() {
        std::map<std::string, QStringList> wanted;
        const auto add = [&](const std::string& topic, const std::string& head, auto sentence) {
            QVERIFY(sentence.ends_with('.'));
            wanted[topic.substr(0, topic.find('/'))] << (head + "|").append(sentence).c_str();
        };
        for (const TransformUsage& usage : transformUsages())
            add(topicOfTransform(usage.name), usageText(usage), sentenceOfStep(usage.name));
        for (const TransformUsage& usage : constraintUsages())
            add("schedules.md#knobs", std::string(usage.name), sentenceOfStep(usage.name));
        std::set<const KnobKind*> told;
        for (const char* tuner : {"cpu", "gpu", "tvm"}) {
            const KnobGuide guide = guideFor(tuner);
            for (const KnobKind* kind : guide.kinds()) {
                if (!told.insert(kind).second)
                    continue;
                const std::string topic = guide.topicOf(kind->pattern);
                add(topic, std::string(kind->pattern) + "|", kind->sentence);
                for (const KnobKind::Form& form : kind->forms)
                    add(topic, "|" + std::string(form.form), form.sentence);
            }
        }
        QCOMPARE(wanted.size(), 5U);
        for (auto& [topic, rows] : wanted) {
            QStringList written = rowsUnder(topic);
            for (const QString& row : rows)
                QVERIFY2(written.removeOne(row), qPrintable(topic.c_str() + (" lacks " + row)));
            QCOMPARE(written, QStringList());
        }
    }
};

QTEST_APPLESS_MAIN(SentencesTest)
#include "tst_sentences.moc"
