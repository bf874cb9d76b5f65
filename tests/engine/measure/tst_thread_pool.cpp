#include "engine/measure/kernel_memory.h"

#include <QTest>
#include <pthread.h>

#include <atomic>
#include <latch>
#include <thread>

using namespace hone;

namespace {

using Task = std::function<void(Int task, Int thread)>;

void runTasks(hone_pool* pool, Int count, Task task) {
    hone_pool_run(
        pool,
        [](void* closure, Int number, Int thread) {
            (*static_cast<Task*>(closure))(number, thread);
        },
        &task, count);
}

/// Whether each task runs once, on a thread number below `threads` that is its alone meanwhile.
bool runsEachTaskOnce(hone_pool* pool, int threads, Int count) {
    std::vector<int> runs(count);
    std::vector<std::atomic<bool>> taken(threads);
    std::atomic<bool> clash = false;
    runTasks(pool, count, [&](Int task, Int thread) {
        if (thread >= threads || taken[thread].exchange(true)) {
            clash = true;
            return;
        }
        ++runs.at(task);
        if (task % 5 == 0)
            std::this_thread::yield();
        taken[thread] = false;
    });
    return !clash && std::ranges::count(runs, 1) == count;
}

} // namespace

class ThreadPoolTest : public QObject {
    Q_OBJECT
private slots:
    void runsEveryTaskOnce() {
        for (const int threads : {1, 2, 3, 8}) {
            const ThreadPool pool = makeThreadPool(threads);
            for (int call = 0; call < 200; ++call)
                QVERIFY(runsEachTaskOnce(pool.get(), threads, call % 20));
        }
        QVERIFY(runsEachTaskOnce(nullptr, 1, 7));
    }

    // Each task waits for the others, so a lost wake-up would hang.
    void wakesThreadsThatSleep() {
        const ThreadPool pool = makeThreadPool(3);
        for (int call = 0; call < 100; ++call) {
            std::this_thread::sleep_for(std::chrono::microseconds(call * 10));
            std::latch all(3);
            std::atomic<int> threadsSeen = 0;
            runTasks(pool.get(), 3, [&](Int, Int thread) {
                threadsSeen |= 1 << thread;
                all.arrive_and_wait();
            });
            QCOMPARE(threadsSeen.load(), 0b111);
        }
    }

    void takesOverFromAStalledThread() {
        const ThreadPool pool = makeThreadPool(2);
        std::latch others(19);
        std::atomic<Int> firstTaskThread = -1;
        std::array<Int, 20> threadOf{};
        runTasks(pool.get(), 20, [&](Int task, Int thread) {
            threadOf.at(task) = thread;
            if (Int none = -1; !firstTaskThread.compare_exchange_strong(none, thread))
                others.count_down();
            else
                others.wait();
        });
        QCOMPARE(std::ranges::count(threadOf, firstTaskThread.load()), 1);
    }

    void servesSeveralCallers() {
        const ThreadPool pool = makeThreadPool(2);
        std::atomic<int> faults = 0;
        std::vector<std::jthread> callers(3);
        for (std::jthread& caller : callers)
            caller = std::jthread([&] {
                for (int call = 0; call < 100; ++call)
                    faults += runsEachTaskOnce(pool.get(), 2, 9) ? 0 : 1;
            });
        callers.clear();
        QCOMPARE(faults.load(), 0);
    }

    void worksWhenNoThreadCanStart() {
        pthread_attr_t usual;
        pthread_attr_t impossible;
        pthread_getattr_default_np(&usual);
        pthread_attr_init(&impossible);
        pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
        pthread_setattr_default_np(&impossible);
        const ThreadPool pool = makeThreadPool(4);
        pthread_setattr_default_np(&usual);
        QVERIFY(pool != nullptr);
        QVERIFY(runsEachTaskOnce(pool.get(), 1, 50));
    }
};

QTEST_GUILESS_MAIN(ThreadPoolTest)
#include "tst_thread_pool.moc"
