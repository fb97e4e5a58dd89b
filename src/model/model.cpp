#include <gramian/model.hpp>

#include "data/model_body.hpp"
#include "kernel_model/libsvm_model.hpp"
#include "kernel_model/machine.hpp"
#include "linear/linear_model.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gramian {
namespace {

Index checked(Index output, const detail::ModelBody& body) {
  if (output < 0 || output >= body.outputs()) {
    fail<OptionError>("there is no output {}; the model has {}", output, counted(body.outputs(), "output"));
  }
  return output;
}

detail::Archive archive_of(const detail::ModelBody& body) {
  detail::Archive archive;
  body.save_common(archive);
  body.save(archive);
  return archive;
}

}  // namespace

std::string_view Model::kind() const noexcept { return body_->kind; }
std::span<const std::string> Model::features() const noexcept { return body_->schema.features; }
std::span<const std::string> Model::classes() const noexcept { return body_->schema.classes; }
Index Model::outputs() const noexcept { return body_->outputs(); }
std::span<const std::string> Model::terms() const noexcept { return body_->terms; }
double Model::intercept(Index output) const { return body_->intercepts[checked(output, *body_)]; }
MatrixView Model::support_vectors() const {
  return body_->support_vectors.sparse != nullptr ? MatrixView{} : MatrixView(body_->support_vectors);
}
const SparseMatrix* Model::sparse_support_vectors() const noexcept { return body_->support_vectors.sparse; }
bool Model::has_probabilities() const noexcept { return body_->has_probabilities(); }
std::span<const Index> Model::support_rows() const noexcept { return body_->support_rows; }
DualFunction Model::dual(Index output) const { return body_->dual_function(checked(output, *body_)); }

std::span<const double> Model::coefficients(Index output) const {
  return std::span(body_->coefficients).subspan(checked(output, *body_) * terms().size(), terms().size());
}

std::span<const std::string> Model::levels(Index feature) const {
  return detail::levels_of(body_->schema.categories, feature, body_->features());
}

std::vector<std::byte> Model::to_bytes() const {
  detail::Archive archive = archive_of(*body_);
  std::vector<std::byte> bytes;
  for (const std::string_view part : archive.parts()) {
    const std::span more = std::as_bytes(std::span(part));
    bytes.insert(bytes.end(), more.begin(), more.end());
  }
  return bytes;
}

Model Model::from_bytes(std::span<const std::byte> bytes, const BasisFunction& callable, const KernelCallable& kernel) {
  if (const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
      detail::LibsvmModel::is_one(text)) {
    return detail::LibsvmModel::parse(text).convert();
  }
  auto archive = detail::Archive::from_bytes(bytes);
  const std::string& kind = archive.text("kind");
  if (kind == "least-squares" || kind == "logistic" || kind == "lda") {
    return Model(load_linear_model(archive, detail::ModelParts::load_common(archive), callable));
  }
  constexpr std::array kernel_kinds{"kernel-ridge", "svc", "nu-svc", "hard-margin", "svr", "nu-svr", "one-class"};
  if (std::ranges::count(kernel_kinds, kind) == 0) fail("this gramian does not know the model's kind, {}", quote(kind));
  return Model(load_kernel_model(archive, detail::ModelParts::load_common(archive), callable, kernel));
}

void Model::save(const std::filesystem::path& path) const { replace_file(path, archive_of(*body_).parts()); }

Model Model::load(const std::filesystem::path& path, const BasisFunction& callable, const KernelCallable& kernel) {
  const MappedFile file = map_file(path);
  try {
    return from_bytes(std::as_bytes(std::span(file.contents)), callable, kernel);
  } catch (const Error& error) {
    fail("{}: {}", file_name(path), error.what());
  }
}

}  // namespace gramian
