#include "support/ranks.hpp"

#include <gtest/gtest.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

namespace gramian::test {
namespace {

struct Post {
  std::mutex mutex;
  std::condition_variable_any changed;
  // By sender and receiver.
  std::map<std::pair<int, int>, std::deque<std::vector<std::byte>>> boxes;
};

class ThreadCommunicator final : public Communicator {
 public:
  // A rank that runs in turns holds the mutex all the while.
  ThreadCommunicator(Post& post, int index, int count, bool in_turns)
      : Communicator({index, count, index, count}), post_(post), in_turns_(in_turns) {}

  void all_gather(std::span<std::byte> all, std::span<const Index> starts) override {
    const auto part = [&](int r) { return all.subspan(starts[r], starts[r + 1] - starts[r]); };
    for (int r = 0; r < rank().count; ++r) {
      if (r != rank().index) send(part(rank().index), r);
    }
    for (int r = 0; r < rank().count; ++r) {
      if (r != rank().index) receive(part(r), r);
    }
  }

  void send(std::span<const std::byte> bytes, int to) override {
    const std::unique_lock lock = take_turn();
    post_.boxes[{rank().index, to}].emplace_back(bytes.begin(), bytes.end());
    post_.changed.notify_all();
  }

  void receive(std::span<std::byte> bytes, int from) override {
    const std::unique_lock lock = take_turn();
    auto& box = post_.boxes[{from, rank().index}];
    if (!post_.changed.wait_for(post_.mutex, std::chrono::minutes(1), [&] { return !box.empty(); }))
      throw std::logic_error("deadlock");
    if (box.front().size() != bytes.size()) throw std::logic_error("a message of the wrong size");
    std::ranges::copy(box.front(), bytes.begin());
    box.pop_front();
  }

 private:
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() const {
    return in_turns_ ? std::unique_lock<std::mutex>() : std::unique_lock(post_.mutex);
  }

  Post& post_;
  bool in_turns_;
};

}  // namespace

void on_ranks(int count, bool in_turns, const std::function<void(std::shared_ptr<Communicator>)>& work) {
  Post post;
  std::vector<std::jthread> threads(count);
  for (int index = 0; index < count; ++index) {
    threads[index] = std::jthread([&, index] {
      const auto turn = in_turns ? std::unique_lock(post.mutex) : std::unique_lock<std::mutex>();
      EXPECT_NO_THROW(work(std::make_shared<ThreadCommunicator>(post, index, count, in_turns))) << "rank " << index;
    });
  }
  threads.clear();
  for (const auto& [route, box] : post.boxes) EXPECT_TRUE(box.empty()) << "a message was never received";
}

}  // namespace gramian::test
