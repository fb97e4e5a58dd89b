// Mapped files, and what happens if another program changes one.
//
// A page of a mapped file that has been cut off raises SIGBUS when it is read. So while any file is mapped, a handler
// takes that signal. It puts zeros in the file's place and notes the fact, which require_unchanged() turns into an
// Error. A signal at any other address goes to the handler that was there before.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <mutex>

#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

// The handler walks a list of these without a lock, so they are reused and never freed.
struct Mapping {
  std::atomic<char*> start = nullptr;
  std::atomic<std::size_t> size = 0;
  std::atomic<bool> was_cut = false;
  Mapping* next = nullptr;
  std::string name;
  std::filesystem::path absolute_path;
  struct stat status = {};
};

std::atomic<Mapping*> first_mapping = nullptr;
std::mutex mappings_mutex;
int mappings_in_use = 0;
bool handler_is_set = false;
struct sigaction earlier_handler = {};

Mapping* mapping_at(const void* address) {
  for (Mapping* each = first_mapping; each != nullptr; each = each->next) {
    const auto start = reinterpret_cast<std::uintptr_t>(each->start.load());
    if (start != 0 && reinterpret_cast<std::uintptr_t>(address) - start < each->size) return each;
  }
  return nullptr;
}

extern "C" void gramian_on_bus_error(int signal, siginfo_t* details, void* context) {
  if (Mapping* mapping = details->si_code > 0 ? mapping_at(details->si_addr) : nullptr) {
    mapping->was_cut = true;
    if (mmap(mapping->start, mapping->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
      return;
  }
  if ((earlier_handler.sa_flags & SA_SIGINFO) != 0) {
    earlier_handler.sa_sigaction(signal, details, context);
    return;
  }
  sigaction(signal, &earlier_handler, nullptr);
  static_cast<void>(raise(signal));
}

Mapping& watch_mapping(char* start, const std::filesystem::path& path, const struct stat& status) {
  const std::scoped_lock lock(mappings_mutex);
  Mapping* mapping = first_mapping;
  while (mapping != nullptr && mapping->start != nullptr) mapping = mapping->next;
  if (mapping == nullptr) {
    mapping = new Mapping;
    mapping->next = first_mapping;
    first_mapping = mapping;
  }
  std::error_code ignored;
  mapping->name = file_name(path);
  mapping->absolute_path = std::filesystem::absolute(path, ignored);
  mapping->status = status;
  mapping->was_cut = false;
  mapping->size = status.st_size;
  mapping->start = start;
  ++mappings_in_use;
  if (!handler_is_set) {
    struct sigaction handler = {};
    handler.sa_sigaction = gramian_on_bus_error;
    handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
    handler_is_set = sigaction(SIGBUS, &handler, &earlier_handler) == 0;
  }
  return *mapping;
}

void unmap(Mapping& mapping) {
  const std::scoped_lock lock(mappings_mutex);
  munmap(mapping.start.exchange(nullptr), mapping.size);
  // If the program has set a handler of its own meanwhile, that one stays.
  struct sigaction current = {};
  if (--mappings_in_use == 0 && sigaction(SIGBUS, nullptr, &current) == 0 &&
      current.sa_sigaction == gramian_on_bus_error)
    handler_is_set = sigaction(SIGBUS, &earlier_handler, nullptr) != 0;
}

// A file that has been deleted, or replaced by another under its name, has not changed for those who have it open.
bool has_changed(const std::filesystem::path& path, const struct stat& before) {
  struct stat now = {};
  if (stat(path.c_str(), &now) != 0 || now.st_ino != before.st_ino || now.st_dev != before.st_dev) return false;
  return now.st_size != before.st_size || now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != before.st_mtim.tv_nsec;
}

[[noreturn]] void refuse_changed(std::string_view name) {
  fail("{}: the file was cut or changed while it was in use; run again once nothing is writing to it", name);
}

}  // namespace

MappedFile map_file(const std::filesystem::path& path) {
  struct stat status = {};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
    return in_memory(read_file(path));
  // Some file systems refuse a shared mapping, and a private one that is never written to is the same in all else.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start = file >= 0 && fstat(file, &status) == 0 ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                                                       : MAP_FAILED;
  if (file >= 0) close(file);
  if (start == MAP_FAILED) {
    MappedFile copy = in_memory(read_file(path));
    if (has_changed(path, status)) refuse_changed(file_name(path));
    return copy;
  }
  Mapping& mapping = watch_mapping(static_cast<char*>(start), path, status);
  return {{static_cast<const char*>(start), static_cast<std::size_t>(status.st_size)},
          {start, [&mapping](void*) { unmap(mapping); }},
          true};
}

void MappedFile::forget(std::string_view part) const {
  if (!is_mapped) return;
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(part.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(part.data()) - into_page, part.size() + into_page, MADV_DONTNEED);
}

void require_unchanged(const void* address) {
  const std::scoped_lock lock(mappings_mutex);
  const Mapping* mapping = mapping_at(address);
  if (mapping != nullptr && (mapping->was_cut || has_changed(mapping->absolute_path, mapping->status)))
    refuse_changed(mapping->name);
}

}  // namespace gramian
