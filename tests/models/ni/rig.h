#pragma once

#include "models/link/cable.h"
#include "tests/models/ni/expected_warnings.h"
#include "tests/models/ni/queue.h"

namespace apevp::test {

namespace command = regs::command;
namespace completion = regs::completion;
namespace region = regs::region;
using regs::MemoryKind;
using regs::Opcode;

inline constexpr std::uint32_t kPage = HostMemory::kPageBytes;
/// A message of this length is on its way for well over 50 us.
inline constexpr std::uint32_t kLong = 64 * kPage;
inline constexpr Time kTimeout = 200 * kMicrosecond;

inline NicParams nic_params(BusKind bus = BusKind::kPcie) {
  NicParams params;
  params.bus.kind = bus;
  params.ni.message_timeout = kTimeout;
  params.fabric.fitted = {true, true, false, false, false, false};
  return params;
}

/// Two boards and a cable, just powered on.
struct ColdRig {
  ColdRig(const NicParams& near_params, const NicParams& far_params)
      : near(sc_core::sc_gen_unique_name("near"), near_params, 0),
        far(sc_core::sc_gen_unique_name("far"), far_params, 1),
        cable(sc_core::sc_gen_unique_name("cable"), near_params.fabric.link, 1) {
    near.nic.fabric().link(0)->wire.bind(cable.end(0));
    far.nic.fabric().link(1)->wire.bind(cable.end(1));
  }

  Board near;
  Board far;
  Cable cable;
};

struct BootedRig : ColdRig {
  BootedRig(const NicParams& near_params, const NicParams& far_params)
      : ColdRig(near_params, far_params) {
    near.boot();
    far.boot();
    run_to_rest();
  }
};

/// Booted, with process 0 open on each board.
struct Rig : BootedRig {
  explicit Rig(const NicParams& params = nic_params()) : Rig(params, params) {}
  Rig(const NicParams& near_params, const NicParams& far_params)
      : BootedRig(near_params, far_params) {}

  /// Fails unless a PUT and a GET by `sender` still work.
  void expect_working() {
    const Buffer from(near, 2 * kPage);
    const Buffer there(far, 2 * kPage);
    const Buffer back(near, 2 * kPage);
    EXPECT_EQ(sender.run({put(from, there), get(back, there)}), "ok ok");
    EXPECT_EQ(back.contents(), from.contents());
  }

  Queue sender{near};
  Queue target{far};
};

/// Runs until the first bytes have landed.
inline void run_until_written(const Buffer& buffer) {
  const Time give_up = now() + kMillisecond;
  while (buffer.untouched() && now() < give_up) run_for(100 * kNanosecond);
  ASSERT_FALSE(buffer.untouched());
}

}  // namespace apevp::test
