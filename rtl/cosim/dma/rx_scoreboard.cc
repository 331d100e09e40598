#include "rtl/cosim/dma/rx_scoreboard.h"

#include "models/packet/packet_codec.h"

namespace apevp::cosim::dma {

std::vector<std::string> RxScoreboard::bins() {
  return {"rx_bad_crc",       "rx_poisoned",         "rx_command_first",
          "rx_dropped",       "rx_corrupt_dropped",  "write_bus_error",
          "write_data_first", "write_address_first", "write_runs_ahead"};
}

bool RxScoreboard::check() {
  const AxiPort& port = pins_.axi;
  if (port.aw.taken() != port.w.taken()) {
    rtl_.cover("write_data_first", port.aw.stalled());
    rtl_.cover("write_address_first", port.w.stalled());
  }
  // These come first, so that nothing may be written in the cycle of its own footer or command.
  for (const AxiChecker::WriteBeat& beat : axi_.written()) check_beat(beat);
  if (port.b.taken()) take_response();
  if (pins_.rx.taken()) take_word();
  if (pins_.place.taken()) commands_.push({Extent(pins_.place_target), pins_.place_drop.test()});
  const bool has_unplaced = unplaced_ - oldest_ < packets_.size();
  if (has_unplaced && !commands_.empty()) match_command();
  if (pins_.status.taken()) check_status();
  if (pins_.status.stalled() && unplaced_ == oldest_) {
    mismatch("status_valid_o is high with no packet placed or dropped");
  }

  const bool owed = has_work() && !axi_.writes_wait() && !pins_.status.stalled();
  // An address alone is no progress, or a flood of them would never be caught.
  const bool moved = pins_.rx.taken() || pins_.place.taken() || port.w.taken() || port.b.taken() ||
                     pins_.status.taken();
  if (patience_.exhausted(owed, moved)) {
    mismatch("the depacketizer has stalled: for {} cycles {}", Patience::kCycles, describe_stall());
  }
  return owed;
}

// While a packet waits for its command, the RTL may be too full to take another.
bool RxScoreboard::has_work() const {
  const bool has_unplaced = unplaced_ - oldest_ < packets_.size();
  return unplaced_ != oldest_ || axi_.write_unfinished() || pins_.axi.b.offered() ||
         (has_unplaced ? pins_.place.offered() : pins_.rx.offered());
}

std::string RxScoreboard::describe_stall() const {
  if (axi_.write_unfinished()) return "it has left a write burst unfinished";
  if (pins_.axi.b.stalled()) return "it has not taken a write response";
  if (packets_.empty()) return "it has not taken a word";
  if (unplaced_ == oldest_) return "it has not taken a command";
  const Extent& unwritten = packets_.front().unwritten;
  if (unwritten.contiguous() == 0) return fmt::format("it has given packet {} no status", oldest_);
  return fmt::format("it has not written {:#x} for packet {}", unwritten.address(), oldest_);
}

void RxScoreboard::take_word() {
  words_.push_back(pins_.rx_word.word());
  if (words_.size() < words_announced(words_.front())) return;
  const Packet whole = decode_packet(words_);
  words_.clear();
  const bool crc_holds = end_to_end_crc_holds(*whole.body);
  rtl_.cover("rx_bad_crc", !crc_holds);
  rtl_.cover("rx_poisoned", whole.poisoned && crc_holds);
  const bool is_next = unplaced_ - oldest_ == packets_.size();
  rtl_.cover("rx_command_first", is_next && (pins_.place.offered() || !commands_.empty()));
  packets_.push({whole.body, whole.poisoned || !crc_holds});
}

void RxScoreboard::match_command() {
  const Command command = commands_.pop();
  Stored& stored = packet(unplaced_++);
  rtl_.cover(stored.corrupt ? "rx_corrupt_dropped" : "rx_dropped", command.drop);
  if (command.drop || stored.corrupt) return;
  stored.unwritten = command.target;
  stored.unwritten.set_length(stored.body->length);
  stored.unwritten.cover(rtl_, false);
}

void RxScoreboard::check_beat(const AxiChecker::WriteBeat& beat) {
  beat.for_each_run([this](std::uint64_t address, const std::uint8_t* bytes, std::uint32_t length) {
    for (std::uint32_t done = 0; done < length;) {
      done += check_bytes(address + done, bytes + done, length - done);
    }
  });
  if (!beat.last) return;
  rtl_.cover("write_runs_ahead", !unanswered_.empty());
  unanswered_.push(std::exchange(owners_, {}));
}

std::uint32_t RxScoreboard::check_bytes(std::uint64_t address, const std::uint8_t* bytes,
                                        std::uint32_t length) {
  writing_ = std::max(writing_, oldest_);
  while (writing_ < unplaced_ && packet(writing_).unwritten.contiguous() == 0) ++writing_;
  if (writing_ == unplaced_) {
    mismatch("it writes {} bytes at {:#x}, but no intact packet that was placed has any left",
             length, address);
  }
  Stored& stored = packet(writing_);
  if (address != stored.unwritten.address()) {
    mismatch("it writes at {:#x}, but the next is byte {} of packet {}, at {:#x}", address,
             stored.written, writing_, stored.unwritten.address());
  }
  length = std::min(length, stored.unwritten.contiguous());
  const std::uint8_t* expected = bytes_of(*stored.body->payload) + stored.written;
  if (std::memcmp(bytes, expected, length) != 0) {
    Word found_lanes, expected_lanes;
    std::memcpy(found_lanes.bytes() + address % kWordBytes, bytes, length);
    std::memcpy(expected_lanes.bytes() + address % kWordBytes, expected, length);
    const std::size_t good = std::mismatch(bytes, bytes + length, expected).first - bytes;
    mismatch("byte {} of packet {}, written at {:#x}, is wrong. In the lanes of WDATA:{}",
             stored.written + good, writing_, address + good,
             difference(found_lanes, expected_lanes));
  }
  if (owners_.empty() || owners_.back() != writing_) {
    owners_.push_back(writing_);
    ++stored.open_bursts;
  }
  stored.written += length;
  stored.unwritten.take(length);
  return length;
}

void RxScoreboard::take_response() {
  for (const std::uint64_t number : unanswered_.pop()) {
    Stored& stored = packet(number);
    --stored.open_bursts;
    stored.failed = stored.failed || pins_.axi.bresp.get() != AxiPort::kOkay;
  }
}

void RxScoreboard::check_status() {
  if (unplaced_ == oldest_) mismatch("it gives a status with no packet placed or dropped");
  const Stored stored = packets_.pop();
  if (stored.unwritten.contiguous() != 0) {
    mismatch("packet {} has its status, but byte {} of {}, for {:#x}, was not written", oldest_,
             stored.written, stored.body->length, stored.unwritten.address());
  }
  if (stored.open_bursts != 0) {
    mismatch("packet {} has its status before the response to its last write", oldest_);
  }
  if (pins_.status_corrupt.test() != stored.corrupt) {
    mismatch("status_corrupt_o is {:d} for packet {}, which is {}", !stored.corrupt, oldest_,
             stored.corrupt ? "poisoned or fails its CRC" : "intact");
  }
  if (pins_.status_bus_error.test() != stored.failed) {
    mismatch("status_bus_error_o is {:d} for packet {}, of which {} write failed", !stored.failed,
             oldest_, stored.failed ? "a" : "no");
  }
  rtl_.cover("write_bus_error", stored.failed);
  ++oldest_;
}

}  // namespace apevp::cosim::dma
