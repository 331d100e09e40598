#include "platforms/ranks/ranks.h"

// The C interface is enough, and the C++ one would need a library of its own.
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <deque>
#include <list>
#include <stdexcept>
#include <thread>

#include "platforms/ranks/launcher.h"

namespace apevp {
namespace {

constexpr int kExchangeTag = 1;
constexpr int kMessageTag = 2;

int mpi_size(std::size_t bytes) {
  if (bytes > INT_MAX) throw std::length_error("more than 2 GiB in one message between ranks");
  return static_cast<int>(bytes);
}

// MPI's threads inherit the mask, so the handlers of these signals run only in the main thread.
void start_mpi() {
  sigset_t ours;
  sigset_t before;
  sigemptyset(&ours);
  for (const int signal : {SIGINT, SIGTERM, SIGALRM, SIGVTALRM}) sigaddset(&ours, signal);
  pthread_sigmask(SIG_BLOCK, &ours, &before);
  MPI_Init(nullptr, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void receive_probed(MPI_Message& message, const MPI_Status& status, std::string& bytes) {
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  bytes.resize(size);
  MPI_Mrecv(bytes.data(), size, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

std::vector<std::string> collect(std::string_view mine, MPI_Comm group, int count, bool to_all,
                                 bool receives) {
  const int size = mpi_size(mine.size());
  std::vector<int> sizes(count);
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, group);
  std::vector<int> starts(count);
  std::size_t total = 0;
  for (int rank = 0; rank < count; ++rank) {
    starts[rank] = static_cast<int>(total);
    total = mpi_size(total + sizes[rank]);
  }
  std::string joined(receives ? total : 0, '\0');
  if (total != 0 && to_all) {
    MPI_Allgatherv(mine.data(), size, MPI_BYTE, joined.data(), sizes.data(), starts.data(),
                   MPI_BYTE, group);
  } else if (total != 0) {
    MPI_Gatherv(mine.data(), size, MPI_BYTE, joined.data(), sizes.data(), starts.data(), MPI_BYTE,
                0, group);
  }
  std::vector<std::string> parts(receives ? count : 0);
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    parts[rank].assign(joined, starts[rank], sizes[rank]);
  }
  return parts;
}

}  // namespace

struct Ranks::State {
  struct Sending {
    std::string bytes;
    MPI_Request request;
  };

  MPI_Comm meetings = MPI_COMM_NULL;
  std::vector<MPI_Request> requests;
  std::vector<std::string> incoming;
  std::list<Sending> sending;
  std::deque<std::string> to_self;
};

Ranks& Ranks::world() {
  static Ranks& ranks = *new Ranks;
  return ranks;
}

Ranks::Ranks() : state_(std::make_unique<State>()) {
  const Launch launch = launch_in(current_environment());
  if (launch.count == 1 || !launch.connected) return;
  start_mpi();
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
  MPI_Comm_rank(MPI_COMM_WORLD, &index_);
  if (count_ != launch.count) {
    std::fprintf(stderr, "apevp: Open MPI found %d of the %d tasks; try srun --mpi=pmix\n", count_,
                 launch.count);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &state_->meetings);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &count_on_machine_);
  MPI_Comm_free(&machine);
}

Ranks::~Ranks() = default;

std::vector<std::string> Ranks::gather(std::string_view mine) {
  if (count_ == 1) return {std::string(mine)};
  return collect(mine, MPI_COMM_WORLD, count_, false, is_first());
}

std::vector<std::string> Ranks::all_gather(std::string_view mine) {
  if (count_ == 1) return {std::string(mine)};
  return collect(mine, MPI_COMM_WORLD, count_, true, true);
}

void Ranks::all_gather_bytes(const void* mine, std::size_t size, void* all) const {
  if (count_ == 1) {
    std::memcpy(all, mine, size);
    return;
  }
  MPI_Allgather(mine, mpi_size(size), MPI_BYTE, all, mpi_size(size), MPI_BYTE, MPI_COMM_WORLD);
}

std::string Ranks::broadcast(std::string bytes) {
  if (count_ == 1) return bytes;
  int size = mpi_size(bytes.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
  bytes.resize(size);
  MPI_Bcast(bytes.data(), size, MPI_BYTE, 0, MPI_COMM_WORLD);
  return bytes;
}

const std::vector<std::string>& Ranks::exchange(const std::vector<int>& peers,
                                                const std::vector<std::string>& outgoing) {
  State& state = *state_;
  if (count_ == 1) return state.incoming = outgoing;
  state.requests.resize(peers.size());
  state.incoming.resize(peers.size());
  for (std::size_t peer = 0; peer < peers.size(); ++peer) {
    MPI_Isend(outgoing[peer].data(), mpi_size(outgoing[peer].size()), MPI_BYTE, peers[peer],
              kExchangeTag, MPI_COMM_WORLD, &state.requests[peer]);
  }
  for (std::size_t peer = 0; peer < peers.size(); ++peer) {
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    MPI_Mprobe(peers[peer], kExchangeTag, MPI_COMM_WORLD, &message, &status);
    receive_probed(message, status, state.incoming[peer]);
  }
  MPI_Waitall(static_cast<int>(peers.size()), state.requests.data(), MPI_STATUSES_IGNORE);
  return state.incoming;
}

void Ranks::send(int to, std::string bytes) {
  if (to == index_) return state_->to_self.push_back(std::move(bytes));
  const int size = mpi_size(bytes.size());
  State::Sending& sending =
      state_->sending.emplace_back(State::Sending{std::move(bytes), MPI_REQUEST_NULL});
  MPI_Isend(sending.bytes.data(), size, MPI_BYTE, to, kMessageTag, MPI_COMM_WORLD,
            &sending.request);
}

std::optional<Ranks::Message> Ranks::try_receive() {
  if (!state_->to_self.empty()) {
    Message message{index_, std::move(state_->to_self.front())};
    state_->to_self.pop_front();
    return message;
  }
  if (count_ == 1) return std::nullopt;
  state_->sending.remove_if([](State::Sending& sending) {
    int done = 0;
    MPI_Test(&sending.request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
  int found = 0;
  MPI_Message probed = MPI_MESSAGE_NULL;
  MPI_Status status;
  // A probe that finds nothing takes in what has arrived, which only the next one sees.
  for (int attempt = 0; attempt < 2 && found == 0; ++attempt) {
    MPI_Improbe(MPI_ANY_SOURCE, kMessageTag, MPI_COMM_WORLD, &found, &probed, &status);
  }
  if (found == 0) return std::nullopt;
  Message message{status.MPI_SOURCE, {}};
  receive_probed(probed, status, message.bytes);
  return message;
}

std::optional<std::vector<std::string>> Ranks::meet(
    std::string_view mine, std::optional<std::chrono::milliseconds> patience) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kLongestNap{10'000};
  if (count_ == 1) return std::vector{std::string(mine)};
  const Clock::time_point started = Clock::now();
  MPI_Request everyone = MPI_REQUEST_NULL;
  MPI_Ibarrier(state_->meetings, &everyone);
  for (std::chrono::microseconds nap{50};; nap = std::min(2 * nap, kLongestNap)) {
    int done = 0;
    MPI_Test(&everyone, &done, MPI_STATUS_IGNORE);
    if (done != 0) return collect(mine, state_->meetings, count_, true, true);
    if (patience && Clock::now() - started > *patience) return std::nullopt;
    std::this_thread::sleep_for(nap);
  }
}

void Ranks::finalize() {
  if (count_ > 1) MPI_Finalize();
}

void Ranks::abort(int status) {
  if (count_ > 1) MPI_Abort(MPI_COMM_WORLD, status);
  _exit(status);
}

}  // namespace apevp
