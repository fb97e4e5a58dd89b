// Ranks as threads of one process, so that a test of many is as quick as a test of one.
#pragma once

#include <functional>
#include <gramian/communicator.hpp>
#include <memory>

namespace gramian::test {

// Runs `work` on each of so many ranks, and waits for all. With `in_turns`, only one runs at a time, which the
// emulator needs. A rank that waits for a minute throws, so that a deadlock is a failure.
void on_ranks(int count, bool in_turns, const std::function<void(std::shared_ptr<Communicator>)>& work);

}  // namespace gramian::test
