#pragma once

#include "models/router/switch.h"
#include "tests/models/simulation.h"

namespace apevp::test {

/// Stands for the whole network behind one local port: it swallows what is injected, and ejects
/// what the test makes up.
class StubRouter : public RouterBlock {
 public:
  explicit StubRouter(const sc_core::sc_module_name& name) : RouterBlock(name) {}

  /// For a switch with no link fitted.
  static BlockFactories factories() {
    return {nullptr, [](const char* name, const RouterParams&, std::uint32_t, std::uint32_t) {
              return std::make_unique<StubRouter>(name);
            }};
  }
  static SwitchParams without_links() { return {{}, {}, std::vector<bool>(regs::kLinkPorts)}; }
  static StubRouter& of(Switch& fabric) { return dynamic_cast<StubRouter&>(fabric.router()); }

  void eject(const PacketBody& body, bool poisoned = false) {
    const Packet packet{make_body(body), 0, 0, poisoned};
    ASSERT_LE(packet.words(), room);
    PortMessage message{0, &packet};
    socket_.send(PortStep::kHead, message, 0);
    socket_.send(PortStep::kTail, message, 0);
    run_for(10 * kMicrosecond);
  }

  std::vector<PacketBody> injected;
  /// Free words of the receive buffer.
  std::uint32_t room = 0;

 private:
  MessageTarget<PortProtocol>& port(std::uint32_t /*index*/) override { return socket_; }
  void program(const RouteRegisters& /*registers*/) override {}
  std::vector<BlockedPacket> blocked() const override { return {}; }
  BusyTime& stall_meter(std::uint32_t /*port*/) override { return never_; }
  Time total_stall(std::uint32_t /*port*/, Time /*now*/) const override { return 0; }

  void from_port(PortStep step, const PortMessage& message) {
    if (step == PortStep::kRoom) room = message.room;
    if (step != PortStep::kComplete) return;
    injected.push_back(*message.packet->body);
    after(kNanosecond, [this] {
      PortMessage release;
      socket_.send(PortStep::kRelease, release, 0);
    });
  }

  BusyTime never_;
  MessageTarget<PortProtocol> socket_{
      "local", [this](PortStep step, PortMessage& message, Time) { from_port(step, message); }};
};

}  // namespace apevp::test
