#include "rtl/cosim/dma/axi_checker.h"

namespace apevp::cosim::dma {
namespace {

constexpr std::uint64_t kBoundary = 4096;
constexpr std::uint64_t kIncrementing = 1;
constexpr std::uint64_t kSizeOfWord = 4;
// With no address to tell them, more beats than in this many of the longest bursts are a runaway.
constexpr std::size_t kMostBeatsAhead = std::size_t{16} * 256;

std::uint64_t word_of(std::uint64_t address) { return address - address % kWordBytes; }

}  // namespace

void AxiChecker::check() {
  if (port_.ar.taken()) decode_read();
  if (port_.r.taken() && port_.rlast.test()) --reads_open_;
  if (port_.b.taken()) --writes_open_;
  if (port_.aw.taken()) addresses_.push(decode(port_.aw, "AW"));
  if (port_.w.taken()) {
    beats_.push(
        {0, port_.wdata.word(), static_cast<std::uint32_t>(port_.wstrb.get()), port_.wlast.test()});
    if (beats_.size() > kMostBeatsAhead) {
      mismatch("AXI: {} write beats have come with no address", beats_.size());
    }
  }
  written_.clear();
  while (!addresses_.empty() && !beats_.empty()) join_beat();
}

AxiChecker::Burst AxiChecker::decode(const AxiPort::Address& channel, const char* name) {
  const Burst burst{channel.addr.get(), static_cast<std::uint32_t>(channel.len.get()) + 1};
  if (channel.burst.get() != kIncrementing) {
    mismatch("AXI: {}BURST is {}, but the bridge takes only INCR, which is {}", name,
             channel.burst.get(), kIncrementing);
  }
  if (channel.size.get() != kSizeOfWord) {
    mismatch("AXI: {}SIZE is {}, but the bridge takes only whole words, which is {}", name,
             channel.size.get(), kSizeOfWord);
  }
  if (word_of(burst.address) % kBoundary + burst.beats * kWordBytes > kBoundary) {
    mismatch("AXI: the burst of {} beats from {}ADDR {:#x} crosses a 4 KiB boundary", burst.beats,
             name, burst.address);
  }
  return burst;
}

void AxiChecker::decode_read() {
  const Burst burst = decode(port_.ar, "AR");
  const std::uint32_t last_lane = AxiPort::kUserLastLane.get(port_.aruser.get());
  const std::uint32_t end = (burst.beats - 1) * kWordBytes + last_lane + 1;
  const std::uint32_t first_lane = burst.address % kWordBytes;
  if (end <= first_lane) {
    mismatch("AXI: ARUSER ends the read of {:#x} in lane {}, before its start", burst.address,
             last_lane);
  }
  read_ = {{burst.address, end - first_lane}, AxiPort::kUserPeer.get(port_.aruser.get()) != 0};
  ++reads_open_;
}

void AxiChecker::join_beat() {
  Burst& burst = addresses_.front();
  WriteBeat& beat = written_.emplace_back(beats_.pop());
  beat.address = word_of(burst.address);
  if ((beat.strobes & ~(~0U << burst.address % kWordBytes)) != 0) {
    mismatch("AXI: WSTRB {:#06x} enables bytes below AWADDR {:#x}", beat.strobes, burst.address);
  }
  if (beat.last != (--burst.beats == 0)) {
    mismatch("AXI: WLAST is {:d} in the beat at {:#x}, but AWLEN leaves {} more", beat.last,
             beat.address, burst.beats);
  }
  burst.address = beat.address + kWordBytes;
  if (!beat.last) return;
  addresses_.pop();
  ++writes_open_;
}

}  // namespace apevp::cosim::dma
