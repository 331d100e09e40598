#pragma once

#include "rtl/cosim/dma/bench_memory.h"
#include "rtl/cosim/dma/data_path_adapter.h"

namespace apevp::cosim::dma {

/// The values of a `receive` step's `damage`.
enum class Damage : std::uint8_t { kNone, kPoison, kCrc, kHeader, kExtension, kPayload, kFooter };

/// The data path between a memory and the two engines that use it.
class DmaWorld final : public World {
 public:
  static std::vector<Action> actions();

  DmaWorld(const sc_core::sc_module_name& name, Instance* rtl, const DataPathParams& params,
           std::uint64_t seed);

  void start() override { data_path_->start(); }
  void apply(const Step& step) override;
  void stop() override;
  std::uint64_t packets() const override { return packets_; }

 private:
  void send(const Step& step);
  void receive(const Step& step);
  void stall(const Step& step);
  OpenBody random_head(std::uint32_t length);
  Packet random_packet(std::uint32_t length, Damage damage);
  std::uint64_t random_page();
  BusSegments map_segments(const Step& step);
  /// Returns the CRC of their bytes and sentinels.
  std::uint32_t unmap(const BusSegments& segments);

  Clock clock_;
  Random random_;
  BenchMemory memory_;
  /// Null around the model.
  DataPathAdapter* adapter_ = nullptr;
  std::unique_ptr<DataPath> data_path_;
  Time last_command_ = 0;
  std::uint64_t packets_ = 0;
};

}  // namespace apevp::cosim::dma
