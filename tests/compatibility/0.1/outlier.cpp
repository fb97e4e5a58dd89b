// One outlier at (0.5, 1) swings the hard margin and logistic regression, while LDA and a soft margin hold.
#include <cmath>
#include <cstdio>
#include <gramian/gramian.hpp>

int main() {
  gramian::Context context;
  const auto compare = [&](const char* name, const auto& options) {
    // How far from the origin the boundary passes.
    const auto distance = [&](const char* file) {
      const auto [x, y] = gramian::read_data(file);
      const gramian::Model model = gramian::fit(context, options, x, y).model;
      return -model.intercept() / std::hypot(model.coefficients()[0], model.coefficients()[1]);
    };
    std::printf("%s moves by %.1f\n", name, std::abs(distance("outlier.csv") - distance("clouds.csv")));
  };
  compare("the hard margin", gramian::HardMargin{});
  // Separable classes have no finite logistic fit without a ridge.
  compare("logistic regression", gramian::Logistic{.ridge = 0.01});
  compare("LDA", gramian::Lda{});
  compare("the soft margin", gramian::Svc{.kernel = gramian::Linear{}, .cost = 0.05});
}
