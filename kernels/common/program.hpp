// A function of a row's inputs, as steps on a stack. Expressions and the one-column bases compile to these.
#pragma once

#include <cmath>
#include <type_traits>

#include "common/double_double.hpp"

namespace gramian::backend {

// Saved models hold these numbers, so new operations go at the end.
enum class Operation {
  // These push.
  number,
  input,
  // These take two.
  add,
  subtract,
  multiply,
  divide,
  power,
  least,
  greatest,
  // These take one.
  negate,
  whole_power,
  chebyshev,
  legendre,
  spline,
  abs,
  sign,
  floor,
  ceil,
  round,
  sqrt,
  cbrt,
  exp,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  erf,
  // The parts of a date, which is in days since 1970.
  year,
  month,
  day,
  weekday,
  hour,
  // 1 if the value is in an ascending run of the knots, and otherwise 0.
  among,
  // These take two, and give 1 or 0.
  less,
  at_most,
  greater,
  at_least,
  equal,
  unequal,
};
inline constexpr Operation last_operation = Operation::unequal;

struct Step {
  Operation operation;
  // The input, the exponent, the degree or the first knot.
  Index index = 0;
  // The number to push, or the length of a run of knots.
  double number = 0;

  bool operator==(const Step&) const = default;
};

inline constexpr int most_stack = 32;
// Of a whole power, or a polynomial.
inline constexpr Index most_degree = 100;
// A cubic B-spline rests on five knots.
inline constexpr Index spline_knots = 5;

GRAMIAN_SHARED int operands(Operation operation) {
  return operation < Operation::add ? 0 : operation < Operation::negate || operation >= Operation::less ? 2 : 1;
}

template <class V>
GRAMIAN_SHARED V whole_power(V base, Index exponent) {
  V power{1};
  for (Index rest = exponent < 0 ? -exponent : exponent; rest > 0; rest /= 2) {
    if (rest % 2 == 1) power = power * base;
    if (rest > 1) base = base * base;
  }
  return exponent < 0 ? V{1} / power : power;
}

// Both families follow pₖ₊₁ = u·pₖ + c·(u·pₖ − pₖ₋₁): Chebyshev's with c = 1, and Legendre's with c = k / (k + 1).
GRAMIAN_SHARED double orthogonal_polynomial(bool legendre, Index degree, double u) {
  double before = 1;
  double value = u;
  for (Index k = 1; k < degree; ++k) {
    const double c = legendre ? static_cast<double>(k) / static_cast<double>(k + 1) : 1;
    const double next = (u * value) + (c * ((u * value) - before));
    before = value;
    value = next;
  }
  return value;
}

// The recursion of Cox and de Boor. Needs: rising knots.
GRAMIAN_SHARED double cubic_spline(const double* t, double u) {
  if (u <= t[0] || u >= t[4]) return 0;
  double b[4];
  for (int i = 0; i < 4; ++i) b[i] = t[i] <= u && u < t[i + 1] ? 1 : 0;
  for (int degree = 1; degree < 4; ++degree) {
    for (int i = 0; i + degree < 4; ++i) {
      const double rising = (u - t[i]) / (t[i + degree] - t[i]);
      const double falling = (t[i + degree + 1] - u) / (t[i + degree + 1] - t[i + 1]);
      b[i] = (rising * b[i]) + (falling * b[i + 1]);
    }
  }
  return b[0];
}

// In the Gregorian calendar, with Monday as weekday 1. The time is rounded to a millisecond first, since a double
// seldom holds the start of an hour exactly.
GRAMIAN_SHARED double date_part(Operation part, double days) {
  constexpr double farthest = 1e8;
  if (!(::fabs(days) < farthest)) return NAN;
  const double hours = ::floor(::round(days * 86'400'000) / 3'600'000);
  const double whole_days = ::floor(hours / 24);
  if (part == Operation::hour) return hours - (24 * whole_days);
  // The calendar repeats every 400 years, which are whole weeks. Years that start in March have their leap day last, so
  // days are counted from Wednesday 1 March of a year that is a multiple of 400.
  constexpr int cycle = 146'097;
  constexpr int cycles_before = 1000;
  const int count = static_cast<int>(whole_days) + 719'468 + (cycles_before * cycle);
  if (part == Operation::weekday) return ((count + 2) % 7) + 1;
  const int century = ((4 * count) + 3) / cycle;
  const int in_century = count - (century * cycle / 4);
  const int year = ((4 * in_century) + 3) / 1461;
  const int in_year = in_century - (year * 1461 / 4);
  // From March on, every five months have 153 days.
  const int month = ((5 * in_year) + 2) / 153;
  const int day = in_year - (((153 * month) + 2) / 5) + 1;
  if (part == Operation::day) return day;
  if (part == Operation::month) return ((month + 2) % 12) + 1;
  return (100 * century) + year - (400 * cycles_before) + (month >= 10 ? 1 : 0);
}

GRAMIAN_SHARED bool is_among(const double* ascending, Index count, double value) {
  for (; count > 1; count -= count / 2) ascending += ascending[count / 2] <= value ? count / 2 : 0;
  return *ascending == value;
}

// The operations that give 1 or 0. Needs: no NaN.
GRAMIAN_SHARED bool holds(const Step& step, const double* knots, double a, double b) {
  switch (step.operation) {
    case Operation::among: return is_among(knots + step.index, static_cast<Index>(step.number), a);
    case Operation::less: return a < b;
    case Operation::at_most: return a <= b;
    case Operation::greater: return a > b;
    case Operation::at_least: return a >= b;
    case Operation::equal: return a == b;
    default: return a != b;
  }
}

// The functions that are only ever as exact as a double. Each passes a NaN on.
GRAMIAN_SHARED double function_value(const Step& step, const double* knots, double a, double b) {
  switch (step.operation) {
    case Operation::power: return a != a || b != b ? a + b : ::pow(a, b);
    case Operation::least: return a < b || a != a ? a : b;
    case Operation::greatest: return a > b || a != a ? a : b;
    case Operation::chebyshev: return orthogonal_polynomial(false, step.index, a);
    case Operation::legendre: return orthogonal_polynomial(true, step.index, a);
    case Operation::spline: return cubic_spline(knots + step.index, a);
    case Operation::abs: return ::fabs(a);
    case Operation::sign: return a > 0 ? 1 : a < 0 ? -1 : a;
    case Operation::floor: return ::floor(a);
    case Operation::ceil: return ::ceil(a);
    case Operation::round: return ::round(a);
    case Operation::sqrt: return ::sqrt(a);
    case Operation::cbrt: return ::cbrt(a);
    case Operation::exp: return ::exp(a);
    case Operation::expm1: return ::expm1(a);
    case Operation::log: return ::log(a);
    case Operation::log2: return ::log2(a);
    case Operation::log10: return ::log10(a);
    case Operation::log1p: return ::log1p(a);
    case Operation::sin: return ::sin(a);
    case Operation::cos: return ::cos(a);
    case Operation::tan: return ::tan(a);
    case Operation::asin: return ::asin(a);
    case Operation::acos: return ::acos(a);
    case Operation::atan: return ::atan(a);
    case Operation::sinh: return ::sinh(a);
    case Operation::cosh: return ::cosh(a);
    case Operation::tanh: return ::tanh(a);
    case Operation::erf: return ::erf(a);
    case Operation::year:
    case Operation::month:
    case Operation::day:
    case Operation::weekday:
    case Operation::hour: return date_part(step.operation, a);
    default: return a != a || b != b ? a + b : holds(step, knots, a, b) ? 1 : 0;
  }
}

GRAMIAN_SHARED double nearest(double value) { return value; }
GRAMIAN_SHARED double nearest(DoubleDouble value) { return value.high; }

// Program p is the steps from starts[p] up to starts[p + 1], in the memory of whoever runs it.
struct ProgramTable {
  const Index* starts;
  const Step* steps;
  const double* knots;
};

// V is double or DoubleDouble, and input(k) gives one.
template <class V, class Input>
GRAMIAN_SHARED V program_value(ProgramTable table, Index program, const Input& input) {
  V top{0};
  double below[most_stack]
              [std::is_same_v<V, double> ? 1 : 2];  // plain numbers, so that nothing clears them for each row
  int depth = 0;
  for (Index k = table.starts[program]; k < table.starts[program + 1]; ++k) {
    const Step step = table.steps[k];
    V a = top;
    if (operands(step.operation) == 0) memcpy(below[depth++], &top, sizeof top);
    if (operands(step.operation) == 2) memcpy(static_cast<void*>(&a), below[--depth], sizeof a);
    switch (step.operation) {
      case Operation::number: top = V{step.number}; break;
      case Operation::input: top = input(step.index); break;
      case Operation::add: top = a + top; break;
      case Operation::subtract: top = a - top; break;
      case Operation::multiply: top = a * top; break;
      case Operation::divide: top = a / top; break;
      case Operation::negate: top = -a; break;
      case Operation::whole_power: top = whole_power(a, step.index); break;
      default: top = V{function_value(step, table.knots, nearest(a), nearest(top))};
    }
  }
  return top;
}

// What rounding took from a program's `value`. Where double-double disagrees by more than rounding (past an infinity,
// or across a jump), the double stands, since that is what predicts.
template <class Input>
GRAMIAN_SHARED double program_remainder(ProgramTable table, Index program, double value, const Input& input) {
  const double remainder = (program_value<DoubleDouble>(table, program, input) - DoubleDouble{value}).high;
  return ::fabs(remainder) <= 1e-12 * ::fabs(value) ? remainder : 0;
}

}  // namespace gramian::backend
