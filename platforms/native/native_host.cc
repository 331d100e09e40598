#include "platforms/native/native_host.h"

#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "models/base/pieces.h"
#include "models/bus/code_tag.h"
#include "platforms/cluster/simulation.h"
#include "platforms/tools/interrupt.h"

namespace apevp {
namespace {

// A program that reads the clock this often with no time passing is waiting on it.
constexpr unsigned kFreeClockReads = 1000;
constexpr std::uint64_t kNapsBeforeHint = SpinDetector::kMostNaps / 10;
// For all the nodes together.
constexpr std::size_t kEagerHeapBytes = std::size_t{1} << 30;

}  // namespace

NativeHost* NativeHost::current_ = nullptr;
bool NativeHost::all_stopped_ = false;
bool NativeHost::hinted_ = false;

NativeHost::NativeHost(const sc_core::sc_module_name& name, const Platform& platform,
                       const ape_board& board, const NativeProgram& program,
                       const FirmwareImage& firmware, std::vector<std::string> arguments,
                       Console::Echo echo, std::size_t heap_guards)
    : Host(name),
      params_(platform.host),
      spin_(std::max(kSecond, platform.nic.message_timeout)),
      board_(board),
      program_(program),
      firmware_(firmware),
      arguments_(std::move(arguments)),
      interrupts_("interrupts", [this](BusAccess& access) { return interrupt_written(access); }),
      memory_("memory", platform.host.memory_latency),
      heap_(guard::asan_is_loaded(), heap_guards, kEagerHeapBytes / ape_torus_nodes(&board.torus)),
      console_(std::move(echo)) {
  memory_.copy = [this](const auto&... arguments) { return copy_for_dma(arguments...); };
  memory_.on_write = [this](const std::uint8_t* bytes, std::size_t length) {
    memory_written(bytes, length);
  };
  SC_THREAD(run);
  set_stack_size(params_.stack);
}

void NativeHost::attach(HostBus& bus) {
  cpu_.bind(bus.cpu);
  bus.memory.bind(memory_.socket);
  bus.interrupts.bind(interrupts_);
}

HostReport NativeHost::report() const {
  HostReport report = report_;
  report.console = console_.text();
  if (awaited_vector_ < kVectors) report.awaited_interrupts = {awaited_vector_};
  if (report.state.empty()) {
    report.state = awaited_ != nullptr ? fmt::format("waiting for {}", awaited_)
                   : computing_        ? "sleeping or computing"
                                       : "still running";
  }
  return report;
}

void NativeHost::finish(Time end, Counters& /*counters*/) {
  report_.measured = windows().finish(has_ended() ? report_.ended : end, end);
}

void NativeHost::run() {
  std::vector<char*> argv;
  argv.reserve(arguments_.size() + 1);
  for (std::string& argument : arguments_) argv.push_back(argument.data());
  argv.push_back(nullptr);
  lent_.set_stack_top(__builtin_frame_address(0));
  enter_program();
  try {
    const NativeProgram::Copy copy = program_.load();
    program_base_ = copy.base;
    reinterpret_cast<decltype(&ape_native_start_v1)>(copy.entry)(
        static_cast<int>(arguments_.size()), argv.data());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  constexpr int kCannotRun = 127;
  halt(kCannotRun);
}

void NativeHost::enter_program() {
  while (all_stopped_ || has_ended()) wait(woken_);
  current_ = this;
  console_.enter();
  errno = libc_.error_number;
  optind = libc_.option_index;
  optarg = libc_.option_argument;
  guard::set_suspect(this);
}

void NativeHost::leave_program() {
  guard::set_suspect(nullptr);
  libc_ = {errno, optind, optarg};
  console_.leave();
}

// The thread never ends, because the NIC may still write to buffers on its stack.
void NativeHost::park() {
  report_.ended = scheduler_.now();
  console_.finish();
  leave_program();
  alarm_.stop();
  awaited_ = nullptr;
  for (;;) wait(woken_);
}

void NativeHost::halt(int exit_code) {
  report_.exit_code = exit_code;
  report_.state = fmt::format("exited with code {}", exit_code);
  park();
}

void NativeHost::crashed(int signal, const std::vector<void*>& frames) {
  report_.exit_code = 128 + signal;
  report_.state = fmt::format("crashed with SIG{}{}", sigabbrev_np(signal),
                              program_.place_of(program_base_, frames));
  // A sanitizer cannot report twice in one process.
  if (guard::asan_is_loaded() || program_.uses_ubsan()) stop_all();
  park();
}

void NativeHost::hung(const std::vector<void*>& frames) {
  report_.hung = true;
  report_.state = interrupt::requested() ? "running" + program_.place_of(program_base_, frames)
                                         : fmt::format(
                                               "stopped by --watchdog{}: it never yields, and time "
                                               "passes only in calls of libape such as "
                                               "ape_wait_memory",
                                               program_.place_of(program_base_, frames));
  stop_all();
  park();
}

void NativeHost::stop_asleep(std::string cause) {
  if (has_ended()) return;
  report_.exit_code = 128 + SIGSEGV;
  report_.state = std::move(cause);
  report_.ended = scheduler_.now();
  console_.finish();
  alarm_.stop();
}

// Whatever wakes the thread from now on, it does not get back into the program.
void NativeHost::hang() {
  if (has_ended()) return;
  report_.state = report().state;
  report_.struck = true;
  report_.ended = scheduler_.now();
  if (computing_) busy_.stop(scheduler_.now());
  console_.finish();
  alarm_.stop();
  patience_over_.stop();
  patience_ = kNever;
  awaited_ = nullptr;
  awaited_memory_ = {0, 0};
}

// A pause alone would still run every program that is due at this instant.
void NativeHost::stop_all() {
  all_stopped_ = true;
  halt_simulation();
}

void NativeHost::transport(const void* return_address, bool write, std::uint64_t address,
                           std::uint32_t bytes, std::uint64_t& value) {
  tlm::tlm_generic_payload payload;
  prepare(payload, write, address, reinterpret_cast<std::uint8_t*>(&value), bytes);
  const CodeTag tag(payload, program_.place_of_call(program_base_, return_address));
  sc_core::sc_time delay;
  spin_.accessed_register();
  lent_.set_sleeping_frame(__builtin_frame_address(0));
  leave_program();
  cpu_->b_transport(payload, delay);
  enter_program();
  // As on PCI, a read that nothing answers gives all ones. The bus has reported it.
  if (payload.is_response_error()) value = ~std::uint64_t{0};
  spend(Scheduler::from_kernel(delay));
}

std::uint64_t NativeHost::read_for(const void* return_address, std::uint64_t address,
                                   std::uint32_t bytes) {
  std::uint64_t value = 0;
  transport(return_address, false, address, bytes, value);
  return value;
}

void NativeHost::write_for(const void* return_address, std::uint64_t address, std::uint32_t bytes,
                           std::uint64_t value) {
  transport(return_address, true, address, bytes, value);
}

void* NativeHost::allocate(std::size_t size, std::size_t alignment, bool zeroed) {
  return heap_.allocate(size, alignment, zeroed);
}

bool NativeHost::release(void* memory) {
  const NodeHeap::Verdict verdict = heap_.release(memory);
  if (verdict == NodeHeap::Verdict::kInvalid) {
    std::fputs("free(): the block was freed before, or was never allocated\n", stderr);
    std::abort();
  }
  return verdict == NodeHeap::Verdict::kDone;
}

bool NativeHost::map_contiguous(void* memory, std::size_t size, std::uint64_t* address) {
  const auto mapped = memory_.map_contiguous(static_cast<std::uint8_t*>(memory), size);
  *address = mapped.value_or(0);
  return mapped.has_value();
}

bool NativeHost::pin(void* memory, std::size_t size, bool writable, std::uint64_t* pages) {
  const NodeHeap::Verdict verdict = heap_.pin(memory, size);
  if (verdict == NodeHeap::Verdict::kInvalid) return false;
  if (verdict == NodeHeap::Verdict::kNotOurs && !guard::accessible(memory, size, writable)) {
    return false;
  }
  const bool mapped = for_each_piece(0, size, HostMemory::kPageBytes, [&](const Piece& piece) {
    const auto page = memory_.map_page(static_cast<std::uint8_t*>(memory) + piece.done,
                                       static_cast<std::uint32_t>(piece.length), writable);
    pages[piece.page] = page.value_or(0);
    if (!page) unpin(memory, piece.done, pages);
    return page.has_value();
  });
  if (mapped && verdict == NodeHeap::Verdict::kNotOurs) lent_.add(memory, size, pages);
  return mapped;
}

void NativeHost::unpin(void* memory, std::size_t size, const std::uint64_t* pages) {
  for (std::size_t page = 0; page < divide_up(size, HostMemory::kPageBytes); ++page) {
    memory_.unmap(pages[page], HostMemory::kPageBytes);
    lent_.remove(pages[page]);
  }
  heap_.unpin(memory);
}

std::uint64_t NativeHost::time_ps() {
  spin_.read_clock();
  if (++clock_reads_ > kFreeClockReads) {
    spend(std::max(params_.poll_time, kNanosecond));
    clock_reads_ = kFreeClockReads;
  }
  return scheduler_.now();
}

void NativeHost::compute_ps(std::uint64_t picoseconds) {
  spin_.computed();
  if (picoseconds == 0) return;
  computing_ = true;
  if (!windows().computing()) busy_.start(scheduler_.now());
  spend(std::min(picoseconds, kEndOfTime));
  busy_.stop(scheduler_.now());
  computing_ = false;
  if (spin_.napped(scheduler_.now())) {
    awaited_memory_ = {0, SIZE_MAX};
    await(kNever,
          "a PUT, it seems: it keeps sleeping or computing, and nothing has reached it. If that "
          "loop does end, raise nic.message_timeout above its length");
  } else if (spin_.naps() == kNapsBeforeHint && !std::exchange(hinted_, true)) {
    driver_log_.warn(
        "the program has slept or computed {} times in a row, and nothing has reached it; after {} "
        "it is taken to wait for a PUT. Ctrl-C shows what each node is doing",
        kNapsBeforeHint, SpinDetector::kMostNaps);
  }
}

void NativeHost::charge(ape_native_cost cost, std::size_t bytes) {
  compute_ps(cost == APE_COST_SUBMIT       ? params_.submit_time
             : cost == APE_COST_COMPLETION ? params_.completion_time
                                           : transfer_time(bytes, params_.copy_rate));
}

// Any DMA write ends the pause, so no event is seen late.
void NativeHost::poll_missed(const char* what) {
  const Time now = scheduler_.now();
  await_write(nullptr, SIZE_MAX, now + std::max({params_.poll_time, kNanosecond, spin_.pause(now)}),
              what);
}

void NativeHost::await_write(const volatile void* memory, std::size_t size, std::uint64_t deadline,
                             const char* what) {
  awaited_memory_ = {reinterpret_cast<std::uintptr_t>(memory), size};
  await(deadline, what);
}

bool NativeHost::await_interrupt_patiently(std::uint32_t vector, std::uint64_t deadline,
                                           std::uint64_t patience, const char* what) {
  if (take_interrupt(vector)) return true;
  awaited_vector_ = vector;
  patience_ = patience;
  await(deadline, what);
  awaited_vector_ = kVectors;
  patience_ = kNever;
  patience_over_.stop();
  return take_interrupt(vector);
}

void NativeHost::metric(const char* name, double value) {
  report_.set_metric(name != nullptr ? name : "", value, driver_log_);
}

const std::uint32_t* NativeHost::firmware(std::uint32_t* size, std::uint32_t* entry) const {
  *size = static_cast<std::uint32_t>(4 * firmware_.words.size());
  *entry = firmware_.entry;
  return firmware_.words.data();
}

void NativeHost::log(int level, const char* text) const {
  driver_log_.log(static_cast<Level>(level), "{}", text);
}

// A program that keeps timing out in vain loses its deadline, so that the simulation comes to rest.
// It may be taking turns among several rings, so any write wakes it.
void NativeHost::await(Time deadline, const char* what) {
  if (deadline < kEndOfTime && spin_.missed(scheduler_.now())) {
    deadline = kNever;
    awaited_memory_ = {0, SIZE_MAX};
  }
  sleep(deadline < kEndOfTime ? deadline : kNever, what);
  awaited_memory_ = {0, 0};
}

void NativeHost::spend(Time duration) {
  if (duration != 0) sleep(scheduler_.now() + duration, nullptr);
}

// The thread is woken from the timing wheel, never by the kernel's own clock, so it always runs
// after the hardware has done what it does at that instant.
void NativeHost::sleep(Time deadline, const char* what) {
  awaited_ = what;
  clock_reads_ = 0;
  lent_.set_sleeping_frame(__builtin_frame_address(0));
  leave_program();
  if (deadline != kNever) wake_by(std::min(deadline, kEndOfTime));
  wait(woken_);
  // A write in the instant of waking has set the alarm again, and it would cut the next sleep
  // short.
  alarm_.stop();
  wake_time_ = kNever;
  enter_program();
  awaited_ = nullptr;
}

void NativeHost::wake_by(Time time) {
  if (time >= wake_time_) return;
  wake_time_ = time;
  alarm_.start(time);
}

bool NativeHost::copy_for_dma(const BusAccess& access, std::uint64_t address, void* to,
                              const void* from, std::size_t length) {
  const char* cause = nullptr;
  switch (lent_.state_of(address)) {
    case LentPages::State::kUnmapped:
      cause = "that the program has unmapped";
      break;
    case LentPages::State::kReturned:
      cause = "on the stack of a function that has returned";
      break;
    default:
      if (guard::try_copy(to, from, length)) return true;
      cause = "that the program has made inaccessible";
      if (guard::asan_is_loaded()) stop_all();
  }
  if (access.debug) return false;
  stop_asleep(fmt::format("crashed by a DMA {} a registered buffer {}",
                          access.write ? "write to" : "read from", cause));
  return false;
}

void NativeHost::memory_written(const std::uint8_t* bytes, std::size_t length) {
  spin_.reset();
  if (patience_ < kEndOfTime) {
    patience_over_.start(scheduler_.now() + std::exchange(patience_, kNever));
  }
  const auto start = reinterpret_cast<std::uintptr_t>(bytes);
  if (awaited_memory_.holds(start) || Window{start, length}.holds(awaited_memory_.offset)) {
    wake_by(scheduler_.now() + params_.poll_time);
  }
}

bool NativeHost::interrupt_written(const BusAccess& access) {
  const std::uint64_t vector = access.value();
  if (!access.write || access.debug || vector >= kVectors) return false;
  interrupt(static_cast<std::uint32_t>(vector));
  return true;
}

void NativeHost::interrupt(std::uint32_t vector) {
  pending_vectors_.set(vector);
  spin_.reset();
  if (awaited_ != nullptr && (vector == awaited_vector_ || vector == watched_vector_)) {
    patience_ = kNever;
    patience_over_.stop();
    wake_by(scheduler_.now() + params_.interrupt_time);
  }
}

bool NativeHost::take_interrupt(std::uint32_t vector) {
  if (vector >= kVectors || !pending_vectors_[vector]) return false;
  pending_vectors_.reset(vector);
  return true;
}

}  // namespace apevp
