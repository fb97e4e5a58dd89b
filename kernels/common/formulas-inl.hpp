// The formulas that run on scalars (formulas.hpp) and on SIMD vectors (cpu/simd-inl.hpp) alike.
//
// Highway compiles its code once for each instruction set, so this file has no guard and no namespace. Its includer
// supplies GRAMIAN_FORMULA, splat(like, number), larger(a, b), multiply_add(a, b, c), magnitude(v), tanh_of(v),
// exp2_capped(v) = 2^min(v, 0), and cos_of_turns(v) = cos 2πv.

// Adds one coordinate to a dot product, or to a distance.
template <Metric metric, class V>
GRAMIAN_FORMULA V add_coordinate(V sum, V a, V b) {
  if constexpr (metric == Metric::blocks) {
    return sum + magnitude(a - b);
  } else if constexpr (metric == Metric::squares) {
    return multiply_add(a - b, a - b, sum);
  } else {
    return multiply_add(a, b, sum);
  }
}

// A kernel's value, from the points' dot product and the sum of their half squared norms.
template <KernelKind kind, class V>
GRAMIAN_FORMULA V kernel_value(const KernelFunction& function, V dot, V half_norms) {
  if constexpr (kind == KernelKind::rbf) {
    return exp2_capped(dot - half_norms);  // the points' scale is √(2γ log₂e)
  } else if constexpr (by_distance(kind)) {
    return exp2_capped(splat(dot, 0.0) - dot);  // the points' scale is γ log₂e, or its root
  } else if constexpr (kind == KernelKind::sigmoid) {
    return tanh_of(dot + splat(dot, function.coef0));
  } else if constexpr (kind == KernelKind::poly) {
    V base = dot + splat(dot, function.coef0);
    V power = splat(dot, 1.0);
    for (int rest = function.degree; rest > 0; rest /= 2) {
      if (rest % 2 == 1) power = power * base;
      if (rest > 1) base = base * base;
    }
    return power;
  } else {
    return dot;
  }
}

template <class V>
GRAMIAN_FORMULA V activate(Activation activation, V value) {
  const V half = splat(value, 0.5);
  if (activation.shape == Activation::Shape::cosine) value = cos_of_turns(value);
  if (activation.shape == Activation::Shape::logistic) value = multiply_add(half, tanh_of(half * value), half);
  return value * splat(value, activation.gain);
}

// Term t of a basis, where input(f) is the value of factor f.
template <class V, class Input>
GRAMIAN_FORMULA V term_value(TermTable table, Index t, V one, const Input& input) {
  V product = one;
  for (Index k = table.starts[t]; k < table.starts[t + 1]; ++k) product = product * input(table.factors[k]);
  return product;
}

// The objective's second derivative when βᵢ rises and βⱼ falls. Equal rows and indefinite kernels make it zero or
// negative; the floor then sends the step to a bound.
template <class V>
GRAMIAN_FORMULA V pair_curvature(V k_ii, V k_jj, V k_ij, V floor) {
  return larger(k_ii + k_jj - (k_ij + k_ij), floor);
}

// Twice the fall in the objective from an unclipped step on a pair (Fan, Chen and Lin 2005).
template <class V>
GRAMIAN_FORMULA V pair_gain(V slope, V curvature) {
  return slope * slope / curvature;
}
