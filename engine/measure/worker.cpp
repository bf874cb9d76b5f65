#include "engine/measure/worker.h"

#include "db/error.h"
#include "engine/backend/vulkan/packed_shaders.h"
#include "engine/measure/guarded_buffer.h"
#include "engine/measure/openblas.h"
#include "engine/measure/protocol.h"
#include "engine/measure/roof_probe.h"
#include "engine/measure/task_cache.h"
#include "engine/measure/vulkan/device_roof.h"
#include "engine/support/system_limits.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <thread>

namespace hone {
namespace {

/// Answers requests, and keeps the latest tasks between them.
class Worker {
public:
    Reply operator()(const BuildRequest& request) {
        Program program = m_tasks.task(request.task).workload;
        for (const Step& step : request.steps)
            program = applyStep(program, step);
        checkSchedule(program);
        if (request.task.target.gpu)
            return packShaders(compileShaders(generateShaders(program, request.task.target)));
        return compileForCpu(program, request.task.target);
    }
    Reply operator()(const PrepareRequest& request) {
        m_tasks.bench(request.task).prepare();
        return Prepared{};
    }
    Reply operator()(const RunRequest& request) {
        return m_tasks.bench(request.task).run(request.candidate, request.incumbent);
    }
    Reply operator()(const RetimeRequest& request) {
        return m_tasks.bench(request.task).retime(request.leaders, request.budgetSeconds);
    }
    Reply operator()(const BlasRequest& request) {
        return timeOpenBlasInProcess(m_tasks.task(request.task));
    }
    Reply operator()(const RoofRequest& request) const {
        return request.target.gpu ? probeDeviceRoof(sharedDevice(request.target))
                                  : probeRoof(request.target);
    }

private:
    TaskCache m_tasks{usableMemoryBytes() / 4};
};

Reply answer(Worker& worker, std::string_view line) {
    try {
        return std::visit(worker, decodeRequest(line));
    } catch (const DeviceLost& lost) {
        // The client takes these words for the trial's, and starts another worker.
        std::cerr << lost.cause() << std::endl;
        _exit(1);
    } catch (const Error& error) {
        return Failure{error.cause(), error.hint()};
    } catch (const std::bad_alloc&) {
        return Failure{"the worker ran out of memory"};
    } catch (const std::exception& error) {
        return Failure{error.what()};
    }
}

/// Ends the process as soon as nobody reads `output`, even while a kernel hangs. A parent-death
/// signal would not do: it also comes when just the thread that started the worker ends.
void exitWhenAbandoned(int output) {
    std::thread([output] {
        pollfd watched{output, 0};
        while (poll(&watched, 1, -1) < 0) {
        }
        _exit(1);
    }).detach();
}

void takeBlameForCrashes() {
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    std::ofstream("/proc/self/oom_score_adj") << 1000;
    GuardedBuffer::explainFaults();
}

bool writeLine(int output, std::string line) {
    line += '\n';
    for (std::string_view rest = line; !rest.empty();) {
        const ssize_t written = ::write(output, rest.data(), rest.size());
        if (written < 0 && errno != EINTR)
            return false;
        rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
    return true;
}

} // namespace

int runWorker() {
    // Whatever a library prints goes to standard error, and not into the replies.
    const int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!writeLine(output, greeting()))
        return 1;
    exitWhenAbandoned(output);
    takeBlameForCrashes();

    std::ios::sync_with_stdio(false);
    Worker worker;
    for (std::string line; std::getline(std::cin, line);)
        if (!writeLine(output, encodeReply(answer(worker, line))))
            return 1;
    return 0;
}

} // namespace hone
