#include <gramian/model.hpp>

#include "data/model_body.hpp"
#include "linear/linear_model.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "svm/kernel_model.hpp"

namespace gramian {
namespace {

Index checked(Index output, const detail::ModelBody& body) {
  if (output < 0 || output >= body.outputs()) {
    fail<OptionError>("there is no output {}; the model has {}", output, counted(body.outputs(), "output"));
  }
  return output;
}

}  // namespace

std::string_view Model::kind() const noexcept { return body_->kind; }
std::span<const std::string> Model::features() const noexcept { return body_->schema.features; }
std::span<const std::string> Model::classes() const noexcept { return body_->schema.classes; }
Index Model::outputs() const noexcept { return body_->outputs(); }
std::span<const std::string> Model::terms() const noexcept { return body_->terms; }
double Model::intercept(Index output) const { return body_->intercepts[checked(output, *body_)]; }
MatrixView Model::support_vectors() const { return body_->support_view(); }
std::span<const Index> Model::support_rows() const noexcept { return body_->support_rows; }
DualFunction Model::dual(Index output) const { return body_->dual_function(checked(output, *body_)); }

std::span<const double> Model::coefficients(Index output) const {
  return std::span(body_->coefficients).subspan(checked(output, *body_) * terms().size(), terms().size());
}

std::span<const std::string> Model::levels(Index feature) const {
  return detail::levels_of(body_->schema.categories, feature, body_->features());
}

std::vector<std::byte> Model::to_bytes() const {
  detail::Archive archive;
  body_->save_common(archive);
  body_->save(archive);
  return archive.to_bytes();
}

Model Model::from_bytes(std::span<const std::byte> bytes, const BasisFunction& callable) {
  auto archive = detail::Archive::from_bytes(bytes);
  const std::string& kind = archive.text("kind");
  const bool linear = kind == "least-squares" || kind == "logistic" || kind == "lda";
  if (!linear && kind != "svc" && kind != "kernel-ridge")
    fail("this gramian does not know the model's kind, {}", quote(kind));
  return Model((linear ? detail::load_linear_model : detail::load_kernel_model)(
      archive, detail::ModelParts::load_common(archive), callable));
}

void Model::save(const std::filesystem::path& path) const {
  const std::vector<std::byte> bytes = to_bytes();
  replace_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Model Model::load(const std::filesystem::path& path, const BasisFunction& callable) {
  const std::string contents = read_file(path);
  try {
    return from_bytes(std::as_bytes(std::span(contents)), callable);
  } catch (const Error& error) {
    fail("{}: {}", file_name(path), error.what());
  }
}

}  // namespace gramian
