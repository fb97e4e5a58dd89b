// Files that are compressed by gzip, bzip2, xz or Zstandard.
#pragma once

#include <filesystem>
#include <string>

#include "support/files.hpp"

namespace gramian::detail {

// The file's extension in lower case, looking past that of a compression: ".csv" for "T.CSV.gz".
std::string data_extension(const std::filesystem::path& path);

// What a compressed file holds, in memory. Any other file is returned as it is.
MappedFile decompressed(const std::string& name, MappedFile file);

}  // namespace gramian::detail
