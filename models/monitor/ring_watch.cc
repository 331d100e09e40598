#include "models/monitor/ring_watch.h"

#include "models/monitor/address_ledger.h"

namespace apevp {
namespace {

namespace queue_regs = regs::queue;

struct RingSpec {
  RegisterId address;
  Field size_log2;
  RegisterId doorbell;
  std::uint32_t entry_bytes;
  FieldList fields;
};

constexpr std::array<RingSpec, 3> kRings{
    {{queue_regs::kCommandRing, queue_regs::kSizesCommands, regs::doorbell::kCommands,
      regs::Command::kBytes, regs::command::kFields},
     {queue_regs::kReceiveRing, queue_regs::kSizesReceives, regs::doorbell::kReceives,
      regs::Receive::kBytes, regs::receive::kFields},
     {queue_regs::kCompletionRing, queue_regs::kSizesCompletions, regs::doorbell::kCompletions,
      regs::Completion::kBytes, regs::completion::kFields}}};

Time now() { return Scheduler::instance().now(); }

}  // namespace

bool RingWatch::write_issued(const RegisterLocation& at, const BusTransfer& write) {
  if (at.decoded.spec == nullptr) return false;
  const std::uint32_t index = at.decoded.index;
  const std::uint64_t value = write.value();
  if (at.is(regs::doorbell::kArm)) return doorbell(at, kCompletions, write);
  for (const RingKind kind : {kCommands, kReceives, kCompletions}) {
    if (at.is(kRings[kind].doorbell)) return doorbell(at, kind, write);
    if (!at.is(kRings[kind].address)) continue;
    Ring& ring = queue_at(index).rings[kind];
    ring.address = after_write(ring.address, write);
    ring.writer = write.place;
  }
  if (at.is(queue_regs::kSizes)) {
    queue_at(index).sizes = value;
  } else if (at.is(queue_regs::kControl)) {
    Queue& queue = queue_at(index);
    if (queue_regs::kControlEnable.get(value) == 0) {
      close(queue);
    } else if (!queue.open || dropped_by_nic(queue)) {
      open(queue, write.place);
    }
  } else if (at.is(regs::core::kControl)) {
    enabled_ = regs::core::kControlEnable.get(value) != 0;
  } else if (at.is(regs::core::kReset) && regs::core::kResetGo.get(value) != 0) {
    enabled_ = false;
    for (auto& [number, queue] : queues_) close(queue);
  }
  return false;
}

void RingWatch::write_served(const RegisterLocation& at, const BusTransfer& write) {
  if (!at.is(queue_regs::kControl)) return;
  queue_at(at.decoded.index).confirmed = queue_regs::kControlEnable.get(write.value()) != 0;
}

void RingWatch::finish() {
  for (auto& [index, queue] : queues_) verify_all(queue);
}

std::optional<RingWatch::RingName> RingWatch::ring_at(std::uint64_t address) const {
  for (const auto& [index, queue] : queues_) {
    for (const RingKind kind : {kCommands, kReceives, kCompletions}) {
      const Ring& ring = queue.rings[kind];
      if (!ring.memory.holds(address)) continue;
      return RingName{nic_register_name(kRings[kind].address, index),
                      ring.writer.value_or(queue.opener)};
    }
  }
  return std::nullopt;
}

RingWatch::Queue& RingWatch::queue_at(std::uint32_t index) {
  Queue& queue = queues_[index];
  queue.index = index;
  return queue;
}

void RingWatch::open(Queue& queue, const CodePlace& place) {
  queue.open = true;
  queue.confirmed = queue.overrun = false;
  queue.opener = place;
  for (const RingKind kind : {kCommands, kReceives, kCompletions}) {
    Ring& ring = queue.rings[kind];
    ring.entries = 1U << kRings[kind].size_log2.get(queue.sizes);
    ring.memory = {ring.address, std::uint64_t{ring.entries} * kRings[kind].entry_bytes};
    ring.rung = ring.completed = 0;
    ring.owned.clear();
    lowest_ = std::min(lowest_, ring.address);
    end_ = std::max(end_, ring.address + ring.memory.size);
  }
}

void RingWatch::close(Queue& queue) {
  verify_all(queue);
  queue.open = false;
  for (Ring& ring : queue.rings) ring.owned.clear();
}

// A fault or a reset of the NIC's own frees the rings, and software learns of it only later.
bool RingWatch::dropped_by_nic(const Queue& queue) const {
  return queue.confirmed &&
         (queue_regs::kControlEnable.get(nic_.peek(queue_regs::kControl, queue.index)) == 0 ||
          queue_regs::kStatusFaulted.get(nic_.peek(queue_regs::kStatus, queue.index)) != 0);
}

bool RingWatch::doorbell(const RegisterLocation& at, RingKind kind, const BusTransfer& write) {
  Queue& queue = queue_at(at.decoded.index);
  if (!enabled_ || !queue.open) {
    const std::string control = enabled_ ? nic_register_name(queue_regs::kControl, queue.index)
                                         : nic_register_name(regs::core::kControl);
    sink_({MisuseKind::kDoorbellBeforeEnable, now(), at.name(),
           fmt::format("{} is rung while {}.enable is clear, and is ignored", at.name(), control),
           write.place});
    return true;
  }
  if (queue.overrun) return false;
  Ring& ring = queue.rings[kind];
  const auto count = static_cast<std::uint32_t>(write.value());
  if (const std::string cause = overrun_by(ring, kind, count); !cause.empty()) {
    queue.overrun = true;
    if (dropped_by_nic(queue)) return false;
    sink_({MisuseKind::kRingOverrun, now(), at.name(),
           fmt::format("{} goes from {} to {}, {}", at.name(), ring.rung, count, cause),
           write.place});
    return true;
  }
  for (; kind != kCompletions && ring.rung != count; ++ring.rung) {
    ring.owned.push(read_entry(ring, kind, ring.rung));
    ring.owned.back().doorbell = write.place;
  }
  ring.rung = count;
  return false;
}

std::string RingWatch::overrun_by(const Ring& ring, RingKind kind, std::uint32_t count) {
  const std::uint32_t step = count - ring.rung;
  if (static_cast<std::int32_t>(step) < 0) return "which is backwards";
  if (kind == kCompletions) {
    if (step <= ring.completed - ring.rung) return {};
    return fmt::format("but the NIC has written only {} completions", ring.completed);
  }
  if (step + ring.owned.size() <= ring.entries) return {};
  return fmt::format("which overruns a ring of {} entries: only the first {} have completed",
                     ring.entries, ring.first_owned());
}

RingWatch::Snapshot RingWatch::read_entry(const Ring& ring, RingKind kind, std::uint32_t count) {
  const std::uint32_t bytes = kRings[kind].entry_bytes;
  Snapshot snapshot{};
  snapshot.readable = bus_.peek(ring.memory.offset + std::uint64_t{count % ring.entries} * bytes,
                                snapshot.entry.bytes(), bytes);
  return snapshot;
}

void RingWatch::find_ring_of(const BusTransfer& transfer) {
  for (auto& [index, queue] : queues_) {
    if (!queue.open || !queue.confirmed || queue.overrun) continue;
    for (const RingKind kind : {kCommands, kReceives, kCompletions}) {
      const Ring& ring = queue.rings[kind];
      if (transfer.write != (kind == kCompletions) || !ring.memory.holds(transfer.address))
        continue;
      // The bus may cut an entry in pieces. It counts with the piece that has its last byte.
      const std::uint64_t offset = transfer.address - ring.memory.offset;
      const std::uint32_t bytes = kRings[kind].entry_bytes;
      for (auto slot = static_cast<std::uint32_t>(offset / bytes);
           slot < (offset + transfer.length) / bytes; ++slot) {
        if (kind == kCompletions) {
          completion_landed(queue, slot);
        } else {
          verify(queue, kind, (slot - ring.first_owned()) % ring.entries);
        }
      }
    }
  }
}

void RingWatch::completion_landed(Queue& queue, std::uint32_t slot) {
  namespace completion = regs::completion;
  ++queue.rings[kCompletions].completed;
  const regs::Command entry = read_entry(queue.rings[kCompletions], kCompletions, slot).entry;
  const auto event = entry.get<regs::EventKind>(completion::kKind);
  if (event == regs::EventKind::kDone) {
    return release(queue, kCommands, ++queue.rings[kCommands].completed);
  }
  if (event != regs::EventKind::kReceived) return;
  // Receives are taken in order, and may complete out of it. So n completions free the first n
  // entries, and each frees its own and all before that.
  Ring& ring = queue.rings[kReceives];
  const auto own = std::find_if(ring.owned.begin(), ring.owned.end(), [&](const Snapshot& posted) {
    return posted.entry.get(regs::receive::kTag) == entry.get(completion::kTag) &&
           posted.entry.get(regs::receive::kAddress) == entry.get(completion::kAddress);
  });
  if (own != ring.owned.end()) {
    release(queue, kReceives,
            ring.first_owned() + static_cast<std::uint32_t>(own - ring.owned.begin()) + 1);
  }
  release(queue, kReceives, ++ring.completed);
}

void RingWatch::release(Queue& queue, RingKind kind, std::uint32_t end) {
  Ring& ring = queue.rings[kind];
  while (!ring.owned.empty() && static_cast<std::int32_t>(end - ring.first_owned()) > 0) {
    verify(queue, kind, 0);
    ring.owned.pop();
  }
}

void RingWatch::verify_all(Queue& queue) {
  if (queue.overrun) return;
  for (const RingKind kind : {kCommands, kReceives}) {
    for (std::uint32_t position = 0; position < queue.rings[kind].owned.size(); ++position) {
      verify(queue, kind, position);
    }
  }
}

void RingWatch::verify(Queue& queue, RingKind kind, std::uint32_t position) {
  Ring& ring = queue.rings[kind];
  if (position >= ring.owned.size()) return;
  Snapshot& announced = ring.owned[position];
  const std::uint32_t count = ring.first_owned() + position;
  const Snapshot found = read_entry(ring, kind, count);
  if (found.entry == announced.entry || !found.readable || !announced.readable ||
      dropped_by_nic(queue)) {
    return;
  }
  const regs::Command before = std::exchange(announced.entry, found.entry);
  std::vector<const FieldSpec*> changed;
  for (const FieldSpec& field : kRings[kind].fields) {
    if (before.get(field.bits) != found.entry.get(field.bits)) changed.push_back(&field);
  }
  // Software may keep notes of its own in the bits that the NIC ignores.
  if (changed.empty()) return;
  const FieldSpec& first = *changed.front();
  const std::string subject =
      fmt::format("{}[{}].{}", nic_register_name(kRings[kind].address, queue.index),
                  count % ring.entries, first.name);
  std::string others;
  for (const FieldSpec* field : changed) {
    if (field != &first)
      others += fmt::format("{}{}", others.empty() ? "; so did " : ", ", field->name);
  }
  sink_({MisuseKind::kDescriptorChanged, now(), subject,
         fmt::format("{} changed from {:#x} to {:#x} after this function rang its doorbell, and "
                     "before it completed{}",
                     subject, before.get(first.bits), found.entry.get(first.bits), others),
         announced.doorbell});
}

}  // namespace apevp
