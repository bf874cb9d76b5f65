/// What the back ends tell of a kernel: samples, counters, hot loops and dispatches.
#include "engine/backend/cpu/cross.h"
#include "engine/backend/host.h"
#include "engine/backend/vulkan/dispatch_profile.h"
#include "engine/backend/vulkan/shader_statistics.h"
#include "engine/measure/event_counters.h"
#include "engine/measure/kernel_memory.h"
#include "engine/measure/protocol.h"
#include "engine/measure/thread_sampler.h"
#include "engine/measure/worker_pool.h"
#include "engine/schedule/schedule_text.h"
#include "engine/support/lists.h"
#include "tests/support/errors.h"
#include "tests/support/says.h"
#include "tests/support/shader_run.h"
#include "tests/support/space_cases.h"

#include <QTest>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

using namespace hone;
using enum InstructionKind;

namespace {

Trace scheduleOf(const QString& workload, const std::string& steps) {
    return parseSchedule("hone-schedule 1\n" + steps, test::workloadOf(workload).program);
}

/// A matmul with a register tile of `rows` by `vectors`, which divides it.
Trace tiled(int rows, int vectors, const Target& target) {
    const int columns = vectors * target.vectorBytes / 4;
    return scheduleOf(QString("matmul M=%1 N=%2 K=256").arg(4 * rows).arg(2 * columns),
                      fmt::format("split C.i {0}\nsplit C.j {1}\n"
                                  "reorder C.i:{0} C.j:{1} C.k:1 C.i:1 C.j:1\n"
                                  "unroll C.i:1\nvectorize C.j:1\n",
                                  rows, columns));
}

KernelProfile inspected(const Trace& trace, const Target& target) {
    return backendOf(target).inspect(trace.result(), target);
}

KernelProfile profiled(const Trace& trace, const Target& target) {
    const auto runner = makeWorkerRunner({.command = {HONE_EXECUTABLE, "worker"}});
    return runner->profile({trace.input(), target}, trace, {}).value();
}

int countIn(const HotLoop& loop, InstructionKind kind) {
    return static_cast<int>(
        std::ranges::count(loop.instructions, kind, &HotLoop::Instruction::kind));
}

double shareOf(const std::vector<KernelProfile::PlaceShare>& parts, int stage) {
    return sumOver(parts,
                   [&](const auto& part) { return part.place.stage == stage ? part.share : 0; });
}

/// Two stages with the same inner loop, of which the second runs three times as long.
constexpr const char* oneAndThree = "in X: f32[256]\n"
                                    "out P[i: 256] = sum(k: 256) X[k] * X[i]\n"
                                    "out Q[i: 768] = sum(k: 256) X[k] * X[i / 3]";

} // namespace

class SamplingTest : public QObject {
    Q_OBJECT

    static void addProcessors() {
        QTest::addColumn<Target>("target");
        Target zen5 = genericTarget(InstructionSet::Avx512);
        zen5.cpu = "znver5";
        QTest::newRow("zen 5") << zen5;
        QTest::newRow("avx2") << genericTarget(InstructionSet::Avx2);
        QTest::newRow("avx512") << genericTarget(InstructionSet::Avx512);
        QTest::newRow("neon") << crossTarget("aarch64-linux-gnu", "neoverse-n1");
    }

private slots:
    void readsTheMixOfATile_data() { addProcessors(); }
    void readsTheMixOfATile() {
        QFETCH(Target, target);
        const Trace trace = tiled(5, 2, target);
        const KernelProfile profile = inspected(trace, target);
        QCOMPARE(profile.seconds, 0);
        QVERIFY(fitsProgram(profile, trace.result()));
        const HotLoop& loop = profile.hotLoops.at(0);
        const Stage& stage = trace.result()[loop.place.stage];
        QCOMPARE(stage.axes[stage.loops.at(loop.place.loop).axis].name, "k");
        QVERIFY(loop.isLoop);
        QCOMPARE(loop.accumulators, 10);
        QCOMPARE(countIn(loop, MultiplyAdd), 10);
        QVERIFY(countIn(loop, Load) > 0);
        for (const InstructionKind absent : {Spill, Store, Gather, Division, Arithmetic})
            QCOMPARE(countIn(loop, absent), 0);
        for (const HotLoop::Instruction& instruction : loop.instructions)
            if (instruction.kind == MultiplyAdd)
                QCOMPARE(instruction.vectorBytes, target.vectorBytes);
        QVERIFY(!loop.model.empty());
        QCOMPARE(loop.multiplyAddCycles, 5); // Each of these models does two a cycle.
        QVERIFY(loop.cycles >= loop.throughputCycles && loop.throughputCycles >= 5);
    }

