// Other libraries' answers on some seeded data, from fixtures/peers/make_answers.py.
#pragma once

#include <string>
#include <vector>

#include "support/samples.hpp"

namespace gramian::test {

std::vector<double> peer_answer(const std::string& name);

inline Sample peer_sample() { return {60, 3, peer_answer("x"), peer_answer("y")}; }

}  // namespace gramian::test
