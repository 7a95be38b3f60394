// As gates.c, with the means of C++.
#include <atomic>
#include <barrier>
#include <condition_variable>
#include <functional>
#include <future>
#include <latch>
#include <map>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>

using namespace std::chrono_literals;

int main(int, char **arguments) {
    const std::chrono::milliseconds unit(std::stol(arguments[2]));
    std::barrier barrier(2);
    std::promise<void> promise;
    std::latch latch(1);
    std::binary_semaphore semaphore(0);
    std::atomic<long> word(0);
    std::mutex mutex;
    std::condition_variable condition;
    std::shared_timed_mutex shared;
    shared.lock();
    const std::map<std::string, std::pair<std::function<void()>, std::function<void()>>> ways = {
        {"barrier", {[&] { barrier.arrive_and_wait(); }, [&] { barrier.arrive_and_wait(); }}},
        {"future", {[&] { promise.set_value(); }, [&] { promise.get_future().get(); }}},
        {"latch", {[&] { latch.count_down(); }, [&] { latch.wait(); }}},
        {"semaphore", {[&] { semaphore.release(); }, [&] { semaphore.acquire(); }}},
        {"atomic", {[&] { word = 1, word.notify_one(); }, [&] { word.wait(0); }}},
        {"shared_mutex", {[&] { shared.unlock(); }, [&] { shared.try_lock_shared_for(1h); }}},
        {"condition",
         {[&] { std::scoped_lock{mutex}, word = 1, condition.notify_one(); },
          [&] {
              std::unique_lock lock(mutex);
              condition.wait_for(lock, 1h, [&] { return word == 1; });
          }}},
    };
    const auto &way = ways.at(arguments[1]);
    std::jthread other([&] {
        way.second();
        std::this_thread::sleep_for(unit);
    });
    std::this_thread::sleep_for(5 * unit);
    way.first();
}