    void seesSpills_data() { addProcessors(); }
    void seesSpills() {
        QFETCH(Target, target);
        const HotLoop loop = inspected(tiled(12, 4, target), target).hotLoops.at(0);
        QCOMPARE(countIn(loop, MultiplyAdd), 48);
        QVERIFY(countIn(loop, Spill) >= 8);
        QCOMPARE(countIn(loop, Store), 0);
        for (const HotLoop::Instruction& instruction : loop.instructions)
            QVERIFY(instruction.kind != Spill || instruction.touchesStack);
    }

    void seesThatFewAccumulatorsWaitForThemselves_data() { addProcessors(); }
    void seesThatFewAccumulatorsWaitForThemselves() {
        QFETCH(Target, target);
        const HotLoop loop = inspected(tiled(2, 1, target), target).hotLoops.at(0);
        QCOMPARE(loop.accumulators, 2);
        QVERIFY(loop.cycles > 1.5 * loop.throughputCycles);
    }

    void seesAStridedRead_data() { addProcessors(); }
    void seesAStridedRead() {
        QFETCH(Target, target);
        const Trace trace = scheduleOf("in X: f32[256, 100]\nout Y[i: 256] = sum(k: 100) X[i, k]",
                                       "split Y.i 16\nreorder Y.i:16 Y.k:1 Y.i:1\nvectorize Y.i:1");
        QVERIFY(countIn(inspected(trace, target).hotLoops.at(0), Gather) > 0);
    }

    void namesTheBusiestUnit() {
        const Target target = genericTarget(InstructionSet::Avx2);
        QCOMPARE(inspected(tiled(6, 2, target), target).hotLoops.at(0).busiestUnit,
                 "the multiply-add units");
        const Trace roots = scheduleOf("in X: f32[4096]\nout Y[i: 4096] = sqrt(X[i])",
                                       "split Y.i 8\nvectorize Y.i:1");
        const HotLoop loop = inspected(roots, target).hotLoops.at(0);
        QCOMPARE(loop.busiestUnit, "the divider");
        QCOMPARE(loop.accumulators, 0);
        QCOMPARE(countIn(loop, Division), 1);
        QCOMPARE(countIn(loop, Store), 1);
    }

    void aTileWithoutALoopIsOneBody_data() { addProcessors(); }
    void aTileWithoutALoopIsOneBody() {
        QFETCH(Target, target);
        const Trace trace = scheduleOf("in X: f32[16]\nout Y[i: 16] = X[i] * 3", "vectorize Y.i:1");
        const HotLoop body = inspected(trace, target).hotLoops.at(0);
        QVERIFY(!body.isLoop);
        QVERIFY((body.place == CodePlace{trace.result().find("Y")}));
        QCOMPARE(countIn(body, Arithmetic), 64 / target.vectorBytes);
        QVERIFY(body.cycles > 0);
    }

    void ranksLoopsByTheirTripCounts() {
        const Trace trace = scheduleOf(oneAndThree, "");
        const KernelProfile profile = inspected(trace, genericTarget(InstructionSet::Avx2));
        QCOMPARE(profile.hotLoops.size(), 2);
        QCOMPARE(profile.hotLoops[0].place.stage, trace.result().find("Q"));
        for (const HotLoop::Instruction& instruction : profile.hotLoops[0].instructions)
            QVERIFY(instruction.kind != MultiplyAdd || instruction.vectorBytes == 0);
    }

    void inspectsCodeForEveryProcessor_data() {
        addProcessors();
        QTest::newRow("any neon") << genericTarget(InstructionSet::Neon);
        QTest::newRow("sse2") << genericTarget(InstructionSet::Sse2);
        QTest::newRow("cortex-m4") << crossTarget("thumbv7em-none-eabihf", "cortex-m4");
        QTest::newRow("cortex-m0") << crossTarget("thumbv6m-none-eabi", "cortex-m0");
        Target borrowed = genericTarget(InstructionSet::Avx512);
        borrowed.cpu = "znver3";
        borrowed.features = "+avx512f,+avx512vl,+avx512bw,+avx512dq";
        QTest::newRow("instructions that the model lacks") << borrowed;
    }
    void inspectsCodeForEveryProcessor() {
        QFETCH(Target, target);
        const Trace trace = complete(test::workloadOf("softmax").program, target);
        const KernelProfile profile = inspected(trace, target);
        QVERIFY(!profile.hotLoops.empty());
        QVERIFY(fitsProgram(profile, trace.result()));
        for (const HotLoop& loop : profile.hotLoops)
            QCOMPARE(loop.cycles > 0, !loop.model.empty());
    }

