#include <algorithm>
#include <gramian/data.hpp>

#include "data/holes.hpp"
#include "data/levels.hpp"
#include "data/model_body.hpp"
#include "data/readers.hpp"
#include "runtime/runtime.hpp"

namespace gramian {
namespace {

using detail::ColumnRole;
using std::filesystem::path;

Format format_of(const path& file) {
  const std::string extension = lower_case(file.extension().string());
  if (extension == ".npy") return Format::npy;
  return extension == ".csv" || extension == ".tsv" ? Format::csv : Format::libsvm;
}

void check(const ReadOptions& options, const path& file, Format format) {
  if (!options.target.empty() && !options.target_file.empty())
    fail<OptionError>("give a target or a target file, not both");
  if (!options.weights.empty() && !options.weights_file.empty())
    fail<OptionError>("give weights or a weights file, not both");
  if (format == Format::npy && options.header)
    fail<OptionError>("header is for tables, and {} is an array", quote(file.string()));
  if (format == Format::libsvm && (!options.target.empty() || !options.weights.empty() || options.header)) {
    fail<OptionError>(
        "target, weights and header are for tables, and {} is read as LIBSVM text; see --format and --weights-file",
        quote(file.string()));
  }
}

Data read(const path& file, ReadOptions options, const detail::Schema* schema) {
  const Format format = options.format.value_or(format_of(file));
  if (format == Format::libsvm && lower_case(options.target) == "none") options.target.clear();
  check(options, file, format);
  options.threads = detail::threads_for(options.threads);
  detail::Stores data = format == Format::npy ? detail::read_npy(file, options, schema)
                        : format == Format::csv
                            ? detail::read_table(detail::TextFile(file, options.encoding), options, schema)
                            : detail::read_libsvm(detail::TextFile(file, options.encoding), options, schema);
  // Rows are dropped only once every file's values stand beside them.
  if (!options.target_file.empty()) detail::read_column(ColumnRole::targets, options, schema, data);
  if (!options.weights_file.empty()) detail::read_column(ColumnRole::weights, options, schema, data);
  if (schema != nullptr) {
    detail::treat_holes_for(*schema, data, options.missing);
  } else {
    detail::drop_holes(data, options.missing);
    detail::settle_levels(data);
    if (options.missing == Missing::mean) detail::fill_holes(data);
  }
  return {detail::DataAccess::adopt(std::move(data.x)), detail::DataAccess::adopt(std::move(data.y))};
}

}  // namespace

Data read_data(const path& path, const ReadOptions& options) { return read(path, options, nullptr); }

Data read_data(const path& path, const Model& model, const ReadOptions& options) {
  return read(path,
              {.format = options.format,
               .header = options.header,
               .target_file = options.target_file,
               .missing = options.missing,
               .encoding = options.encoding,
               .threads = options.threads},
              &detail::ModelBody::of(model).schema);
}

}  // namespace gramian
