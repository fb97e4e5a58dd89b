#include "options/model_options.hpp"
#include "options/search_lists.hpp"
#include "options/svm_options.hpp"
#include "support/devices.hpp"
#include "support/samples.hpp"

namespace gramian::test {
namespace {

using detail::Kind;

ModelOptions made(Kind kind, const detail::NamedValues& values) {
  std::vector<std::string> warnings;
  return make_options(kind, values, warnings);
}

TEST(Options, TheKindsAreInTheOrderOfModelOptions) {
  Context context("cpu");
  const Sample sample = blobs(20, 2, 2, 20);
  for (const detail::KindTraits& entry : detail::kinds) {
    EXPECT_EQ(detail::kind_named(entry.name), entry.kind);
    EXPECT_EQ(fit(context, default_options(entry.kind), sample.x(), sample.y).model.kind(), entry.name);
  }
}

TEST(Options, ValuesReachTheirMembersAndAnSvmsFit) {
  const ModelOptions options = made(Kind::nu_svr, {{"cost", Index{3}},
                                                   {"nu", 0.25},
                                                   {"kernel", "POLY"},
                                                   {"degree", Index{2}},
                                                   {"solver", "decomposition"},
                                                   {"max-iterations", Index{7}},
                                                   {"scale", "range"}});
  const detail::SvmOptions svm = detail::svm_options(options);
  EXPECT_EQ(std::tie(svm.kind, svm.cost, svm.nu, svm.solver, svm.max_iterations, svm.scale),
            std::tuple(Kind::nu_svr, 3.0, 0.25, SvmSolver::decomposition, std::optional<Index>(7), Scale::range));
  EXPECT_EQ(std::get<Poly>(svm.kernel).degree, 2);
  EXPECT_FALSE(svm.max_seconds);
}

TEST(Options, EveryNumberOfEveryKindIsChecked) {
  Index checked = 0;
  for (const detail::Option& option : detail::option_table()) {
    if (option.type() != detail::ValueType::number) continue;
    for (const detail::KindTraits& entry : detail::kinds) {
      std::optional options = option.defaults_for(entry.kind);
      if (!options) continue;
      option.set(*options, double{NAN});
      EXPECT_THAT([&] { std::visit([](const auto& own) { own.check(); }, *options); },
                  fails_with<OptionError>("`" + option.cpp + "` must be"));
      ++checked;
    }
  }
  EXPECT_GE(checked, 40);
}

TEST(Options, GammaGoesToOneKernel) {
  const auto gammas = [](const char* basis, const char* kernel) {
    const auto svc = std::get<Svc>(made(Kind::svc, {{"basis", basis}, {"kernel", kernel}, {"gamma", 0.5}}));
    const auto* own = std::get_if<Rbf>(&svc.kernel);
    return std::pair{own != nullptr && own->gamma == Gamma(0.5), std::get<Rbf>(svc.basis.kernel).gamma == Gamma(0.5)};
  };
  EXPECT_EQ(gammas("linear", "rbf"), std::pair(true, false));
  EXPECT_EQ(gammas("gaussian:5", "rbf"), std::pair(true, false));
  EXPECT_EQ(gammas("gaussian:5", "linear"), std::pair(false, true));
  EXPECT_EQ(gammas("linear+Nystrom:5", "rbf"), std::pair(false, true));
  EXPECT_EQ(gammas("random-fourier:5", "linear"), std::pair(false, true));
  EXPECT_THAT([] { made(Kind::lda, {{"gamma", 0.5}}); }, fails_with<OptionError>("`gamma` is an option of"));
}

TEST(Options, EveryListOfASearchHasItsOption) {
  std::vector<std::string> names;
  for (const detail::Option* option : detail::searchable_options()) names.push_back(option->name);
  EXPECT_THAT(names, testing::ElementsAre("cost", "gamma", "nu", "epsilon", "degree", "ridge", "basis", "lasso"));
}

TEST(Options, RespellingLeavesTheUsersTextAlone) {
  const auto spell = [](std::string_view name) -> std::string { return name == "cost" ? "C" : ""; };
  EXPECT_EQ(detail::respell(R"(`cost` of "a\"`cost`" in x`y`.csv: raise `cost`)", spell),
            R"(C of "a\"`cost`" in x`y`.csv: raise C)");
}

}  // namespace
}  // namespace gramian::test
