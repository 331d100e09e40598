// The NIC as a module for someone else's SystemC platform. docs/reference/embedding.md shows its
// use.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <systemc>
#include <tlm>
#include <vector>

namespace apevp {

/// An APEnet-style card: network interface, router and six links. The platform's time resolution
/// must be 1 ps or finer.
class Nic : public sc_core::sc_module {
 public:
  using TargetSocket =
      tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>;
  using InitiatorSocket = tlm::tlm_initiator_socket<32, tlm::tlm_base_protocol_types, 1,
                                                    sc_core::SC_ZERO_OR_MORE_BOUND>;
  enum class Port { kXPlus, kXMinus, kYPlus, kYMinus, kZPlus, kZMinus };

  /// `platform` is a preset or a platform file, and `settings` are KEY=VALUE overrides. Throws
  /// std::runtime_error, with the cause, if they are not valid.
  Nic(const sc_core::sc_module_name& name, const std::string& platform,
      const std::vector<std::string>& settings = {});
  ~Nic() override;

  /// BAR 0. On PCIe and PCI-X it takes bus addresses; on AXI and AHB, offsets.
  TargetSocket& registers();
  /// The 4 KiB of PCI configuration space. Leave it unbound on AXI and AHB.
  TargetSocket& config();
  /// DMA and MSI-X writes, by non-blocking transport. It must be bound.
  InitiatorSocket& dma();

  /// Lays a cable with this card's link settings. Call it during elaboration, once per port.
  void connect(Port port, Nic& other, Port other_port, std::uint64_t seed = 1);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace apevp
