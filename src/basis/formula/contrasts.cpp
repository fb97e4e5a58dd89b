#include "basis/formula/contrasts.hpp"

#include <algorithm>

namespace gramian::detail {
namespace {

// A product, with the same times one more reduced partition, spans what it does times that whole partition.
bool absorb(const Coding& shorter, Coding& longer) {
  if (longer.size() != shorter.size() + 1 || !std::ranges::includes(longer, shorter)) return false;
  const auto extra = std::ranges::find_if(longer, [&](const auto& entry) { return !shorter.contains(entry.first); });
  if (extra->second) return false;
  extra->second = true;
  return true;
}

}  // namespace

std::vector<Coding> new_codings(const std::vector<Index>& partitions, std::set<std::vector<Index>>& spanned) {
  std::vector<Coding> codings;
  for (unsigned members = 0; members < 1U << partitions.size(); ++members) {
    std::vector<Index> subset;
    for (std::size_t k = 0; k < partitions.size(); ++k) {
      if (((members >> k) & 1U) != 0) subset.push_back(partitions[k]);
    }
    if (!spanned.insert(subset).second) continue;
    Coding& coding = codings.emplace_back();
    for (const Index partition : subset) coding[partition] = false;
  }
  std::ranges::stable_sort(codings, {}, &Coding::size);
  for (auto shorter = codings.begin(); shorter != codings.end();) {
    const bool absorbed =
        std::any_of(shorter + 1, codings.end(), [&](Coding& longer) { return absorb(*shorter, longer); });
    shorter = absorbed ? codings.erase(shorter) : shorter + 1;
  }
  return codings;
}

}  // namespace gramian::detail
