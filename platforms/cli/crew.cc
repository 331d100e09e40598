#include "platforms/cli/crew.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>

#include "platforms/ranks/launcher.h"
#include "platforms/ranks/ranks.h"
#include "platforms/tools/interrupt.h"

namespace apevp::cli {
namespace {

// How long a rank with an error waits for the others to have one too. The first gives up sooner,
// so that an error which all ranks meet, at different times, is still printed once.
constexpr std::chrono::milliseconds kFirstRanksPatience{2000};
constexpr std::chrono::milliseconds kOtherRanksPatience{5000};
// A launcher sends SIGTERM when a rank has died, and SIGKILL a second later.
constexpr std::chrono::milliseconds kInterruptedPatience{400};

bool joined = false;

void print_error(int rank, const std::string& error) {
  std::cerr << fmt::format("apevp: {}{}\n", rank == 0 ? "" : fmt::format("rank {}: ", rank), error);
}

// Nothing is destroyed: the kernel takes quadratic time over that, and the programs' own
// destructors must not run outside their nodes.
[[noreturn]] void leave(int status) {
  if (interrupt::requested()) interrupt::end_by(interrupt::signal());
  _exit(status);
}

/// Once every rank has come to a meeting, ends them all if one has an error or if it is the `last`.
void conclude(const Ending& mine, bool last) {
  Ranks& ranks = Ranks::world();
  std::optional<std::chrono::milliseconds> patience;
  if (!mine.error.empty()) patience = ranks.is_first() ? kFirstRanksPatience : kOtherRanksPatience;
  const bool must_write = !last && ranks.is_first() && interrupt::requested();
  if (must_write) patience = kInterruptedPatience;
  const auto endings = ranks.meet(static_cast<char>(mine.status) + mine.error, patience);
  if (!endings && must_write) {
    joined = false;  // its own end by the signal will take the others along
    return;
  }
  if (!endings) {
    print_error(ranks.index(), mine.error);
    ranks.abort(mine.status);
  }
  const auto failed = std::find_if(endings->begin(), endings->end(),
                                   [](const std::string& ending) { return ending.size() > 1; });
  if (failed == endings->end() && !last) return;
  if (failed != endings->end() && ranks.is_first()) {
    print_error(static_cast<int>(failed - endings->begin()), failed->substr(1));
  }
  ranks.finalize();
  // A launcher kills the others when one rank fails, so the first alone carries the status.
  if (!ranks.is_first()) _exit(0);
  leave(failed == endings->end() ? mine.status : failed->front());
}

double cpu_seconds(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

}  // namespace

void work_alone(const std::string& reason) {
  const Launch launch = launch_in(current_environment());
  if (launch.index != 0) _exit(0);
  if (launch.count == 1) return;
  forget_launcher();
  if (reason.empty()) return;
  std::cerr << fmt::format("apevp: warning: one rank of the {} does all the work, because {}\n",
                           launch.count, reason);
}

void work_together() {
  if (!launch_in(current_environment()).connected) {
    return work_alone("they cannot find each other; use srun --mpi=pmix");
  }
  joined = Ranks::world().count() > 1;
}

void end_if_any_rank_failed() {
  if (joined) conclude({}, false);
}

Cost total_cost(double wall_seconds, bool with_children) {
  struct Share {
    double cpu_seconds;
    long peak_kib;
    int signal;
  };
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  if (with_children) getrusage(RUSAGE_CHILDREN, &children);
  const Share mine{cpu_seconds(own) + cpu_seconds(children),
                   std::max(own.ru_maxrss, children.ru_maxrss), interrupt::signal()};
  std::vector<Share> shares{mine};
  if (joined) Ranks::world().all_gather_fixed(mine, shares);
  Cost cost{0, wall_seconds, 0};
  for (const Share& share : shares) {
    cost.cpu_s += share.cpu_seconds;
    cost.peak_rss_mib = std::max(cost.peak_rss_mib, static_cast<double>(share.peak_kib) / 1024);
    interrupt::note(share.signal);
  }
  return cost;
}

void end_process(const Ending& ending) {
  std::fflush(nullptr);  // also the files that the programs left open
  if (joined) conclude(ending, true);
  work_alone();
  if (!ending.error.empty()) print_error(0, ending.error);
  leave(ending.status);
}

}  // namespace apevp::cli
