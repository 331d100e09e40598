#include "platforms/native/native_hosts.h"

#include <fstream>

#include "platforms/cluster/simulation.h"
#include "platforms/config/input_error.h"
#include "platforms/config/places.h"
#include "platforms/native/native_host.h"
#include "platforms/ranks/ranks.h"

namespace apevp {
namespace {

template <auto kMethod, class Result, class... Arguments>
Result call_host(Arguments... arguments) {
  return (NativeHost::current().*kMethod)(arguments...);
}

/// Each node maps a stack, a heap, and its copies of so many programs. Returns how many guard pages
/// each heap can afford from the mappings that are left.
std::size_t share_process_limits(const Platform& platform, std::uint64_t programs) {
  const std::uint64_t nodes = divide_up(topology_of(platform).nodes(), Ranks::world().count());
  constexpr std::uint64_t kMappingsPerProgram = 5;
  constexpr std::uint64_t kOtherMappings = 5;
  // Its own, the one that it cuts off, and as many for the holes that freed blocks leave.
  constexpr std::uint64_t kMappingsPerGuard = 4;
  constexpr std::uint64_t kReserve = 256;
  const auto require = [&](std::uint64_t needed, std::uint64_t limit, const char* what) {
    if (needed <= limit) return;
    throw InputError(fmt::format("{}: {} native hosts need {} of at least {}, not {}",
                                 config::shape_key(platform.topology), nodes, what, needed, limit));
  };
  require(programs * std::min<std::uint64_t>(nodes, NativeProgram::kDebuggableCopies) + kReserve,
          raise_file_limit(), "a limit on open files (ulimit -Hn)");
  std::uint64_t limit = 0;
  if (!(std::ifstream("/proc/sys/vm/max_map_count") >> limit)) return SIZE_MAX;
  const std::uint64_t needed = nodes * (programs * kMappingsPerProgram + kOtherMappings) + kReserve;
  require(needed, limit, "a vm.max_map_count");
  return 1 + (limit - needed) / kMappingsPerGuard / nodes;
}

}  // namespace

HostFactory native_hosts(const Platform& platform, const Job& job, const FirmwareImage& firmware) {
  static const auto& program = *new NativeProgram(job.program, "ape_native_start_v1");
  if (!program.asan_library().empty() && !guard::asan_is_loaded()) {
    guard::restart_with_asan(program.asan_library());
  }
  const bool loads_firmware =
      platform.firmware.kind == FirmwareChoice::Kind::kNative && !job.firmware.empty();
  const std::size_t guards = share_process_limits(platform, loads_firmware ? 2 : 1);
  return [&, guards](const char* name, const ape_board& board) {
    return std::make_unique<NativeHost>(name, platform, board, program, firmware, job.arguments,
                                        job.echo_of(board.node), guards);
  };
}

}  // namespace apevp

using apevp::call_host;
using apevp::NativeHost;

const ape_native_host ape_native_host_v1 = {
    call_host<&NativeHost::board>,
    call_host<&NativeHost::read>,
    call_host<&NativeHost::write>,
    call_host<&NativeHost::allocate>,
    call_host<&NativeHost::release>,
    call_host<&NativeHost::block_size>,
    call_host<&NativeHost::map_contiguous>,
    call_host<&NativeHost::unmap_contiguous>,
    call_host<&NativeHost::pin>,
    call_host<&NativeHost::unpin>,
    call_host<&NativeHost::time_ps>,
    call_host<&NativeHost::compute_ps>,
    call_host<&NativeHost::charge>,
    call_host<&NativeHost::poll_missed>,
    call_host<&NativeHost::await_write>,
    call_host<&NativeHost::await_interrupt>,
    call_host<&NativeHost::watch_vector>,
    call_host<&NativeHost::take_watched>,
    call_host<&NativeHost::metric>,
    call_host<&NativeHost::log>,
    call_host<&NativeHost::halt>,
    call_host<&NativeHost::unmapped>,
    call_host<&NativeHost::read_for>,
    call_host<&NativeHost::write_for>,
    call_host<&NativeHost::firmware>,
    call_host<&NativeHost::await_interrupt_patiently>,
    call_host<&NativeHost::mark>,
};
