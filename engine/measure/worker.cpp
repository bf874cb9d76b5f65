#include "engine/measure/worker.h"

#include "engine/measure/guarded_buffer.h"
#include "engine/measure/load_watch.h"
#include "engine/measure/openblas.h"
#include "engine/measure/task_cache.h"
#include "engine/measure/turn.h"
#include "engine/measure/worker_client.h"
#include "engine/support/error.h"
#include "engine/support/system_limits.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <iostream>
#include <mutex>

namespace hone {
namespace {

/// The worker's end of the conversation.
class ClientLink {
public:
    /// Whatever a library prints then goes to standard error, and not into the replies.
    ClientLink() : m_output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }

    /// Nothing at the end of the input. Throws Error for a line that is too long.
    std::optional<std::string> readLine() {
        std::size_t end = m_received.find('\n');
        for (std::array<char, 65536> block; end == std::string::npos;) {
            if (m_received.size() > maxMessageBytes)
                throw Error(fmt::format("a request is over {} MiB", maxMessageBytes >> 20));
            const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
            if (count < 0 && errno == EINTR)
                continue;
            if (count <= 0)
                return m_received.empty() ? std::nullopt
                                          : std::optional(std::exchange(m_received, {}));
            m_received.append(block.data(), count);
            end = m_received.find('\n', m_received.size() - count);
        }
        std::string line = m_received.substr(0, end);
        m_received.erase(0, end + 1);
        return line;
    }

    /// Ends the process if the line cannot be written.
    void writeLine(std::string line) const {
        line += '\n';
        for (std::string_view rest = line; !rest.empty();) {
            const ssize_t written = ::write(m_output, rest.data(), rest.size());
            if (written < 0 && errno != EINTR)
                _exit(1);
            rest.remove_prefix(std::max<ssize_t>(written, 0));
        }
    }

    /// Ends the process as soon as nobody reads its output, even while a kernel hangs. A
    /// parent-death signal would not do: it also comes when just the thread that started it ends.
    void exitWhenAbandoned() const {
        std::thread([output = m_output] {
            pollfd watched{output, 0};
            while (poll(&watched, 1, -1) < 0) {
            }
            _exit(1);
        }).detach();
    }

    /// Stops `work` once there is more input, or its end, unless the thread is joined before.
    [[nodiscard]] std::jthread stopAtInput(std::stop_source& work) const {
        if (!m_received.empty())
            work.request_stop();
        return std::jthread([&work](const std::stop_token& done) {
            const Descriptor event(eventfd(0, EFD_CLOEXEC));
            const std::stop_callback wake(done, [&] { eventfd_write(event.get(), 1); });
            std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN}, {event.get(), POLLIN}}};
            while (poll(watched.data(), watched.size(), -1) < 0) {
            }
            work.request_stop();
        });
    }

private:
    int m_output;
    std::string m_received;
};

/// Does what is asked in this process, and keeps the latest tasks between requests.
class Worker {
public:
    explicit Worker(const ClientLink& link) : m_link(link) {}

    Reply answer(const Order& order) {
        // The client ends an overrun itself, unless it has been stopped meanwhile.
        constexpr double leewaySeconds = 2;
        m_limitSeconds = order.terms.limitSeconds;
        if (m_limitSeconds)
            *m_limitSeconds += leewaySeconds;
        std::call_once(m_blame, [] { std::ofstream("/proc/self/oom_score_adj") << 1000; });
        return std::visit(*this, order.request);
    }

