#include "ranks/collective/group.hpp"

#include <array>
#include <cstdint>
#include <cstring>
#include <string>

namespace gramian::detail {
namespace {

enum class Failure : std::int32_t { none, error, option, cancelled, memory };

// A rank may fail to allocate room for a large message, so above this size the ranks confirm that all have the room
// before they send it. The size is a judgement: beside sending a megabyte, the extra round of notes costs little.
constexpr Index sure_bytes = Index{1} << 20;

// Call it while an exception is being handled. The text lasts as long as that exception does.
std::pair<Failure, const char*> describe_failure() {
  try {
    throw;
  } catch (const Cancelled&) {
    return {Failure::cancelled, ""};
  } catch (const OptionError& error) {
    return {Failure::option, error.what()};
  } catch (const std::bad_alloc&) {
    return {Failure::memory, ""};
  } catch (const std::exception& error) {
    return {Failure::error, error.what()};
  } catch (...) {
    return {Failure::error, "another rank's callback threw an exception"};
  }
}

std::exception_ptr make_failure(Failure kind, const std::string& message) {
  switch (kind) {
    case Failure::cancelled: return std::make_exception_ptr(Cancelled());
    case Failure::option: return std::make_exception_ptr(OptionError(message));
    case Failure::memory: return std::make_exception_ptr(std::bad_alloc());
    default: return std::make_exception_ptr(Error(message));
  }
}

}  // namespace

struct Group::Note {
  Index size = 0;
  std::int32_t to = nobody;
  Failure failure = Failure::none;
  // Bytes that fit here need no second message. With 48 of them, a note is one cache line.
  std::array<std::byte, 48> bytes = {};

  [[nodiscard]] bool is_short() const { return size <= std::ssize(bytes); }
  [[nodiscard]] bool has_failed() const { return failure != Failure::none; }
};

std::vector<Group::Note> Group::pass_notes(const Note& own) const {
  std::vector<Note> notes(size(), own);
  std::vector<Index> starts(size() + 1);
  for (int r = 0; r <= size(); ++r) starts[r] = r * static_cast<Index>(sizeof(Note));
  communicator_->all_gather(std::as_writable_bytes(std::span(notes)), starts);
  if (!own.has_failed() && std::ranges::any_of(notes, &Note::has_failed)) throw_first_failure(notes, nullptr, "");
  return notes;
}

void Group::throw_first_failure(std::span<const Note> notes, std::exception_ptr own, const char* message) const {
  const auto first = std::ranges::find_if(notes, &Note::has_failed) - notes.begin();
  std::string text = first == rank() ? message : std::string(notes[first].size, ' ');
  std::vector<Index> starts(size() + 1, notes[first].size);
  std::fill_n(starts.begin(), first + 1, 0);
  communicator_->all_gather(std::as_writable_bytes(std::span(text)), starts);
  communicator_->shared_failure_ = first == rank() ? std::move(own) : make_failure(notes[first].failure, text);
  std::rethrow_exception(communicator_->shared_failure_);
}

void Group::guard(const std::function<void()>& work) const {
  if (is_alone()) return work();
  try {
    work();
  } catch (...) {
    if (std::current_exception() == communicator_->shared_failure_) throw;
    const auto [kind, message] = describe_failure();
    throw_first_failure(pass_notes({static_cast<Index>(std::strlen(message)), everyone, kind}),
                        std::current_exception(), message);
  }
  meet();
}

void Group::meet() const {
  if (!is_alone()) static_cast<void>(pass_notes({}));
}

Index Group::before(Index own) const {
  const std::vector all = gather(own);
  return std::accumulate(all.begin(), all.begin() + rank(), Index{0});
}

void Group::exchange(std::span<const std::byte> own, int to, const Room& room) const {
  Note note{std::ssize(own), to};
  if (note.is_short()) std::ranges::copy(own, note.bytes.begin());
  const std::vector<Note> notes = pass_notes(note);
  std::vector<Index> starts{0};
  Index total = 0;
  for (const Note& each : notes) {
    starts.push_back(starts.back() + (each.to == everyone || each.to == rank() ? each.size : 0));
    total += each.size;
  }
  const std::span<std::byte> all = room(starts.back());
  const auto part = [&](int r) { return all.subspan(starts[r], starts[r + 1] - starts[r]); };
  if (std::ranges::all_of(notes, &Note::is_short)) {
    for (int r = 0; r < size(); ++r) std::copy_n(notes[r].bytes.begin(), part(r).size(), part(r).begin());
    return;
  }
  if (total > sure_bytes) meet();
  if (std::ranges::count(notes, everyone, &Note::to) > 0) {
    std::ranges::copy(own.first(part(rank()).size()), part(rank()).begin());
    communicator_->all_gather(all, starts);
    return;
  }
  // No rank both sends and receives, so this cannot deadlock.
  if (to >= 0 && !own.empty()) communicator_->send(own, to);
  for (int r = 0; r < size(); ++r) {
    if (!part(r).empty()) communicator_->receive(part(r), r);
  }
}

Bytes Group::receive(const Bytes& own, int to) const {
  Bytes bytes;
  exchange(own, to, [&](Index size) {
    bytes.resize(size);
    return std::span(bytes);
  });
  return bytes;
}

}  // namespace gramian::detail
