// Training on MPI. This header is compiled against the caller's own MPI, so the library itself needs none.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <gramian/communicator.hpp>
#include <gramian/error.hpp>
#include <memory>
#include <string>
#include <vector>

namespace gramian {
namespace detail {

class MpiCommunicator final : public Communicator {
 public:
  // A duplicate keeps our messages and our handling of errors apart from the caller's.
  explicit MpiCommunicator(MPI_Comm given) : Communicator(find_rank(given)) {
    check(MPI_Comm_dup(given, &own_));
    check(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
  }
  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;
  ~MpiCommunicator() override {
    if (is_running()) MPI_Comm_free(&own_);
  }

  void all_gather(std::span<std::byte> all, std::span<const Index> starts) override {
    if (all.size() > most_bytes) {
      for (int r = 0; r < rank().count; ++r) {
        in_pieces(all.subspan(starts[r], starts[r + 1] - starts[r]),
                  [&](std::byte* data, int size) { return MPI_Bcast(data, size, MPI_BYTE, r, own_); });
      }
      return;
    }
    for (int r = 0; r < rank().count; ++r) {
      places_[r] = static_cast<int>(starts[r]);
      sizes_[r] = static_cast<int>(starts[r + 1] - starts[r]);
    }
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, all.data(), sizes_.data(), places_.data(), MPI_BYTE, own_));
  }

  void send(std::span<const std::byte> bytes, int to) override {
    in_pieces(bytes, [&](const std::byte* data, int size) { return MPI_Send(data, size, MPI_BYTE, to, 0, own_); });
  }

  void receive(std::span<std::byte> bytes, int from) override {
    in_pieces(bytes, [&](std::byte* data, int size) {
      return MPI_Recv(data, size, MPI_BYTE, from, 0, own_, MPI_STATUS_IGNORE);
    });
  }

 private:
  // MPI counts in int.
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  template <class Byte, class Call>
  static void in_pieces(std::span<Byte> bytes, const Call& call) {
    for (std::size_t first = 0; first < bytes.size(); first += most_bytes)
      check(call(bytes.data() + first, static_cast<int>(std::min(most_bytes, bytes.size() - first))));
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw Error("MPI failed: " + std::string(text.data(), length));
  }

  static bool is_running() {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started != 0 && finished == 0;
  }

  static Rank find_rank(MPI_Comm all) {
    if (!is_running()) throw OptionError("a communicator can be made only between MPI_Init and MPI_Finalize");
    if (all == MPI_COMM_NULL) throw OptionError("the communicator is MPI_COMM_NULL");
    Rank found;
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_rank(all, &found.index));
    check(MPI_Comm_size(all, &found.count));
    check(MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, found.index, MPI_INFO_NULL, &machine));
    check(MPI_Comm_rank(machine, &found.local_index));
    check(MPI_Comm_size(machine, &found.local_count));
    check(MPI_Comm_free(&machine));
    return found;
  }

  MPI_Comm own_ = MPI_COMM_NULL;
  std::vector<int> places_ = std::vector<int>(rank().count);
  std::vector<int> sizes_ = places_;
};

}  // namespace detail

/// For Context's constructor. Every rank of `communicator` makes this call. MPI_THREAD_FUNNELED is enough, if the
/// library is called from the main thread.
inline std::shared_ptr<Communicator> mpi_communicator(MPI_Comm communicator) {
  return std::make_shared<detail::MpiCommunicator>(communicator);
}

}  // namespace gramian