    void samplesTellTheStagesApart_data() {
        QTest::addColumn<bool>("cold");
        QTest::newRow("warm") << false;
        QTest::newRow("cold") << true;
    }
    void samplesTellTheStagesApart() {
        QFETCH(bool, cold);
        Target target = hostTarget(1);
        target.cold = cold;
        const Trace trace = scheduleOf(oneAndThree, "");
        const KernelProfile profile = profiled(trace, target);
        const int longer = trace.result().find("Q");
        QVERIFY(profile.seconds > 0 && profile.samples > 0);
        QCOMPARE(sumOver(profile.places, &KernelProfile::PlaceShare::share), 1.0);
        // Five standard errors.
        const double margin = 0.05 + 2.2 / std::sqrt(static_cast<double>(profile.samples));
        QVERIFY(std::abs(shareOf(profile.places, longer) - 0.75) < margin);
        QCOMPARE(profile.threads.size(), 1);
        QVERIFY(profile.threads[0].working > 0.7);
        const HotLoop& hottest = profile.hotLoops.at(0);
        QCOMPARE(hottest.place.stage, longer);
        QCOMPARE(sumOver(hottest.instructions, &HotLoop::Instruction::share), hottest.share);
    }

    void theInstructionThatWaitsGetsTheTime() {
        const Trace trace =
            scheduleOf("in X: f32[8192, 1040]\nout Y[j: 64] = sum(k: 8192) X[k, 16 * j]", "");
        const HotLoop loop = profiled(trace, hostTarget(1)).hotLoops.at(0);
        const double ofStatement =
            sumOver(loop.instructions, [&](const HotLoop::Instruction& each) {
                return each.place.loop > loop.place.loop ? each.share : 0;
            });
        QVERIFY(ofStatement > 0.5);
    }

    void aFlushIsNotCounted() {
        Target target = hostTarget(1);
        target.cold = true;
        const Trace trace =
            scheduleOf("in X: f32[1024, 1024]\nout Y[i: 1024] = sum(k: 32) X[i, k]", "");
        QVERIFY(profiled(trace, target).threads.at(0).working > 0.5);
    }

    void aSerialStageLeavesTheOtherThreadIdle() {
        const Trace trace = scheduleOf(oneAndThree, "split P.i 16\nparallel P.i:16");
        const KernelProfile profile = profiled(trace, hostTarget(2));
        const int serial = trace.result().find("Q");
        QCOMPARE(profile.threads.size(), 2);
        QVERIFY(shareOf(profile.threads[0].workingIn, serial) > 0);
        QCOMPARE(shareOf(profile.threads[1].workingIn, serial), 0);
        QVERIFY(profile.threads[1].working < profile.threads[0].working);
    }

    void aKernelOfNanosecondsIsSampledToo() {
        const Trace trace = scheduleOf("in X: f32[64]\nout Y[] = sum(k: 64) X[k]", "");
        const KernelProfile profile = profiled(trace, hostTarget(1));
        QVERIFY(shareOf(profile.places, trace.result().find("Y")) > 0.5);
    }

    void aWorkerOfAnotherMachineProfilesToo() {
        const auto pool = std::make_shared<WorkerPool>(
            std::vector<std::string>{HONE_EXECUTABLE " worker"}, nullptr);
        const auto runner = makeWorkerRunner({.pool = pool});
        const Trace trace = scheduleOf(oneAndThree, "");
        const MeasureTask task{trace.input(), hostTarget(1)};
        QCOMPARE(runner->profile(task, trace, {}).value().hotLoops.size(), 2);
        // The sampler leaves the worker fit for timing.
        const CompiledKernel kernel = backendOf(task.target).compile(trace.result(), task.target);
        QCOMPARE(runner->run(task, kernel, nullptr, {}).value().status, TrialStatus::Ok);
        std::stop_source stopped;
        stopped.request_stop();
        QVERIFY(!runner->profile(task, trace, {stopped.get_token()}));
    }

    void findsEveryThreadOfAPool() {
        const ThreadPool pool = makeThreadPool(5);
        const std::vector<pid_t> threads = threadsOf(pool.get(), 5);
        QCOMPARE(threads.at(0), gettid());
        QCOMPARE(std::set(threads.begin(), threads.end()).size(), 5);
    }

