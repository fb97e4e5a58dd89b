// Brings the ranks' lines of output to the first rank, in the order of the ranks.
#pragma once

#include <string>
#include <utility>

#include "ranks/collective/group.hpp"
#include "support/files.hpp"

namespace gramian::cli {

// The first rank writes its own text as it comes. Each other rank keeps up to `room` bytes, and then waits until those
// before it have finished. Use it inside Group::together, and call finish() on every rank.
class LineRelay {
 public:
  // Only the first rank's `write` is called. A `room` of 0 has no limit.
  LineRelay(detail::Group group, Write write, Index room) : group_(group), write_(std::move(write)), room_(room) {}

  void add(std::string_view text) {
    if (group_.is_first()) return write_(text);
    kept_ += text;
    while (room_ > 0 && std::ssize(kept_) >= room_) pass_on(true);
  }

  void finish() {
    while (pass_on(!kept_.empty())) continue;
  }

 private:
  // The lowest rank that has more to give sends what it has. It returns false once no rank has.
  bool pass_on(bool has_more) {
    const int sender = group_.first_with(has_more);
    if (sender == group_.size()) return false;
    for (const std::string& text : group_.collect(sender == group_.rank() ? std::exchange(kept_, {}) : std::string()))
      if (!text.empty()) write_(text);
    return true;
  }

  detail::Group group_;
  Write write_;
  Index room_;
  std::string kept_;
};

}  // namespace gramian::cli
