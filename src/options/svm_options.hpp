// The options of any kind of SVM in one type, so that one fit serves all six.
#pragma once

#include <gramian/tune.hpp>

#include "options/kind.hpp"

namespace gramian::detail {

// Svc has all the options but two. An option that `kind` lacks keeps its default. The formulations rely on a cost of 1
// for nu-svc and one-class, and on an epsilon of 0 for nu-svr.
struct SvmOptions : Svc {
  Kind kind = Kind::svc;
  double nu = 0.5;
  double epsilon = 0;
  // For LIBSVM's programs: stop by LIBSVM's own rule, choose its intercept, and give no advice about the model.
  bool as_libsvm = false;

  // Throws an OptionError if an option is wrong whatever the data.
  void check() const;
};

// Needs: the options of an SVM.
SvmOptions svm_options(const ModelOptions& options);

}  // namespace gramian::detail
