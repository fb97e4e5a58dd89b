#include "io/compressed.hpp"

#include <archive.h>
#include <zlib.h>

#include <cstdint>
#include <cstring>

#include "runtime/runtime.hpp"
#include "support/text.hpp"

namespace gramian::detail {
namespace {

// libarchive does not check a gzip file's CRC. The file ends with the CRC and the size, modulo 2³², of its last member.
bool has_right_crc(std::string_view gzip, std::string_view contents) {
  std::array<std::uint32_t, 2> trailer{};
  std::memcpy(trailer.data(), gzip.end() - sizeof trailer, sizeof trailer);
  const auto [crc, size] = trailer;
  for (std::size_t member = size; member <= contents.size(); member += std::size_t{1} << 32) {
    if (crc32_z(0, reinterpret_cast<const Bytef*>(contents.end() - member), member) == crc) return true;
  }
  return false;
}

}  // namespace

std::string data_extension(const std::filesystem::path& path) {
  const std::string last = lower_case(path.extension().string());
  const bool is_compression = last == ".gz" || last == ".bz2" || last == ".xz" || last == ".zst";
  return is_compression ? lower_case(path.stem().extension().string()) : last;
}

MappedFile decompressed(const std::string& name, MappedFile file) {
  if (file.contents.empty()) return file;
  const std::unique_ptr<archive, int (*)(archive*)> owner(archive_read_new(), archive_read_free);
  archive* reader = owner.get();
  if (reader == nullptr) throw std::bad_alloc();
  const auto require = [&](bool holds) {
    if (!holds) fail("{}: the compressed file is cut short or damaged", name);
  };
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  require(archive_read_open_memory(reader, file.contents.data(), file.contents.size()) == ARCHIVE_OK);
  const int filter = archive_filter_code(reader, 0);
  if (filter == ARCHIVE_FILTER_NONE) return file;

  std::string contents;
  archive_entry* entry = nullptr;
  int status = archive_read_next_header(reader, &entry);
  const void* block = nullptr;
  std::size_t size = 0;
  la_int64_t offset = 0;
  while (status == ARCHIVE_OK && (status = archive_read_data_block(reader, &block, &size, &offset)) == ARCHIVE_OK) {
    if (contents.size() + size > contents.capacity())
      require_memory(2 * static_cast<double>(contents.size() + size), name + ": its decompressed contents");
    contents.append(static_cast<const char*>(block), size);
  }
  require(status == ARCHIVE_EOF && (filter != ARCHIVE_FILTER_GZIP || has_right_crc(file.contents, contents)));
  require_unchanged(file.contents.data());
  return in_memory(std::move(contents));
}

}  // namespace gramian::detail
