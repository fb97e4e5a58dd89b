#include <gramian/data.hpp>

#include "data/model_body.hpp"
#include "data/readers.hpp"

namespace gramian {
namespace {

bool is_table(const std::filesystem::path& path, std::optional<Format> format) {
  const std::string extension = lower_case(path.extension().string());
  return format ? *format == Format::csv : extension == ".csv" || extension == ".tsv";
}

}  // namespace

Data read_data(const std::filesystem::path& path, const ReadOptions& options) {
  if (is_table(path, options.format)) return detail::read_table(detail::TextFile(path), options);
  if (!options.target.empty() || !options.drop.empty() || options.header) {
    fail<OptionError>("target, drop and header are for tables, and {} is read as LIBSVM text; see --format",
                      quote(path.string()));
  }
  return detail::read_libsvm(detail::TextFile(path), nullptr);
}

Data read_data(const std::filesystem::path& path, const Model& model, std::optional<Format> format) {
  const detail::Schema& schema = detail::ModelBody::of(model).schema;
  const detail::TextFile file(path);
  return is_table(path, format) ? detail::read_table(file, schema) : detail::read_libsvm(file, &schema);
}

}  // namespace gramian
