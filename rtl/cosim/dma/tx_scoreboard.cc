#include "rtl/cosim/dma/tx_scoreboard.h"

#include "models/packet/packet_codec.h"

namespace apevp::cosim::dma {

std::vector<std::string> TxScoreboard::bins() {
  return {"read_peer", "read_bus_error", "read_runs_ahead", "tx_back_to_back"};
}

bool TxScoreboard::check() {
  const AxiPort& port = pins_.axi;
  if (pins_.job.taken()) take_job();
  if (port.ar.taken()) check_read();
  if (port.r.taken()) take_beat();
  streak_ = pins_.tx.taken() ? streak_ + 1 : 0;
  if (pins_.tx.taken()) check_word();
  if (pins_.tx.stalled() && jobs_.empty()) mismatch("tx_valid_o is high with no job under way");

  const bool owed =
      (pins_.job.offered() || !jobs_.empty()) && !axi_.reads_wait() && !pins_.tx.stalled();
  const bool moved = pins_.job.taken() || port.ar.taken() || port.r.taken() || pins_.tx.taken();
  if (patience_.exhausted(owed, moved)) {
    mismatch("the packetizer has stalled: for {} cycles {}", Patience::kCycles, describe_stall());
  }
  return owed;
}

std::string TxScoreboard::describe_stall() const {
  if (jobs_.empty()) return "it has not taken a job";
  if (pins_.axi.r.stalled()) return "it has not taken read data";
  const Job& job = jobs_.front();
  if (job.unread.contiguous() != 0) {
    return fmt::format("it has not read {:#x} for job {}", job.unread.address(), oldest_);
  }
  return fmt::format("it has not sent {} of job {}", name_of_word(job.header, word_index_),
                     oldest_);
}

void TxScoreboard::take_job() {
  Job job{pins_.job_header.word(),
          pins_.job_extension.word(),
          Extent(pins_.job_source),
          pins_.job_peer.test(),
          {}};
  job.unread.set_length(job.length());
  job.unread.cover(rtl_, true);
  job.payload.resize(payload_words(job.length()));
  rtl_.cover("read_peer", job.peer);
  jobs_.push(std::move(job));
}

void TxScoreboard::check_read() {
  const auto [bytes, peer] = axi_.read();
  if (reading_ - oldest_ == jobs_.size()) {
    mismatch("it reads {} bytes at {:#x}, which no job asks for", bytes.length, bytes.bus_address);
  }
  Job& job = jobs_[reading_ - oldest_];
  if (bytes.bus_address != job.unread.address() || bytes.length > job.unread.contiguous()) {
    mismatch("it reads {} bytes at {:#x}, but job {} goes on with {} bytes at {:#x}", bytes.length,
             bytes.bus_address, reading_, job.unread.contiguous(), job.unread.address());
  }
  if (peer != job.peer) {
    mismatch("the peer bit of ARUSER is {:d}, but job {} has {:d}", peer, reading_, job.peer);
  }
  rtl_.cover("read_runs_ahead", !reads_.empty() && reads_.front().job != reading_);
  reads_.push({reading_, bytes});
  job.unread.take(bytes.length);
  if (job.unread.contiguous() == 0) ++reading_;
}

void TxScoreboard::take_beat() {
  BusSegment& missing = reads_.front().missing;
  Job& job = jobs_[reads_.front().job - oldest_];
  const std::uint32_t lane = missing.bus_address % kWordBytes;
  const std::uint32_t length = std::min(missing.length, kWordBytes - lane);
  std::memcpy(bytes_of(job.payload) + job.received, pins_.axi.rdata.data() + lane, length);
  job.received += length;
  job.failed = job.failed || pins_.axi.rresp.get() != AxiPort::kOkay;
  missing = {missing.bus_address + length, missing.length - length};
  if (missing.length == 0) reads_.pop();
}

Word TxScoreboard::expected_word(const Job& job, const Word& found) const {
  if (word_index_ < 2) return word_index_ == 0 ? job.header : job.extension;
  const std::uint32_t index = word_index_ - 2;
  if (job.received < std::min(job.length(), (index + 1) * kWordBytes)) {
    mismatch("{} of job {} has left before its bytes were read",
             name_of_word(job.header, word_index_), oldest_);
  }
  // After a failed read the packet is thrown away, whatever it holds.
  if (index < job.payload.size()) return job.failed ? found : job.payload[index];
  const std::uint32_t crc = crc32_of(Word{}.bytes(), regs::footer::kEndToEndCrc.lsb / 8, crc_);
  return Word{}.set(regs::footer::kPoison, job.failed).set(regs::footer::kEndToEndCrc, crc);
}

void TxScoreboard::check_word() {
  const Word found = pins_.tx_word.word();
  if (jobs_.empty()) mismatch("it sends {} with no job under way", to_hex(found));
  const Job& job = jobs_.front();
  if (const Word expected = expected_word(job, found); found != expected) {
    mismatch("{} of job {}, a packet of {} bytes, is wrong:{}",
             name_of_word(job.header, word_index_), oldest_, job.length(),
             difference(found, expected));
  }
  crc_ = crc32_of(found.bytes(), kWordBytes, crc_);
  if (++word_index_ < packet_words(job.length())) return;
  rtl_.cover("read_bus_error", job.failed);
  rtl_.cover("tx_back_to_back", streak_ > word_index_);
  word_index_ = crc_ = 0;
  jobs_.pop();
  ++oldest_;
}

}  // namespace apevp::cosim::dma
