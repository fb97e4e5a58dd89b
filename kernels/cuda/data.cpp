// The light passes over the caller's data.
#include <algorithm>
#include <array>

#include "cuda/operations.hpp"

namespace gramian::backend::cuda {
namespace {

class DeviceStorage final : public Storage {
 public:
  explicit DeviceStorage(Index count) : numbers_(count) {}
  [[nodiscard]] Output output() const override { return {numbers_.data(), true}; }

 private:
  DeviceArray<double> numbers_;
};

class DeviceData final : public DataOperations {
 public:
  explicit DeviceData(Device& device) : device_(device), stream_(device.stream()) {}

  std::vector<ColumnSums> column_sums(const Matrix& x, const Matrix& weights, std::span<const double> centre,
                                      const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const Index chunk = device_.rows_within(2 * (x.columns() + 1) * bytes_of<double>, x.rows());
    // Enough threads to fill a GPU, but few enough slices for one thread to merge.
    const Index slices = std::min({ceil_div(Index{1} << 16, x.columns()), ceil_div(chunk, 64), Index{2048}});
    const auto middle = stream_.upload(centre);
    const auto sums = stream_.upload(std::vector<ColumnSums>(x.columns()));
    const DeviceArray<ColumnSums> space(slices * x.columns());
    const auto use = [&](Index /*first*/, Index count, std::span<const Strided> parts) {
      add_column_sums(parts[0], parts[1], count, middle.data(), 1 / static_cast<double>(x.rows()), space.data(), slices,
                      sums.data(), stream_);
    };
    device_.for_each_chunk(x.rows(), std::array{Source{x}, Source{weights}}, chunk, use, watch);
    return stream_.download(sums.data(), x.columns());
  }

  std::vector<double> squared_distances(const Matrix& x, std::span<const double> centre, const Watch& watch) override {
    const DeviceScope scope(device_.stream());
    const auto middle = stream_.upload(centre);
    const DeviceArray<double> distances(x.rows());
    const auto use = [&](Index first, Index count, Strided rows) {
      find_squared_distances(rows, count, middle.data(), distances.data() + first, stream_);
    };
    device_.for_each_chunk(x.rows(), Source{x}, 0, use, watch);
    return stream_.download(distances.data(), x.rows());
  }

  std::vector<double> gather(const Matrix& x, std::span<const Index> rows) override {
    const DeviceScope scope(device_.stream());
    const auto listed = stream_.upload(rows);
    Strided chosen = device_.in_place(x);
    chosen.rows = listed.data();
    const Index count = std::ssize(rows) * x.columns();
    const DeviceArray<double> values(count);
    copy_rows(chosen, std::ssize(rows), values.data(), stream_);
    return stream_.download(values.data(), count);
  }

  std::unique_ptr<Storage> allocate(Index count) override {
    const DeviceScope scope(device_.stream());
    return std::make_unique<DeviceStorage>(count);
  }

 private:
  Device& device_;
  const Stream& stream_;
};

}  // namespace

std::unique_ptr<DataOperations> make_data_operations(Device& device) { return std::make_unique<DeviceData>(device); }

}  // namespace gramian::backend::cuda
