#include "rtl/cosim/endless_loop.h"

#include <sys/time.h>

#include <csetjmp>
#include <csignal>
#include <stdexcept>

namespace apevp::cosim {
namespace {

constexpr int kLongestSeconds = 5;

sigjmp_buf escape;
/// How many ticks have found the same evaluation under way, or -1 outside one.
volatile std::sig_atomic_t ticks = -1;

void on_tick(int /*signal*/) {
  if (ticks < 0) return;
  ticks = ticks + 1;
  if (ticks > kLongestSeconds) siglongjmp(escape, 1);
}

bool start_ticking() {
  struct sigaction action {};
  action.sa_handler = on_tick;
  action.sa_flags = SA_NODEFER | SA_RESTART;
  sigaction(SIGVTALRM, &action, nullptr);
  const itimerval each_second{{1, 0}, {1, 0}};
  return setitimer(ITIMER_VIRTUAL, &each_second, nullptr) == 0;
}

struct Watched {
  Watched() { ticks = 0; }
  ~Watched() { ticks = -1; }
};

}  // namespace

void eval_or_give_up(plugin::Model& model, Time now) {
  [[maybe_unused]] static const bool ticking = start_ticking();
  const Watched watched;
  if (sigsetjmp(escape, 0) != 0) throw std::runtime_error("a loop in the RTL never ends");
  model.eval(now);
}

}  // namespace apevp::cosim
