#include "models/ni/data_path.h"

#include "models/ni/depacketizer.h"
#include "models/ni/packetizer.h"

namespace apevp {
namespace {

class DataPathModel final : public DataPath {
 public:
  DataPathModel(const DataPathParams& params, BurstPort& memory)
      : packetizer_(params, memory), depacketizer_(params, memory) {}

  void packetize(OpenBody body, const BusSegments& source, bool peer, Packetized done) override {
    packetizer_.packetize(std::move(body), source, peer, std::move(done));
  }
  void receive(const Packet& packet) override { depacketizer_.receive(packet); }
  void place(const BusSegments& target, Placed done) override {
    depacketizer_.place(target, std::move(done));
  }

 private:
  Packetizer packetizer_;
  Depacketizer depacketizer_;
};

}  // namespace

DataPathParams DataPathParams::of(const NiParams& ni, const RouterParams& router) {
  const Time local_word_time = Clock::of(router.clock).cycles(kWordBytes) /
                               (std::uint64_t{router.local_width} * router.local_ports);
  const Clock clock =
      ni.dma_clock != 0 ? Clock::of(ni.dma_clock) : Clock{std::max<Time>(local_word_time, 1)};
  std::uint32_t buffer_words = payload_words(regs::kMaxPayload);
  while (buffer_words < ni.rx_buffer / kWordBytes * router.local_ports) buffer_words *= 2;
  return {clock, ni.dma_packets, buffer_words};
}

std::unique_ptr<DataPath> make_data_path_model(const DataPathParams& params, BurstPort& memory) {
  return std::make_unique<DataPathModel>(params, memory);
}

}  // namespace apevp
