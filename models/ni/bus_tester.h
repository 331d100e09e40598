#pragma once

#include "models/ni/memory_port.h"

namespace apevp {

/// Runs one `read_test` or `write_test` command: the DMA engines alone, with no packets.
class BusTester : public std::enable_shared_from_this<BusTester> {
 public:
  struct Outcome {
    Status status = Status::kOk;
    Time elapsed = 0;
    std::uint32_t checksum = 0;
  };
  using Done = std::function<void(const Outcome& outcome)>;

  BusTester(NiContext& context, Translator& translator, MemoryPort& memory, std::uint32_t process,
            const regs::Command& command, Done done);

  static bool well_formed(const regs::Command& command);
  void start();
  /// It issues nothing more, and never calls `done`.
  void cancel() { done_ = nullptr; }

 private:
  void translate_next();
  void page_translated();
  void issue();
  void issue_piece(std::uint64_t offset, std::uint32_t length);
  void finish();

  NiContext& context_;
  Translator& translator_;
  MemoryPort& memory_;
  Done done_;
  bool write_;
  std::uint32_t length_;
  std::uint32_t transfers_left_;
  std::uint64_t window_;
  Translation question_;
  /// The window, translated before the clock starts, in pieces that each lie in one host page.
  std::vector<Translation> pages_;
  std::shared_ptr<BusTester> self_;  // while the translator or the bus has work of ours

  std::uint64_t transfer_start_ = 0;
  std::uint32_t transfer_done_ = 0;
  std::uint32_t pieces_open_ = 0;
  Time started_ = 0;
  Outcome outcome_;
};

}  // namespace apevp
