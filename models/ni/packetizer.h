#pragma once

#include "models/ni/data_path.h"
#include "models/ni/pipeline.h"

namespace apevp {

/// The sending half of the data path's model. It acts in the cycles in which ape_dma_packetizer
/// does, with one event per burst and one per packet.
class Packetizer {
 public:
  Packetizer(const DataPathParams& params, BurstPort& memory)
      : edges_(params.clock), memory_(memory), queue_(params.packets) {}

  void packetize(OpenBody body, const BusSegments& source, bool peer, DataPath::Packetized done);

 private:
  using Cycle = pipeline::Cycle;

  struct Job {
    void request() { packetizer->request(*this); }

    Packetizer* packetizer = nullptr;
    OpenBody body;
    std::uint8_t* payload = nullptr;
    pipeline::Bursts bursts;
    DataPath::Packetized done;
    /// When it is offered, and then when it is accepted.
    Cycle entry = 0;
    std::uint32_t requested = 0;
    std::uint32_t answered = 0;
    bool peer = false;
    bool ok = true;
  };

  void advance();
  void accept(Job& job);
  void request(Job& job);
  void frame(const Job& job);
  void finish();

  pipeline::Edges edges_;
  BurstPort& memory_;
  pipeline::Room queue_;
  Fifo<std::unique_ptr<Job>> jobs_;
  /// For how many jobs, from the front, the cycles of each stage are known.
  std::size_t accepted_ = 0;
  std::size_t framed_ = 0;
  Cycle last_request_ = 0;
  Cycle last_footer_ = 0;
};

}  // namespace apevp
