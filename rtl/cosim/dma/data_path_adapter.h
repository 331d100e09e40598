#pragma once

#include "models/ni/data_path.h"
#include "rtl/cosim/dma/axi_bridge.h"
#include "rtl/cosim/dma/scoreboard.h"
#include "rtl/cosim/packet_words.h"

namespace apevp::cosim::dma {

/// Throws Refusal.
Design design_for(const DataPathParams& params);

/// ape_dma behind the interface of its model.
class DataPathAdapter final : public DataPath, public Adapter {
 public:
  /// `seed` matters only once the pacing has been given stalls.
  DataPathAdapter(Instance& rtl, Clock clock, BurstPort& memory, std::uint64_t seed = 0);

  void start() override { power_on(); }
  void packetize(OpenBody body, const BusSegments& source, bool peer, Packetized done) override;
  void receive(const Packet& packet) override;
  void place(const BusSegments& target, Placed done) override;

  Pacing& pacing() { return pacing_; }
  const Scoreboard& scoreboard() const { return scoreboard_; }

 private:
  struct Job {
    Time given;
    Word header;
    Word extension;
    BusSegments source;
    bool peer;
  };
  struct Arrival {
    Time given;
    std::vector<Word> words;
  };
  struct Command {
    Time given;
    BusSegments target;
  };

  void drive_settings() override {}
  bool cycle() override;
  void wake_next_edge() { wake(now() + 1); }
  void drive();
  void collect();
  void finish_packet();
  bool has_news() const;

  Pins pins_;
  Scoreboard scoreboard_{rtl_, pins_};
  Pacing pacing_;
  AxiBridge bridge_;
  Fifo<Job> jobs_;
  Fifo<Packetized> packetized_;
  PacketAssembler assembler_;
  Fifo<Arrival> arrivals_;
  std::size_t arrival_word_ = 0;
  std::uint32_t link_sequence_ = 0;
  Fifo<Command> commands_;
  Fifo<Placed> placed_;
};

}  // namespace apevp::cosim::dma
