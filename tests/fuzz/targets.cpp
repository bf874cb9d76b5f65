#include "tests/fuzz/targets.h"

#include "db/line_file.h"
#include "db/log.h"
#include "db/tvm/record_parser.h"
#include "engine/frontend/network.h"
#include "engine/frontend/tvm/modules.h"
#include "engine/frontend/tvm/workload_key.h"
#include "engine/ir/printer.h"
#include "engine/ir/structure.h"
#include "engine/ir/useful_work.h"
#include "engine/library/run_options.h"
#include "engine/lower/cpu/kernel.h"
#include "engine/lower/gpu/kernel.h"
#include "engine/measure/npy.h"
#include "engine/measure/protocol.h"
#include "engine/schedule/nest_text.h"
#include "engine/schedule/schedule_text.h"
#include "engine/schedule/trace_json.h"
#include "engine/support/process.h"
#include "engine/support/text_file.h"
#include "engine/target/target_json.h"

#include <llvm/Support/Base64.h>

#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

namespace hone::fuzz {
namespace {

namespace fs = std::filesystem;
using Inputs = std::vector<std::string>;

/// What Hone wrote from an input that it accepted, it must accept too, and find the same.
template <typename Check>
void expectRoundTrip(const Check& givesTheSame) {
    try {
        if (!givesTheSame())
            throw std::logic_error("writing and reading again changed it");
    } catch (const Error& error) {
        throw std::logic_error(std::string("what was written is refused: ") + error.what());
    }
}

class FileInMemory {
public:
    explicit FileInMemory(std::string_view bytes) : m_file(memfd_create("input", MFD_CLOEXEC)) {
        if (write(m_file.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
            throw std::runtime_error("cannot write a file in memory");
    }

    [[nodiscard]] fs::path path() const { return "/proc/self/fd/" + std::to_string(m_file.get()); }

private:
    Descriptor m_file;
};

Inputs filesUnder(const fs::path& folder, std::string_view ending) {
    Inputs files;
    std::error_code missing;
    for (const fs::path& file : fs::recursive_directory_iterator(folder, missing)) {
        if (is_regular_file(file) && file.native().ends_with(ending))
            files.push_back(readTextFile(file));
    }
    return files;
}

Inputs fixtureLines(std::initializer_list<const char*> names) {
    Inputs lines;
    for (const char* name : names) {
        for (LineReader reader(fs::path(HONE_FIXTURES) / name, {}); reader.next();)
            lines.emplace_back(reader.text());
    }
    return lines;
}

void readWorkloadText(std::string_view input) {
    const Program program = parseWorkload(input).program;
    (void)flopCount(program);
    expectRoundTrip([&] {
        return structuralHash(parseWorkload(printWorkload(program)).program) ==
               structuralHash(program);
    });
}

Inputs workloadSeeds() {
    Inputs seeds = filesUnder(HONE_FUZZ_SEEDS, ".hone");
    for (const BuiltinWorkload& builtin : builtinWorkloads())
        seeds.push_back(builtin.source);
    return seeds;
}

Trace traceOfText(std::string_view input) {
    const std::size_t start = std::min(input.find(scheduleStart), input.size());
    return parseSchedule(input.substr(start), parseWorkload(input.substr(0, start)).program);
}

/// Code that is long but legal takes seconds under the sanitizers, and shows nothing new.
bool lowersQuickly(const Program& program) {
    double points = 1;
    for (int stage = 0; stage < program.size(); ++stage) {
        std::vector<Int> extents;
        for (const Axis& axis : program[stage].axes)
            extents.push_back(axis.extent);
        double own = 1;
        for (const Loop& loop : program[stage].loops) {
            const Int extent =
                std::exchange(extents[loop.axis], std::min(loop.step, extents[loop.axis]));
            if (loop.kind == LoopKind::Unrolled || loop.kind == LoopKind::Vector)
                own *= static_cast<double>(ceilDiv(extent, loop.step));
        }
        points += own;
    }
    return points < 500;
}

void readScheduleText(std::string_view input) {
    const Trace trace = traceOfText(input);
    const Program& scheduled = trace.result();
    expectRoundTrip(
        [&] { return parseSchedule(printSchedule(trace), trace.input()).result() == scheduled; });
    (void)printNest(scheduled);
    if (!lowersQuickly(scheduled))
        return;
    if (!isForGpu(scheduled)) {
        (void)lower(scheduled, genericTarget(InstructionSet::Avx2, 2));
        return;
    }
    const Gpu device{.invocations = 1024,
                     .workgroupSize = {1024, 1024, 64},
                     .storageBuffers = 16,
                     .subgroupArithmetic = true,
                     .f64 = true};
    for (const GpuNest& nest : gpuNestsOf(scheduled)) {
        checkLimits(scheduled, nest, device);
        (void)gpu::lower(scheduled, nest, device);
    }
}

Inputs scheduleSeeds() {
    Inputs seeds = filesUnder(HONE_FUZZ_SEEDS, ".scheduled");
    seeds.push_back(readTextFile(HONE_FIXTURES "/version1.hone") +
                    readTextFile(HONE_FIXTURES "/version1.schedule"));
    for (const std::string& workload : workloadSeeds())
        seeds.push_back(workload + std::string(scheduleStart) + " 1\n");
    return seeds;
}

void readTraceJson(std::string_view input) {
    const Trace trace = traceFromJson(input);
    expectRoundTrip([&] {
        return traceFromJson(traceToJson(trace, WithInput::No), trace.input()).result() ==
               trace.result();
    });
    for (const Trace::Entry& entry : trace.entries())
        expectRoundTrip(
            [&] { return *knobFromJsonText(knobToJsonText(*entry.knob)) == *entry.knob; });
    checkSchedule(trace.result());
}

Inputs traceSeeds() {
    Inputs seeds;
    for (const std::string& text : scheduleSeeds()) {
        if (const Trace trace = traceOfText(text); !trace.entries().empty())
            seeds.push_back(traceToJson(trace, WithInput::Yes));
    }
    return seeds;
}

void followOwnRecord(const LogRecord& record) {
    expectRoundTrip(
        [&] { return toLogLine(fromLogLine(toLogLine(record)).value()) == toLogLine(record); });
    (void)toJson(runOptionsOf(record.run));
    if (!record.workload.tuner.empty())
        return;
    (void)identityOf(targetFromJson(record.target.json));
    if (record.target.roofJson)
        (void)roofFromJson(*record.target.roofJson);
    std::vector<Parameter> parameters;
    for (const auto& [name, value] : record.workload.parameters)
        parameters.push_back({name, value});
    Trace trace(
        parseStoredWorkload(record.workload.source, record.workload.name, parameters).program);
    for (const DecisionRecord& entry : record.trial.trace)
        trace.add(knobFromJsonText(entry.knobJson), entry.decision);
}

void followTvmRecord(const tvm::Record& record) {
    (void)tvm::targetRecordOf(record.target);
    if (record.module)
        return;
    const tvm::WorkloadKey key =
        tvm::parseWorkloadKey(record.workload, record.tuner == tvm::autoTvm);
    try {
        (void)tvm::likelyBuiltinOf(key, record.trial.original);
    } catch (const Error&) {
        return; // The record is sound without a built-in that is like it.
    }
}

void readLogFile(std::string_view input) {
    const FileInMemory file(input);
    tvm::RecordParser parser;
    for (LineReader lines(file.path(), {}); lines.next();) {
        for (const std::string_view text : jsonValuesIn(lines.text())) {
            if (const std::optional<LogRecord> own = fromLogLine(text))
                followOwnRecord(*own);
            else if (const std::optional<tvm::Record> other = parser.parse(text))
                followTvmRecord(*other);
            else if (const std::optional<std::string> encoded = parser.parseModule(text))
                (void)tvm::decodeModule(*encoded);
        }
    }
}

Inputs logSeeds() {
    return fixtureLines({"log-v1.jsonl", "network-v1.jsonl", "imported-log-v1.jsonl",
                         "tvm/autotvm.log", "tvm/metaschedule/database_tuning_record.json",
                         "tvm/relax/measurements.json", "tvm/relax/modules.json",
                         "tvm/relax/records.json", "tvm/ansor.json"});
}

/// `input` is a module's JSON, which a workload file holds in base64 after eight bytes of length.
void readModule(std::string_view input) {
    const std::string encoded = llvm::encodeBase64(std::string(8, '\0') + std::string(input));
    const tvm::ModuleGraph graph = tvm::decodeModule(encoded);
    const tvm::Function function = tvm::onlyFunctionOf(graph);
    (void)tvm::factsOf(function);
    (void)tvm::workloadTextOf(function);
}

Inputs moduleSeeds() {
    return filesUnder(HONE_FUZZ_SEEDS, ".module.json");
}

void readModel(std::string_view input) {
    const FileInMemory file(input);
    try {
        (void)importNetwork(file.path());
    } catch (const UnboundDimensions& unbound) {
        NetworkOptions options{.layout = NetworkLayout::Model};
        for (const UnboundDimensions::Open& open : unbound.open())
            options.dimensions.push_back({open.name, 3});
        (void)importNetwork(file.path(), options);
    }
}

Inputs modelSeeds() {
    Inputs seeds = filesUnder(HONE_FIXTURES, ".onnx");
    std::ranges::move(filesUnder(HONE_ONNX_CASES, "/model.onnx"), std::back_inserter(seeds));
    return seeds;
}

/// One of each kind.
std::vector<std::pair<Request, Reply>> exchanges() {
    const TaskText task{"in X: f32[2]\nout Y[i: 2] = X[i]",
                        genericTarget(InstructionSet::Neon),
                        1e-3,
                        {{0, "digest"}}};
    const TimedKernel timed{{"object", 64, 128, {true, false}}, 2e-6};
    const std::vector<double> samples{1e-6, 2e-6};
    const Sitting times{{{"", samples}}};
    const Target device = gpuTarget("a device", {});
    return {
        {BuildRequest{task, {{"split", {AxisRef{1, 0}, Int{2}}}}}, timed.kernel},
        {PrepareRequest{task}, Failure{"a cause", "a hint"}},
        {RunRequest{task, timed.kernel, timed}, RunResult{TrialStatus::Ok, "", samples, samples}},
        {RetimeRequest{task, {timed}, 1}, times},
        {RoofRequest{device}, Roof{1, 2, 3, 4, 5, 6}},
        {BlasRequest{task}, Note{Note::Kind::Busy, 1.5}},
        {DescribeRequest{true}, Machine{"1.0", "a compiler", task.target, {device}}},
        {InputRequest{"digest", 4, "bytes"}, Prepared{}},
        {ProfileRequest{{task}},
         KernelProfile{.seconds = 1,
                       .places = {{{0, 1}, 1}},
                       .threads = {{1, {{{0}, 1}}}},
                       .hotLoops = {{.instructions = {{"nop"}}}},
                       .dispatches = {{.stages = {0}, .registers = 32, .statistics = {{"a", "b"}}}},
                       .counters = {{"cycles", 1}}}}};
}

/// The first letter says what follows: a greeting, a request, or the reply to the nth exchange.
void readMessage(std::string_view input) {
    static const auto known = exchanges();
    const std::size_t kind = input.empty() ? 0 : static_cast<unsigned char>(input[0]);
    const std::string_view line = input.substr(input.empty() ? 0 : 1);
    if (kind == 'g') {
        (void)checkGreeting(line);
    } else if (kind == 'r') {
        const auto [request, terms] = decodeRequest(line);
        const std::string written = encodeRequest(request, terms);
        expectRoundTrip([&] {
            const Order again = decodeRequest(written);
            return encodeRequest(again.request, again.terms) == written;
        });
    } else {
        (void)encodeReply(decodeReply(line, known[(kind - '0') % known.size()].first));
    }
}

Inputs messageSeeds() {
    Inputs seeds{'g' + greeting()};
    char number = '0';
    for (const auto& [request, reply] : exchanges()) {
        seeds.push_back('r' + encodeRequest(request, {30, true}));
        seeds.push_back(number++ + encodeReply(reply));
    }
    return seeds;
}

void readArray(std::string_view input) {
    static const Program program = parseWorkload("in X: f32[2, 3]\nout Y[] = X[0, 0]").program;
    std::istringstream file{std::string(input)};
    (void)readNpy(file, program[0]);
}

Inputs arraySeeds() {
    Inputs seeds;
    for (const char* type : {"<f2", "<f4", ">f8", "|i1", "<u4", ">i8"}) {
        const std::string header = std::string("{'descr': '") + type +
                                   "', 'fortran_order': " + (type[0] == '>' ? "True" : "False") +
                                   ", 'shape': (2, 3), }\n";
        seeds.push_back(std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) +
                        '\0' + header + std::string(std::size_t{6} * (type[2] - '0'), '\1'));
    }
    return seeds;
}

} // namespace

const std::vector<Parser>& parsers() {
    static const std::vector<Parser> all{
        {"workload", readWorkloadText, workloadSeeds},
        {"schedule", readScheduleText, scheduleSeeds},
        {"trace", readTraceJson, traceSeeds},
        {"log", readLogFile, logSeeds},
        {"module", readModule, moduleSeeds},
        {"onnx", readModel, modelSeeds},
        {"message", readMessage, messageSeeds},
        {"npy", readArray, arraySeeds},
    };
    return all;
}

} // namespace hone::fuzz
