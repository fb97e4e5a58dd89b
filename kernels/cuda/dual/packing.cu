// Setting points up and packing them together, by Thrust. No other file includes it, as it is slow to compile.
#define GRAMIAN_USES_THRUST
#include <thrust/tabulate.h>

#include <platform.cuh>

#include "cuda/kernels.hpp"

namespace gramian::backend::cuda {
namespace {

template <class T>
struct Coordinate {
  Strided raw;
  const double* shift;
  double scale;

  __host__ __device__ T operator()(Index k) const {
    return coordinate<T>(raw(k / raw.columns, k % raw.columns), shift[k % raw.columns], scale);
  }
};

template <class T>
struct Gathered {
  const T* values;
  const Index* which;
  Index dimensions;

  __host__ __device__ T operator()(Index k) const {
    return values[(which[k / dimensions] * dimensions) + (k % dimensions)];
  }
};

}  // namespace

template <class T>
void make_points(Strided raw, Index count, const double* shift, double scale, PointRows<T> out, cudaStream_t stream) {
  with_thrust(stream, [=](const auto& policy) {
    thrust::tabulate(policy, out.values, out.values + (count * out.dimensions), Coordinate<T>{raw, shift, scale});
  });
  find_half_norms(out, count, stream);
}

template <class T>
void gather_points(PointRows<T> points, const Index* which, Index count, PointRows<T> out, cudaStream_t stream) {
  with_thrust(stream, [=](const auto& policy) {
    thrust::tabulate(policy, out.values, out.values + (count * out.dimensions),
                     Gathered<T>{points.values, which, out.dimensions});
    thrust::tabulate(policy, out.half_norms, out.half_norms + count, Gathered<T>{points.half_norms, which, 1});
  });
}

template void make_points(Strided, Index, const double*, double, PointRows<float>, cudaStream_t);
template void make_points(Strided, Index, const double*, double, PointRows<double>, cudaStream_t);
template void gather_points(PointRows<float>, const Index*, Index, PointRows<float>, cudaStream_t);
template void gather_points(PointRows<double>, const Index*, Index, PointRows<double>, cudaStream_t);

}  // namespace gramian::backend::cuda
