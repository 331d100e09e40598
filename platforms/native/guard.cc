#include "platforms/native/guard.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <fstream>
#include <system_error>

#include "platforms/cluster/simulation.h"
#include "platforms/config/input_error.h"
#include "platforms/ranks/ranks.h"
#include "platforms/tools/interrupt.h"

namespace apevp::guard {
namespace {

constexpr unsigned kTicksPerSecond = 10;
constexpr const char* kRestarted = "APEVP_PRELOADED_ASAN";

std::atomic<Suspect*> suspect{nullptr};
std::atomic<unsigned> ticks_without_yield{0};
std::atomic<unsigned> tick_limit{0};

sigjmp_buf* volatile recovery = nullptr;

// A fault abandons the action, so it must own nothing.
template <class Action>
bool survives(Action action) {
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) {
    recovery = nullptr;
    return false;
  }
  recovery = &here;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  action();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  recovery = nullptr;
  return true;
}

// The unwinder faults on a stack that has been overwritten. The frames before that still count.
std::vector<void*> frames() {
  std::vector<void*> found(64);
  survives([&] { backtrace(found.data(), static_cast<int>(found.size())); });
  found.erase(std::remove(found.begin(), found.end(), nullptr), found.end());
  return found;
}

void on_crash(int signal) {
  if (recovery != nullptr) siglongjmp(*recovery, 1);
  if (Suspect* guilty = suspect.exchange(nullptr)) guilty->crashed(signal, frames());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// Ticks are counted, not timed, so a stop in a debugger counts as one.
void on_tick(int /*signal*/) {
  if (suspect == nullptr || ++ticks_without_yield <= tick_limit) return;
  // The handler allocates, which is safe only outside the C library. A program that is always
  // found inside it is most likely blocked there, and is stopped all the same a second later.
  std::array<void*, 4> top{};
  Dl_info interrupted{};
  const bool in_libc = backtrace(top.data(), top.size()) > 2 && dladdr(top[2], &interrupted) != 0 &&
                       std::strstr(interrupted.dli_fname, "/libc.so") != nullptr;
  if (in_libc && ticks_without_yield <= tick_limit + kTicksPerSecond) return;
  suspect.exchange(nullptr)->hung(frames());
}

// The handlers leave by switching to another coroutine, so no signal may be blocked in them.
void handle(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void start_watchdog(unsigned ticks) {
  tick_limit = ticks;
  handle(SIGALRM, on_tick);
  const timeval period{0, 1'000'000 / kTicksPerSecond};
  const itimerval timer{period, period};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void prepend_to_variable(const char* name, const std::string& text) {
  const char* old = std::getenv(name);
  setenv(name, (old != nullptr ? text + ":" + old : text).c_str(), 1);
}

}  // namespace

void install(unsigned watchdog_seconds) {
  frames();  // the first call loads the unwinder, which a signal handler must not do
  static std::array<char, std::size_t{256} << 10> handler_stack;
  const stack_t stack{handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&stack, nullptr);
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP}) {
    // ASan says more of these than we can, and then aborts.
    if (signal == SIGABRT || signal == SIGILL || !asan_is_loaded()) handle(signal, on_crash);
  }
  if (watchdog_seconds != 0) start_watchdog(watchdog_seconds * kTicksPerSecond);
}

void catch_interrupts() {
  interrupt::catch_signals([] {
    halt_simulation();
    start_watchdog(1);
  });
}

void set_suspect(Suspect* running) {
  ticks_without_yield.store(0, std::memory_order_relaxed);
  suspect.store(running, std::memory_order_relaxed);
}

// The kernel does the touching: one byte of each page goes into a pipe, and comes back to its
// place. The calls are raw, since a sanitizer would take a bad address here for a bug of ours.
bool accessible(void* memory, std::size_t size, bool writable) {
  static const std::array<int, 2> ends = [] {
    std::array<int, 2> made{};
    if (pipe2(made.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
      throw std::system_error(errno, std::generic_category(), "pipe");
    }
    return made;
  }();
  constexpr std::size_t kPage = 4096;
  constexpr std::size_t kBatch = 1024;
  const auto start = reinterpret_cast<std::uintptr_t>(memory);
  if (size > UINTPTR_MAX - start) return false;
  for (std::size_t offset = 0; offset < size;) {
    std::vector<iovec> bytes;
    for (; offset < size && bytes.size() < kBatch; offset += kPage - (start + offset) % kPage) {
      bytes.push_back({static_cast<char*>(memory) + offset, 1});
    }
    const auto count = static_cast<long>(bytes.size());
    const bool passed = syscall(SYS_writev, ends[1], bytes.data(), count) == count &&
                        (!writable || syscall(SYS_readv, ends[0], bytes.data(), count) == count);
    std::array<char, kBatch> unread{};
    syscall(SYS_read, ends[0], unread.data(), unread.size());
    if (!passed) return false;
  }
  return true;
}

bool try_copy(void* to, const void* from, std::size_t size) {
  return survives([&] { std::memcpy(to, from, size); });
}

bool asan_is_loaded() {
  static const bool loaded = dlsym(RTLD_DEFAULT, "__asan_init") != nullptr;
  return loaded;
}

void restart_with_asan(const std::string& library) {
  if (Ranks::world().count() > 1) {
    throw InputError("a program built with ASan cannot be spread over ranks; start one process");
  }
  if (std::getenv(kRestarted) == nullptr) {
    setenv(kRestarted, "1", 1);
    prepend_to_variable("LD_PRELOAD", library);
    // Every node has a copy of each global, and the process ends without freeing its models.
    prepend_to_variable("ASAN_OPTIONS",
                        "abort_on_error=1:detect_odr_violation=0:detect_leaks=0:"
                        "allocator_may_return_null=1");
    std::vector<std::string> words;
    std::ifstream command_line("/proc/self/cmdline");
    for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) argv.push_back(word.data());
    argv.push_back(nullptr);
    execv("/proc/self/exe", argv.data());
  }
  throw InputError(fmt::format("the program needs {}, which cannot be loaded", library));
}

}  // namespace apevp::guard
