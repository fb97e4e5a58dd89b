#include "cuda/dual/kernel_matrix.hpp"

#include <algorithm>
#include <ranges>

#include "common/rows.hpp"

namespace gramian::backend::cuda {
namespace {

// Sources in one product by cuBLAS. A tile this narrow can be tall enough to fill the GPU.
constexpr Index slab = max_working_set;
// The narrowest points that repay cuBLAS. It is an estimate, not a measurement.
constexpr Index least_cublas_dimensions = 128;

}  // namespace

template <class T>
KernelMatrix<T>::KernelMatrix(Device& device, const KernelPlan& plan, const Matrix& x, std::span<const Index> rows,
                              const Watch& watch)
    : device_(device),
      plan_(plan),
      size_(std::ssize(rows)),
      shift_(device.stream().upload(plan.entry ? std::vector<double>(size_) : plan.shift)) {
  if (!plan.entry && plan.keeps_sparse(x)) {
    points_ = sparse_.emplace(device, plan, x, rows).points();
    return;
  }
  const Index dimensions = plan.entry ? size_ : x.columns();
  const Index bytes = size_ * dimensions * bytes_of<T>;
  place_ = Device::place_for(bytes);
  points_ = storage_.reserve(size_, dimensions, place_);
  points_.is_table = plan.entry != nullptr;
  if (size_ == 0) return;
  // Those rows take up to twice the room of these points, and so do the points in float64 that are made from them.
  const bool may_be_checked = std::is_same_v<T, float> && size_ == x.rows() && x.sparse == nullptr;
  if (!plan.entry && !x.on_device) {
    original_ =
        may_be_checked && Device::place_for(4 * bytes) == Place::device ? device.keep(x, watch) : device.kept(x);
  }
  write_points(x, rows, watch);
}

template <class T>
void KernelMatrix<T>::write_points(const Matrix& x, std::span<const Index> rows, const Watch& watch) {
  const Stream& stream = device_.stream();
  const auto make = [&](Index first, Index count, Strided raw) {
    make_points(raw, count, shift_.data(), plan_.scale, points_.from(first), stream);
  };
  const bool is_whole = std::ranges::equal(rows, std::views::iota(Index{0}, x.rows()));
  if (!plan_.entry && (x.on_device || original_)) {
    const auto listed = stream.upload(is_whole ? std::span<const Index>{} : rows);
    Strided raw = original_ ? original_->copy : device_.in_place(x);
    raw.rows = listed.data();
    return make(0, size_, raw);
  }
  const auto write_row = [&](Index p, double* out) {
    if (!plan_.entry) return copy_row(x, rows[p], out);
    for (Index q = 0; q < size_; ++q) out[q] = (*plan_.entry)(rows[p], rows[q]);
  };
  device_.for_each_chunk(size_, is_whole && !plan_.entry ? Source{x} : Source{{}, points_.dimensions, write_row}, 0,
                         make, watch);
}

template <class T>
void KernelMatrix<T>::set_sources(const Matrix& rows) {
  if (sparse_) {
    sources_ = sparse_sources_.emplace(device_, plan_, rows, first_numbers(rows.rows())).points();
    return;
  }
  const PointRows<T> room = sources_.emplace(source_storage_.reserve(rows.rows(), rows.columns()));
  const auto make = [&](Index first, Index count, Strided raw) {
    make_points(raw, count, shift_.data(), plan_.scale, room.from(first), device_.stream());
  };
  device_.for_each_chunk(rows.rows(), Source{rows}, 0, make, {});
}

template <class T>
void KernelMatrix<T>::write_squares(const BatchView& batch, Index live_count, T* squares) const {
  const auto build = points_.is_regular() ? build_squares<T> : build_irregular_squares<T>;
  build(plan_.function, sources(), batch, live_count, squares, device_.stream());
}

// cuBLAS multiplies faster than the fused kernel, but needs its points packed, a stored tile, and launches of its
// own for each job. Wide points in a large job repay that.
template <class T>
bool KernelMatrix<T>::suits_cublas(Index targets, Index sources) const {
  return points_.is_regular() && !by_distance(plan_.function.kind) && points_.dimensions >= least_cublas_dimensions &&
         targets * sources >= least_library_product;
}

template <class T>
Index KernelMatrix<T>::tile_rows(Index targets) const {
  return device_.rows_within((slab + points_.dimensions) * bytes_of<T>, targets);
}

template <class T>
Index KernelMatrix<T>::packed_sources() const {
  return device_.rows_within(points_.dimensions * bytes_of<T>, slab);
}

template <class T>
void KernelMatrix<T>::reserve(Index jobs, Index most_targets, Index most_sources) {
  listed_jobs_.reserve(jobs);
  jobs_.reserve(jobs);
  if (sparse_ && sparse_->suits(most_targets, most_sources)) sparse_->prepare();
  if (!suits_cublas(most_targets, most_sources)) return;
  const Index columns = std::min(packed_sources(), most_sources);
  packed_rows_.reserve(tile_rows(most_targets), points_.dimensions);
  packed_columns_.reserve(columns, points_.dimensions);
  tile_.reserve(tile_rows(most_targets) * columns);
}

template <class T>
void KernelMatrix<T>::add_sums(std::span<const SumJob> jobs, const Watch& watch) {
  SumJob* fused = listed_jobs_.reserve(std::ssize(jobs));
  Index count = 0;
  Index most_targets = 0;
  for (const SumJob& job : jobs) {
    if (suits_cublas(job.target_count, job.source_count)) {
      add_sum_by_cublas(job, watch);
    } else if (sparse_ && sparse_->suits(job.target_count, job.source_count)) {
      sparse_->add_sum(job, sources(), watch);
    } else if (place_ == Place::pinned && points_.is_regular() &&
               job.target_count * job.source_count >= least_library_product) {
      add_streamed_sum(job, watch);
    } else if (job.target_count > 0 && job.source_count > 0) {
      fused[count++] = job;
      most_targets = std::max(most_targets, job.target_count);
    }
  }
  if (count == 0) return;
  device_.stream().send(fused, count, jobs_.reserve(count));
  const auto add = points_.is_regular() ? add_fused_sums<T> : add_irregular_sums<T>;
  add(plan_.function, points_, sources(), jobs_.data(), count, most_targets, device_.stream());
}

// The sources are taken in stages, so that a request to stop is heard and a display's watchdog does not end the launch.
// A stage is sized for some tens of milliseconds, by an estimate of a GPU's speed in each precision.
template <class T>
void KernelMatrix<T>::add_sums_in_stages(std::vector<SumJob> jobs, const Watch& watch) {
  constexpr Index multiplications = std::is_same_v<T, float> ? Index{1} << 38 : Index{1} << 35;
  Index targets = 1;
  for (const SumJob& job : jobs) targets += job.target_count;
  const Index stage = round_up(1 + (multiplications / (targets * (dot_cost() + kernel_function_cost))), 64);
  for (std::vector<SumJob> parts; !jobs.empty(); parts.clear()) {
    for (SumJob& job : jobs) {
      const Index count = std::min(stage, job.source_count);
      parts.push_back(job.from_sources(0, count));
      job = job.from_sources(count, job.source_count - count);
    }
    std::erase_if(jobs, [](const SumJob& job) { return job.source_count == 0; });
    add_sums(parts, watch);
    device_.stream().wait();
    watch.check();
  }
}

template <class T>
void KernelMatrix<T>::add_sum_by_cublas(const SumJob& job, const Watch& watch) {
  const Stream& stream = device_.stream();
  const Index chunk = tile_rows(job.target_count);
  for (Index row = 0; row < job.target_count; row += chunk) {
    watch.check();
    const Index row_count = std::min(chunk, job.target_count - row);
    const PointRows<T> rows = packed_rows_.reserve(row_count, points_.dimensions);
    gather_points(points_, job.targets + row, row_count, rows, stream);
    for (Index first = 0; first < job.source_count; first += packed_sources()) {
      const Index count = std::min(packed_sources(), job.source_count - first);
      const PointRows<T> columns = packed_columns_.reserve(count, points_.dimensions);
      gather_points(sources(), job.sources + first, count, columns, stream);
      add_tile_sums(fill_tile(rows, row_count, columns, count), row_count, {job.weights + first, count}, job.sums + row,
                    stream);
    }
  }
}

// The fused kernel reads each point many times, so those in host memory are first gathered on the device. Each sum
// still adds the same numbers in the same order.
template <class T>
void KernelMatrix<T>::add_streamed_sum(const SumJob& job, const Watch& watch) {
  const Stream& stream = device_.stream();
  const Index chunk = device_.rows_within(points_.dimensions * bytes_of<T>, size_);
  PointRows<T> columns = sources();
  const bool packs_sources = job.source_count <= chunk;
  if (packs_sources) {
    columns = packed_columns_.reserve(job.source_count, points_.dimensions);
    gather_points(sources(), job.sources, job.source_count, columns, stream);
  }
  std::vector<SumJob> parts;
  for (Index first = 0; first < job.target_count; first += chunk) {
    parts.push_back({nullptr, std::min(chunk, job.target_count - first), packs_sources ? nullptr : job.sources,
                     job.weights, job.source_count, job.sums + first});
  }
  const DeviceArray<SumJob> listed = stream.upload(parts);
  for (Index k = 0; k < std::ssize(parts); ++k) {
    watch.check();
    const Index count = parts[k].target_count;
    const PointRows<T> rows = packed_rows_.reserve(count, points_.dimensions);
    gather_points(points_, job.targets + (k * chunk), count, rows, stream);
    add_fused_sums(plan_.function, rows, columns, listed.data() + k, 1, count, stream);
  }
}

// To cuBLAS, points by rows are a matrix with a column for each. Its default arithmetic keeps full precision.
template <class T>
void KernelMatrix<T>::fill(const Tile<T>& tile) {
  // cuBLAS is given only device memory.
  const bool reads_host =
      place_ == Place::pinned && (tile.rows.values == points_.values || tile.columns.values == points_.values);
  if (reads_host || !tile.rows.is_regular() || !tile.columns.is_regular())
    return fill_irregular_tile(plan_.function, tile, device_.stream());
  const T one = 1;
  const T zero = 0;
  const Index dimensions = points_.dimensions;
  const auto multiply = [&](auto gemm) {
    return gemm(device_.blas(), CUBLAS_OP_T, CUBLAS_OP_N, tile.row_count, tile.column_count, dimensions, &one,
                tile.rows.values, dimensions, tile.columns.values, dimensions, &zero, tile.values, tile.stride);
  };
  if (by_distance(plan_.function.kind)) {
    find_distances(metric_of(plan_.function.kind), tile, device_.stream());
  } else if constexpr (std::is_same_v<T, float>) {
    check(multiply(cublasSgemm_64), "a kernel tile");
  } else {
    check(multiply(cublasDgemm_64), "a kernel tile");
  }
  apply_kernel(plan_.function, tile, device_.stream());
}

template <class T>
T* KernelMatrix<T>::fill_tile(PointRows<T> rows, Index row_count, PointRows<T> columns, Index column_count) {
  fill({rows, row_count, columns, column_count, tile_.reserve(row_count * column_count), row_count});
  return tile_.data();
}

template <class T>
PointRows<T> KernelMatrix<T>::pack_rows(Strided x, Index count) {
  const PointRows<T> rows = packed_rows_.reserve(count, points_.dimensions);
  make_points(x, count, shift_.data(), plan_.scale, rows, device_.stream());
  return rows;
}

template <class T>
void KernelMatrix<T>::for_each_pack(const Matrix& x, Index row_bytes,
                                    const std::function<void(Index, Index, PointRows<T>)>& use, const Watch& watch) {
  if (!plan_.keeps_sparse(x)) {
    const auto pack = [&](Index first, Index count, Strided raw) { use(first, count, pack_rows(raw, count)); };
    return device_.for_each_chunk(x.rows(), Source{x}, row_bytes + (x.columns() * bytes_of<T>), pack, watch);
  }
  const Index chunk = device_.rows_within(row_bytes, x.rows());
  for (Index first = 0; first < x.rows(); first += chunk) {
    const Index count = std::min(chunk, x.rows() - first);
    use(first, count, SparsePoints<T>(device_, plan_, x.slice(first, count), first_numbers(count)).points());
    watch.reached(first + count, x.rows());
  }
}

template <class T>
void KernelMatrix<T>::write_columns(Strided x, Index rows, T* out, Index stride) {
  fill({pack_rows(x, rows), rows, points_, size_, out, stride});
}

template <class T>
void KernelMatrix<T>::write(const Matrix& x, double gain, Output out, const Watch& watch) {
  if constexpr (std::is_same_v<T, double>) {
    Outlet outlet(device_, out);
    const auto use = [&](Index /*first*/, Index count, PointRows<T> rows) {
      outlet.append(count * size_, [&](double* place) {
        fill({points_, size_, rows, count, place, size_});
        if (gain != 1) activate_columns({.gain = gain}, nullptr, {place, size_, count, size_}, device_.stream());
      });
    };
    for_each_pack(x, size_ * bytes_of<T>, use, watch);
    outlet.finish();
  } else {
    throw Error("a kernel matrix is written in float64 only");
  }
}

template <class T>
void KernelMatrix<T>::expand(const Matrix& x, const Expansion& expansion, std::span<double> outputs,
                             const Watch& watch) {
  const Stream& stream = device_.stream();
  const auto weights = stream.upload(expansion.weights);
  const auto starts = stream.upload(expansion.starts);
  const auto columns = stream.upload(expansion.points);
  const DeviceArray<double> sums(std::ssize(outputs));
  stream.zero(sums.data(), std::ssize(outputs));
  const bool streams = place_ == Place::pinned && points_.is_regular();
  const auto numbers = stream.upload(first_numbers(streams ? size_ : 0));
  const Index width = streams ? packed_sources() : slab;
  for_each_pack(
      x, slab * bytes_of<T>,
      [&](Index first, Index count, PointRows<T> rows) {
        for (Index point = 0; point < size_; point += width) {
          const Index some = std::min(width, size_ - point);
          const PointRows<T> part = streams ? packed_columns_.reserve(some, points_.dimensions) : points_.from(point);
          if (streams) gather_points(points_, numbers.data() + point, some, part, stream);
          add_tile_sums(fill_tile(rows, count, part, some), count,
                        {weights.data(), some, point, expansion.outputs(), starts.data(), columns.data()},
                        sums.data() + (first * expansion.outputs()), stream);
        }
      },
      watch);
  stream.fetch(sums.data(), std::ssize(outputs), outputs.data());
  stream.wait();
}

template class KernelMatrix<float>;
template class KernelMatrix<double>;

}  // namespace gramian::backend::cuda
