// Factorisations, by cuSOLVER.
#include <algorithm>
#include <string>

#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

constexpr cudaDataType real = CUDA_R_64F;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

// Calls run(info), and returns the result code that cuSOLVER leaves there, on the device, even after a status of
// success. Some routines write it only when they fail.
template <class Run>
int verdict_of(Device& device, std::string_view action, const Run& run) {
  const DeviceArray<int> place(1);
  device.stream().zero(place.data(), 1);
  check(run(place.data()), action);
  const int info = device.stream().download(place.data(), 1)[0];
  if (info < 0) throw Error("cuSOLVER refused argument " + std::to_string(-info) + " of " + std::string(action));
  return info;
}

// Calls one of the X routines. It and the query for its two work spaces start with the same arguments.
template <class Query, class Routine, class... Arguments>
int call(Device& device, std::string_view action, Query query, Routine routine, Arguments... arguments) {
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(query(device.solver(), device.solver_parameters(), arguments..., &device_bytes, &host_bytes), action);
  std::vector<std::byte> host_space(host_bytes);
  const DeviceArray<std::byte> device_space(static_cast<Index>(device_bytes));
  return verdict_of(device, action, [&](int* info) {
    return routine(device.solver(), device.solver_parameters(), arguments..., device_space.data(), device_bytes,
                   host_space.data(), host_bytes, info);
  });
}

class Cusolver final : public Algebra {
 public:
  explicit Cusolver(Device& device) : device_(device), stream_(device.stream()) {}

  std::optional<Dense> cholesky(Dense a, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const auto matrix = stream_.upload(a.values);
    if (!factor(matrix.data(), a.rows, watch)) return std::nullopt;
    stream_.fetch(matrix.data(), std::ssize(a.values), a.values.data());
    stream_.wait();
    return a.upper_from_lower();
  }

  Dense invert(const Dense& upper, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    watch.check();
    const Index order = upper.rows;
    const double one = 1;
    const auto triangle = stream_.upload(upper.values);
    const DeviceArray<double> inverse(order * order);
    stream_.zero(inverse.data(), order * order);
    add_to_diagonal({inverse.data(), order, order, order}, nullptr, stream_);
    check(cublasDtrsm_64(device_.blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                         order, order, &one, triangle.data(), order, inverse.data(), order),
          "inverting a triangle");
    return {order, order, stream_.download(inverse.data(), order * order)};
  }

  SingularVectors svd(Dense a) override {
    const DeviceScope scope(device_.stream());
    const auto matrix = stream_.upload(a.values);
    const DeviceArray<double> values(a.columns);
    const DeviceArray<double> left(a.rows * a.rows);
    const DeviceArray<double> right(a.columns * a.columns);  // not asked for, but its size is checked
    if (call(device_, "an SVD", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, 'A', 'N', a.rows, a.columns, real,
             matrix.data(), a.rows, real, values.data(), real, left.data(), a.rows, real, right.data(), a.columns,
             real) != 0) {
      throw Error("cuSOLVER's SVD did not converge");
    }
    return {stream_.download(values.data(), a.columns),
            {a.rows, a.rows, stream_.download(left.data(), a.rows * a.rows)}};
  }

  bool solve(Storage& a, std::span<const double> diagonal, std::span<double> b, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index order = std::ssize(b);
    double* matrix = a.output().data;
    const auto added = stream_.upload(diagonal);
    add_to_diagonal({matrix, order, order, order}, added.data(), stream_);
    if (!factor(matrix, order, watch)) return false;
    const auto side = stream_.upload(b);
    verdict_of(device_, "a Cholesky solve", [&](int* info) {
      return cusolverDnXpotrs(device_.solver(), device_.solver_parameters(), lower, order, 1, real, matrix, order, real,
                              side.data(), order, info);
    });
    stream_.fetch(side.data(), order, b.data());
    stream_.wait();
    return true;
  }

 private:
  // At orders that are multiples of 32, cuSOLVER can report success with a last pivot that is NaN.
  bool factor(double* matrix, Index order, const Watch& watch) {
    watch.check();
    if (call(device_, "a Cholesky factorisation", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, lower, order, real,
             matrix, order, real) != 0) {
      return false;
    }
    const DeviceArray<double> pivots(order);
    copy_rows({matrix, false, 1, order + 1}, order, pivots.data(), stream_);
    return std::ranges::all_of(stream_.download(pivots.data(), order), [](double pivot) { return pivot > 0; });
  }

  Device& device_;
  const Stream& stream_;
};

}  // namespace

void reduce_to_triangle(Device& device, Columns a) {
  const DeviceArray<double> reflectors(a.count);
  call(device, "a QR factorisation", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, a.rows, a.count, real, a.data,
       a.stride, real, reflectors.data(), real);
  clear_below_diagonal(a, device.stream());
}

std::unique_ptr<Algebra> make_algebra(Device& device) { return std::make_unique<Cusolver>(device); }

}  // namespace gramian::backend::cuda
