// The processes that mpirun or srun started together. Nothing else in the project sees MPI.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace apevp {

/// A plain process is a world of one rank, in which all of this works with no call to MPI.
/// Every rank must make the same collective calls in the same order. If a rank dies, the launcher
/// ends the others. One call carries at most 2 GiB; more throws std::length_error.
class Ranks {
 public:
  struct Message {
    int from;
    std::string bytes;
  };

  /// The first call joins the other ranks, if the launcher started any.
  static Ranks& world();

  int count() const { return count_; }
  int index() const { return index_; }
  /// The first rank prints and writes the results.
  bool is_first() const { return index_ == 0; }
  /// Those that share this machine's memory, this one included.
  int count_on_machine() const { return count_on_machine_; }

  // Collective calls. They spin while they wait, and their results are in the order of the ranks.

  /// Empty except on the first rank.
  std::vector<std::string> gather(std::string_view mine);
  std::vector<std::string> all_gather(std::string_view mine);
  /// In one round and, once `all` has its size, with no allocation.
  template <class Plain>
  void all_gather_fixed(const Plain& mine, std::vector<Plain>& all) {
    static_assert(std::is_trivially_copyable_v<Plain>);
    all.resize(count_);
    all_gather_bytes(&mine, sizeof mine, all.data());
  }
  /// Returns what the first rank passed.
  std::string broadcast(std::string bytes);

  /// Sends `outgoing[i]`, which may be empty, to `peers[i]`, and returns what each sent back. Each
  /// peer must list this rank as often. The next call reuses the returned strings.
  const std::vector<std::string>& exchange(const std::vector<int>& peers,
                                           const std::vector<std::string>& outgoing);

  /// Returns at once. Messages to one rank stay in order, and advance during later calls.
  void send(int to, std::string bytes);
  std::optional<Message> try_receive();

  /// An all-gather that sleeps while it waits, and that pairs only with other calls of `meet`, so
  /// a rank may call it whatever the others are doing. If they have not all come within
  /// `patience`, it returns nothing, and no other call but `abort` may follow.
  std::optional<std::vector<std::string>> meet(
      std::string_view mine, std::optional<std::chrono::milliseconds> patience = std::nullopt);

  /// The last collective call.
  void finalize();
  /// Ends every rank, and the launcher with `status`.
  [[noreturn]] void abort(int status);

 private:
  struct State;

  Ranks();
  ~Ranks();
  void all_gather_bytes(const void* mine, std::size_t size, void* all) const;

  int count_ = 1;
  int index_ = 0;
  int count_on_machine_ = 1;
  std::unique_ptr<State> state_;
};

}  // namespace apevp