    void countsEventsOnlyWhileItIsToldTo() {
        constexpr Int pages = 200;
        const auto touchNewPages = [] {
            for (Int page = 0; page < pages; ++page) {
                void* memory = mmap(nullptr, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                *static_cast<volatile char*>(memory) = 1;
                munmap(memory, 1);
            }
        };
        const std::array events{
            CountedEvent{"unknown", PERF_TYPE_SOFTWARE, 1 << 20},
            CountedEvent{"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};
        EventCounters counters(std::array{gettid()}, events);
        touchNewPages();
        counters.setCounting(true);
        touchNewPages();
        counters.setCounting(false);
        touchNewPages();
        const std::vector<KernelProfile::Counter> counted = counters.perCall(pages);
        if (counted.empty())
            QSKIP("this system lets no program count events");
        QCOMPARE(counted.size(), 1);
        QCOMPARE(counted[0].name, "faults");
        QVERIFY(counted[0].perCall >= 1 && counted[0].perCall < 2);
    }

    void timesEachDispatch() {
        const Target target = localTarget({"vulkan"});
        const Program workload =
            test::workloadOf("in X: f32[2048]\n"
                             "T[i: 16] = X[i] * 2\n"
                             "out Y[i: 2048] = sum(k: 2048) X[k] * X[i] * T[k % 16]")
                .program;
        const Trace trace = plainTrace(workload, target);
        const KernelProfile profile = profiled(trace, target);
        QCOMPARE(profile.dispatches.size(), 2);
        const DispatchProfile& sum = profile.dispatches[1];
        QCOMPARE(sum.stages, std::vector{workload.find("Y")});
        QCOMPARE(sum.workgroups * sum.threads, 2048);
        QVERIFY(sum.share > 0.5);
        QCOMPARE(profile.dispatches[0].share + sum.share, 1.0);
        QCOMPARE(shareOf(profile.places, workload.find("Y")), sum.share);
    }

    void timesMoreDispatchesThanOneSubmissionHolds() {
        VulkanDevice& device = test::validatedDevice();
        const Program workload =
            test::workloadOf(
                "in X: f32[8]\nT[i: 8] = X[i] * 2\nU[i: 8] = T[i] + 1\nout Y[i: 8] = U[7 - i]")
                .program;
        std::deque<DeviceBuffer> tensors;
        tensors.emplace_back(device, "X", 32);
        tensors.emplace_back(device, "Y", 32);
        const CompiledShaders compiled = compileShaders(generateShaders(workload, device.target()));
        DeviceKernel code(device, compiled, tensors);
        const auto seconds = code.timeDispatches(100);
        QCOMPARE(seconds.size(), 3);
        for (const std::vector<double>& calls : seconds)
            QVERIFY(calls.size() == 100 && std::ranges::min(calls) > 0);
        QCOMPARE(device.takeComplaints(), "");
    }

    void saysWhatLimitsOccupancy() {
        const auto dispatchOf = [](int elements, int threads) {
            const Trace trace = scheduleOf(
                QString("in X: f32[%1]\nout Y[i: %1] = X[i] * 2").arg(elements),
                fmt::format("split Y.i {0}\nbind_workgroups Y.i:{0}\nbind_threads Y.i:1", threads));
            return inspected(trace, test::nvidiaGpu()).dispatches.at(0);
        };
        QCOMPARE(dispatchOf(1 << 22, 256).occupancy, 1.0);
        QCOMPARE(dispatchOf(1 << 22, 32).occupancy, 0.5);
        QCOMPARE(dispatchOf(1 << 22, 32).occupancyLimit, "small workgroups");
        QCOMPARE(dispatchOf(512, 256).occupancyLimit, "too few workgroups");
    }

    void aGuardsDispatchesCountAsItsStage() {
        const Target target = test::nvidiaGpu();
        const Trace trace = scheduleOf("conv2d H=8 W=8 CI=8 CO=8", "winograd 2 S.y S.r S.x S.s");
        const KernelProfile profile = inspected(trace, target);
        QCOMPARE(profile.dispatches.size(), generateShaders(trace.result(), target).run.size());
        QVERIFY(fitsProgram(profile, trace.result()));
    }

    /// Lavapipe has no statistics, so a few functions of a driver that has are put in its place.
    void readsTheDriversStatistics() {
        static const hone_gpu real = *test::validatedDevice().gpu();
        hone_gpu telling = real;
        telling.vkEnumerateDeviceExtensionProperties =
            [](VkPhysicalDevice, const char*, std::uint32_t* count, VkExtensionProperties* all) {
                *count = 1;
                if (all)
                    *all = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, 1};
                return VK_SUCCESS;
            };
        telling.vkCreateDevice = [](VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                                    const VkAllocationCallbacks*, VkDevice* device) {
            VkDeviceCreateInfo plain = *info;
            plain.pNext = nullptr;
            --plain.enabledExtensionCount;
            ++plain.ppEnabledExtensionNames;
            return real.vkCreateDevice(physical, &plain, nullptr, device);
        };
        telling.vkCreateComputePipelines = [](VkDevice device, VkPipelineCache cache, std::uint32_t,
                                              const VkComputePipelineCreateInfo* info,
                                              const VkAllocationCallbacks*, VkPipeline* pipeline) {
            VkComputePipelineCreateInfo plain = *info;
            plain.flags &= ~VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
            return plain.flags == info->flags
                       ? VK_ERROR_UNKNOWN
                       : real.vkCreateComputePipelines(device, cache, 1, &plain, nullptr, pipeline);
        };
        telling.handles.get_instance_proc_addr = [](VkInstance, const char* name) {
            const PFN_vkGetPipelineExecutablePropertiesKHR list =
                [](VkDevice, const VkPipelineInfoKHR*, std::uint32_t* count,
                   VkPipelineExecutablePropertiesKHR*) {
                    *count = 1;
                    return VK_SUCCESS;
                };
            const PFN_vkGetPipelineExecutableStatisticsKHR query =
                [](VkDevice, const VkPipelineExecutableInfoKHR*, std::uint32_t* count,
                   VkPipelineExecutableStatisticKHR* all) {
                    *count = 3;
                    if (all) {
                        all[0] = {.name = "VGPRs",
                                  .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR,
                                  .value = {.u64 = 96}};
                        all[1] = {.name = "Spilled VGPRs",
                                  .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR,
                                  .value = {.i64 = 4}};
                        all[2] = {.name = "Cycles",
                                  .format = VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR,
                                  .value = {.f64 = 1.5}};
                    }
                    return VK_SUCCESS;
                };
            return std::strstr(name, "Statistics") ? reinterpret_cast<PFN_vkVoidFunction>(query)
                                                   : reinterpret_cast<PFN_vkVoidFunction>(list);
        };
        const Spirv module =
            compileGlsl("#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}");
        const std::array dispatches{
            hone_dispatch{.code = module.data(), .code_bytes = 4 * module.size()}};
        QVERIFY(statisticsOf(real, dispatches).at(0).all.empty());
        const ShaderStatistics told = statisticsOf(telling, dispatches).at(0);
        QCOMPARE(told.registers, 96);
        QVERIFY((told.all ==
                 decltype(told.all){{"VGPRs", "96"}, {"Spilled VGPRs", "4"}, {"Cycles", "1.5"}}));
        QCOMPARE(test::validatedDevice().takeComplaints(), "");
    }

    void aProfileSurvivesTheProtocolAndNonsenseDoesNot() {
        const Target target = genericTarget(InstructionSet::Avx2);
        const Trace trace = tiled(2, 2, target);
        KernelProfile profile = inspected(trace, target);
        profile.seconds = 1e-3;
        profile.dispatches.push_back(
            {.stages = {2}, .registers = 40, .statistics = {{"a\x1b", "b"}}});
        const auto sent = [&] {
            return std::get<KernelProfile>(decodeReply(encodeReply(profile), ProfileRequest{}));
        };
        QCOMPARE(sent().hotLoops.at(0).instructions.back().text,
                 profile.hotLoops[0].instructions.back().text);
        QCOMPARE(sent().hotLoops[0].cycles, profile.hotLoops[0].cycles);
        QCOMPARE(sent().dispatches.at(0).registers, 40);
        QVERIFY(!sent().dispatches[0].occupancy);
        QCOMPARE(sent().dispatches[0].statistics.at(0).first, "a ");
        QVERIFY(fitsProgram(profile, trace.result()));
        profile.places.push_back({{2, 99}, 1.5});
        QVERIFY(!fitsProgram(profile, trace.result()));
        QVERIFY(test::says(test::errorFrom(sent).cause(), "out of range"));
    }
};

QTEST_GUILESS_MAIN(SamplingTest)
#include "tst_sampling.moc"