    Reply operator()(const BuildRequest& request) {
        const Turn turn = takeTurn(Turn::Use::Work);
        return backendOf(request.task.target).compile(scheduled(request), request.task.target);
    }
    Reply operator()(const ProfileRequest& request) {
        checkFitsInMemory(m_tasks.task(request.task).workload);
        return timed(request.task.target,
                     [&] { return m_tasks.bench(request.task).profile(scheduled(request)); });
    }
    Reply operator()(const PrepareRequest& request) {
        checkFitsInMemory(m_tasks.task(request.task).workload);
        const Turn turn = takeTurn(Turn::Use::Work);
        const CoreLimit limit(hostThreadsOf(request.task.target));
        m_tasks.bench(request.task).prepare();
        return Prepared{};
    }
    Reply operator()(const RunRequest& request) {
        return timed(request.task.target, [&] {
            return m_tasks.bench(request.task).run(request.candidate, request.incumbent);
        });
    }
    Reply operator()(const RetimeRequest& request) {
        return timed(request.task.target, [&] {
            return m_tasks.bench(request.task).retime(request.leaders, request.budgetSeconds);
        });
    }
    Reply operator()(const BlasRequest& request) {
        return timed(request.task.target,
                     [&] { return timeOpenBlasInProcess(m_tasks.task(request.task)); });
    }
    Reply operator()(const RoofRequest& request) {
        return timed(request.target, [&] {
            const CoreUse before = CoreUse::now();
            Roof roof = backendOf(request.target).probeRoof(request.target);
            if (LoadWatch().add(before, CoreUse::now(), request.target.threads) &&
                heedsOtherPrograms())
                roof.quality = RoofQuality::Disturbed;
            return roof;
        });
    }
    Reply operator()(const DescribeRequest& request) const {
        return thisMachine(request.withDevices);
    }
    Reply operator()(const InputRequest& request) {
        m_tasks.addInput(request);
        return Prepared{};
    }

private:
    [[nodiscard]] Program scheduled(const BuildRequest& request) {
        Program program = m_tasks.task(request.task).workload;
        for (const Step& step : request.steps)
            program = applyStep(program, step);
        checkSchedule(program);
        return program;
    }

    [[nodiscard]] Turn takeTurn(Turn::Use use) const {
        return {use, m_limitSeconds, [this] { m_link.writeLine(encodeReply(Note{})); }};
    }

    Reply timed(const Target& target, const std::function<Reply()>& timing) {
        Reply reply;
        std::optional<double> taken;
        {
            const Turn turn = takeTurn(Turn::Use::Timing);
            const CoreUse before = CoreUse::now();
            reply = timing();
            taken = m_load.add(before, CoreUse::now(), target.threads);
        }
        if (taken && heedsOtherPrograms())
            m_link.writeLine(encodeReply(Note{Note::Kind::Busy, *taken}));
        const auto mark = [this](auto& result) {
            if constexpr (requires { result.busy; })
                result.busy = m_load.isBusy() && heedsOtherPrograms();
        };
        std::visit(mark, reply);
        return reply;
    }

    const ClientLink& m_link;
    TaskCache m_tasks{usableMemoryBytes() / 4};
    LoadWatch m_load;
    std::optional<double> m_limitSeconds;
    std::once_flag m_blame; ///< Asks the system to end this process first if memory runs out.
};

/// Passes requests on to a worker of its own, and answers for one that crashes or hangs.
class Supervisor {
public:
    explicit Supervisor(const ClientLink& link)
        : m_link(link),
          m_worker({}, [&link](const Note& note) { link.writeLine(encodeReply(note)); }) {}

    Reply answer(const Order& order) {
        // A worker that died while idle has lost its inputs, and the client must be told.
        if (std::exchange(m_wasRunning, false) && !m_worker.isRunning())
            return Failure{.cause = "the worker was killed", .kind = Failure::Kind::Killed};
        std::stop_source givenUp;
        const std::jthread watch = m_link.stopAtInput(givenUp);
        const std::optional<Reply> reply = m_worker.ask(
            order.request, order.terms.limitSeconds.value_or(HUGE_VAL), {givenUp.get_token()});
        m_wasRunning = m_worker.isRunning();
        return reply.value_or(Failure{"the request was given up"});
    }

private:
    const ClientLink& m_link;
    WorkerClient m_worker;
    bool m_wasRunning = false;
};

Reply replyOrFailure(const std::function<Reply()>& answer) {
    try {
        return answer();
    } catch (const DeviceLost& lost) {
        // The client stores this message with the trial, and starts another worker.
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

} // namespace

int runWorker() {
    ClientLink link;
    link.writeLine(greeting());
    link.exitWhenAbandoned();
    const rlimit noCore{0, 0};
    setrlimit(RLIMIT_CORE, &noCore);
    GuardedBuffer::explainFaults();

    Worker worker(link);
    Supervisor supervisor(link);
    while (const std::optional<std::string> line = link.readLine()) {
        if (line->empty())
            continue;
        link.writeLine(encodeReply(replyOrFailure([&] {
            const Order order = decodeRequest(*line);
            return order.terms.supervised ? supervisor.answer(order) : worker.answer(order);
        })));
    }
    return 0;
}

} // namespace hone
