// No line separates two rings. The feature x1² + x2² does, and so do the polynomial and RBF kernels.
#include <cstdio>
#include <gramian/gramian.hpp>

int main() {
  gramian::Context context;
  const gramian::Data rings = gramian::read_data("rings.csv");
  const auto show = [&](const char* name, const gramian::Svc& options) {
    const gramian::Model model = gramian::fit(context, options, rings.x, rings.y).model;
    const double accuracy = gramian::score(model, gramian::predict(context, model, rings.x), rings.y);
    std::printf("%s: %.0f%%\n", name, 100 * accuracy);
  };
  show("line", {.kernel = gramian::Linear{}});
  show("feature", {.kernel = gramian::Linear{}, .basis = {"linear", {"x1^2+x2^2"}}});
  show("polynomial", {.kernel = gramian::Poly{.degree = 2, .coef0 = 1}});
  show("RBF", {.kernel = gramian::Rbf{}});
}
