#pragma once

#include "models/ni/data_path.h"
#include "models/ni/pipeline.h"

namespace apevp {

/// The receiving half of the data path's model. It acts in the cycles in which ape_dma_depacketizer
/// does, with one event per burst and one per packet.
class Depacketizer {
 public:
  Depacketizer(const DataPathParams& params, BurstPort& memory)
      : edges_(params.clock),
        memory_(memory),
        buffer_(params.buffer_words),
        stored_queue_(params.packets),
        response_queue_(params.packets) {}

  void receive(const Packet& packet);
  void place(const BusSegments& target, DataPath::Placed done);

 private:
  using Cycle = pipeline::Cycle;

  struct Job {
    void write() { depacketizer->write(*this); }
    std::uint32_t words() const { return payload_words(body->length); }
    /// A packet that is not written takes the turn of one burst.
    std::size_t turns() const { return std::max<std::size_t>(bursts.size(), 1); }

    Depacketizer* depacketizer = nullptr;
    SharedBody body;
    DataPath::Verdict verdict = DataPath::Verdict::kOk;
    pipeline::Bursts bursts;
    DataPath::Placed done;
    Cycle arrived = 0;
    Cycle stored = 0;
    Cycle commanded = 0;
    /// The last cycle of each turn that has been timed.
    boost::container::static_vector<Cycle, pipeline::Bursts::static_capacity> turn_ends;
    std::uint32_t written = 0;
    std::uint32_t responses = 0;
  };

  void advance();
  /// Each times one more step of its stage, or returns false if that depends on what is to come.
  bool store();
  bool take_command();
  bool take_turn();
  bool take_response();
  void write(Job& job);
  void finish();

  pipeline::Edges edges_;
  BurstPort& memory_;
  pipeline::Room buffer_;
  pipeline::Room stored_queue_;
  pipeline::Room response_queue_;
  Fifo<std::unique_ptr<Job>> jobs_;
  /// How many jobs, from the front, have been given a command.
  std::size_t commanded_ = 0;
  /// For how many jobs, from the front, the cycles of each stage are known.
  std::size_t stored_ = 0;
  std::size_t begun_ = 0;
  std::size_t sent_ = 0;
  std::size_t answered_ = 0;
  Cycle last_footer_ = 0;
  Cycle writer_free_ = 0;
  Cycle last_response_ = 0;
};

}  // namespace apevp
