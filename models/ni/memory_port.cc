#include "models/ni/memory_port.h"

#include <cstring>

namespace apevp {
namespace {

constexpr std::uint64_t kPeerSlots = regs::kNicPeerReply.size / regs::kPeerSlotBytes;

// A callback that must be called `parts` times before it calls `done`.
DmaDone join(std::size_t parts, DmaDone done) {
  if (parts == 1) return done;
  struct State {
    std::size_t left;
    bool ok;
    DmaDone done;
  };
  return [state = std::make_shared<State>(State{parts, true, std::move(done)})](bool ok) {
    state->ok = state->ok && ok;
    if (--state->left == 0) state->done(state->ok);
  };
}

}  // namespace

void MemoryPort::read(const Translation& source, std::uint8_t* data, DmaDone done) {
  const DmaDone part = join(source.segments.size(), std::move(done));
  for (const BusSegment& segment : source.segments) {
    read(segment, source.by_peer_reads(), data, part);
    data += segment.length;
  }
}

void MemoryPort::write(const Translation& target, const std::uint8_t* data, DmaDone done) {
  const DmaDone part = join(target.segments.size(), std::move(done));
  for (const BusSegment& segment : target.segments) {
    write(segment, data, part);
    data += segment.length;
  }
}

void MemoryPort::read(BusSegment source, bool peer, std::uint8_t* data, DmaDone done) {
  if (context_.trace) done = context_.trace.watch_transfer(false, source, std::move(done));
  if (!peer)
    return context_.dma.read(source.bus_address, data, source.length, false, std::move(done));
  waiting_.push({source, data, source.length, std::move(done)});
  send_peer_requests();
}

void MemoryPort::write(BusSegment target, const std::uint8_t* data, DmaDone done) {
  if (context_.trace) done = context_.trace.watch_transfer(true, target, std::move(done));
  context_.dma.write(target.bus_address, data, target.length, std::move(done));
}

bool MemoryPort::take_peer_reply(std::uint64_t offset, const std::uint8_t* data,
                                 std::uint32_t length) {
  const auto found = open_.find(offset / regs::kPeerSlotBytes);
  offset %= regs::kPeerSlotBytes;
  if (found == open_.end() || length > found->second.missing ||
      offset + length > found->second.source.length) {
    context_.log.warn("a write to the peer_reply window answers no read");
    return false;
  }
  PeerRead& read = found->second;
  std::memcpy(read.data + offset, data, length);
  read.missing -= length;
  if (read.missing == 0) finish_peer_read(found->first, true);
  return true;
}

void MemoryPort::reset() {
  while (!waiting_.empty()) waiting_.pop().done(false);
  while (!open_.empty()) finish_peer_read(open_.begin()->first, false);
}

void MemoryPort::send_peer_requests() {
  while (!waiting_.empty() && open_.count(next_slot_) == 0 &&
         open_bytes_ + waiting_.front().missing <= context_.params.p2p_window) {
    const std::uint64_t slot = next_slot_;
    next_slot_ = (next_slot_ + 1) % kPeerSlots;
    const BusSegment source = waiting_.front().source;
    open_.emplace(slot, waiting_.pop());
    open_bytes_ += source.length;
    if (!timeout_.running()) restart_timeout();

    auto request = std::make_shared<regs::PeerRequest>();
    request->set(regs::peer_request::kSource, source.bus_address)
        .set(regs::peer_request::kReply, reply_window_ + slot * regs::kPeerSlotBytes)
        .set(regs::peer_request::kLength, source.length);
    context_.dma.write(mailbox_, request->bytes(), regs::PeerRequest::kBytes,
                       [this, request, slot](bool ok) {
                         if (!ok) finish_peer_read(slot, false);
                       });
  }
  BusyTime& full = context_.meters.p2p_window_full;
  waiting_.empty() ? full.stop(context_.now()) : full.start(context_.now());
}

void MemoryPort::finish_peer_read(std::uint64_t slot, bool ok) {
  const auto read = open_.extract(slot);
  if (read.empty()) return;
  open_bytes_ -= read.mapped().source.length;
  restart_timeout();
  read.mapped().done(ok);
  send_peer_requests();
}

void MemoryPort::restart_timeout() {
  if (open_.empty()) return timeout_.stop();
  timeout_.start(context_.now() + context_.params.message_timeout);
}

void MemoryPort::time_out() {
  context_.log.warn(
      "the GPU has not answered {} peer-to-peer reads sent to core.peer_mailbox {:#x}",
      open_.size(), mailbox_);
  reset();
}

}  // namespace apevp
