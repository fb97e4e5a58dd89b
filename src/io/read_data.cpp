#include <algorithm>
#include <gramian/data.hpp>

#include "data/holes.hpp"
#include "data/levels.hpp"
#include "data/model_body.hpp"
#include "io/readers.hpp"
#include "ranks/agreement.hpp"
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

// In the order of the ranks, and each once.
std::vector<std::string> all_warnings(const detail::Group& group, const std::vector<std::string>& own) {
  if (group.is_alone()) return own;
  std::vector<std::string> all;
  for (const std::vector<std::string>& theirs : group.gather(own)) {
    for (const std::string& warning : theirs) {
      if (std::ranges::count(all, warning) == 0) all.push_back(warning);
    }
  }
  return all;
}

// `runtime` and `schema` may be null.
Data read(const detail::Runtime* runtime, const path& file, ReadOptions options, const detail::Schema* schema) {
  const Format format = options.format.value_or(format_of(file));
  if (format == Format::libsvm && lower_case(options.target) == "none") options.target.clear();
  check(options, file, format);
  options.threads =
      detail::threads_for(runtime != nullptr && options.threads == 0 ? runtime->resources().threads : options.threads);
  const detail::Group group = runtime != nullptr ? runtime->group() : detail::Group();
  const auto source_of = [&](const path& each) { return detail::Source(each, group, runtime != nullptr); };
  const detail::Source source = source_of(file);
  detail::Stores data = format == Format::npy ? detail::read_npy(source, options, schema)
                        : format == Format::csv
                            ? detail::read_table(detail::TextFile(source, options.encoding), options, schema)
                            : detail::read_libsvm(detail::TextFile(source, options.encoding), options, schema);
  data.x.first_row = source.sharers.before(data.x.values.rows());
  // Rows are dropped only once every file's values stand beside them.
  for (const auto& [each, role] :
       {std::pair{options.target_file, ColumnRole::targets}, {options.weights_file, ColumnRole::weights}}) {
    if (!each.empty()) detail::read_column(source_of(each), role, options, schema, data);
  }
  detail::agree_on_labels(group, data.y);
  if (schema != nullptr) {
    detail::treat_holes_for(source, *schema, data, options.missing);
  } else {
    detail::drop_holes(source, data, options.missing);
    detail::settle_levels(data, group);
    if (options.missing == Missing::mean) detail::fill_holes(source, data);
  }
  data.x.warnings = all_warnings(group, data.x.warnings);
  return {detail::DataAccess::adopt(std::move(data.x)), detail::DataAccess::adopt(std::move(data.y))};
}

Data read_for(const detail::Runtime* runtime, const path& file, const Model& model, const ReadOptions& options) {
  return read(runtime, file,
              {.format = options.format,
               .header = options.header,
               .target_file = options.target_file,
               .missing = options.missing,
               .encoding = options.encoding,
               .threads = options.threads},
              &detail::ModelBody::of(model).schema);
}

}  // namespace

Data read_data(const path& path, const ReadOptions& options) { return read(nullptr, path, options, nullptr); }

Data read_data(const path& path, const Model& model, const ReadOptions& options) {
  return read_for(nullptr, path, model, options);
}

Data read_data(Context& context, const path& path, const ReadOptions& options) {
  return detail::on_every_rank(context, [&] { return read(&detail::Runtime::of(context), path, options, nullptr); });
}

Data read_data(Context& context, const path& path, const Model& model, const ReadOptions& options) {
  return detail::on_every_rank(context, [&] { return read_for(&detail::Runtime::of(context), path, model, options); });
}

}  // namespace gramian
