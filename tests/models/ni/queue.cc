#include "tests/models/ni/queue.h"

namespace apevp::test {
namespace {

namespace completion = regs::completion;
namespace queue = regs::queue;

std::string word_for(const regs::Completion& entry) {
  const auto kind = entry.get<regs::EventKind>(completion::kKind);
  const auto status = entry.get<Status>(completion::kStatus);
  const bool done = kind == regs::EventKind::kDone;
  if (status == Status::kOk) return done ? "ok" : name_of(kind);
  if (!done) return fmt::format("{}:{}", name_of(kind), name_of(status));
  return fmt::format("{}{}", entry.test(completion::kRemote) ? "remote:" : "", name_of(status));
}

void append(std::string& text, const std::string& word) {
  if (!text.empty()) text += ' ';
  text += word;
}

}  // namespace

Queue::Queue(Board& board, std::uint32_t process, unsigned entries_log2, std::uint32_t offset)
    : board_(board), process_(process), entries_(1U << entries_log2), offset_(offset) {
  const auto place = [this](RegisterId id, Bytes& ring, std::uint32_t entry_bytes) {
    ring.resize(offset_ + entries_ * entry_bytes);
    write(id, board_.memory.map_contiguous(ring.data(), ring.size()).value_or(0) + offset_);
  };
  place(queue::kCommandRing, commands_, regs::Command::kBytes);
  place(queue::kReceiveRing, receives_, regs::Receive::kBytes);
  place(queue::kCompletionRing, completions_, regs::Completion::kBytes);
  write(queue::kSizes, queue::kSizesCommands.with(entries_log2) |
                           queue::kSizesReceives.with(entries_log2) |
                           queue::kSizesCompletions.with(entries_log2));
  board.route_vector(process);
  open();
}

template <class Entry>
Entry& Queue::slot(Bytes& ring, std::uint32_t index) {
  return *reinterpret_cast<Entry*>(&ring[offset_ + index % entries_ * Entry::kBytes]);
}

void Queue::open() {
  std::fill(completions_.begin(), completions_.end(), 0);
  submitted_ = posted_ = taken_ = 0;
  write(queue::kControl, queue::kControlEnable.with(1));
  EXPECT_FALSE(status(queue::kStatusFaulted));
}

void Queue::submit(const Commands& commands) {
  for (const regs::Command& entry : commands) slot<regs::Command>(commands_, submitted_++) = entry;
  write(regs::doorbell::kCommands, submitted_);
}

void Queue::post_receive(const Buffer& buffer, std::uint16_t tag) {
  slot<regs::Receive>(receives_, posted_++)
      .set(regs::receive::kAddress, buffer.address)
      .set(regs::receive::kKey, buffer.key)
      .set(regs::receive::kLength, buffer.length)
      .set(regs::receive::kTag, tag);
  write(regs::doorbell::kReceives, posted_);
}

void Queue::coalesce(std::uint32_t count, Time time) {
  write(queue::kCoalesce,
        queue::kCoalesceCount.with(count) | queue::kCoalesceTime.with(time / kNanosecond));
}

std::vector<regs::Completion> Queue::take() {
  std::vector<regs::Completion> entries;
  for (;; ++taken_) {
    const auto& entry = slot<regs::Completion>(completions_, taken_);
    if (entry.test(completion::kPhase) != (taken_ / entries_ % 2 == 0)) break;
    entries.push_back(entry);
  }
  if (!entries.empty()) write(regs::doorbell::kCompletions, taken_);
  return entries;
}

std::vector<regs::Completion> Queue::drain() {
  std::vector<regs::Completion> entries;
  for (;;) {
    run_to_rest();
    const std::vector<regs::Completion> more = take();
    if (more.empty()) return entries;
    entries.insert(entries.end(), more.begin(), more.end());
  }
}

std::string Queue::outcomes() {
  std::string text;
  for (const regs::Completion& entry : drain()) append(text, word_for(entry));
  return text;
}

std::string Queue::run(const Commands& commands) {
  submit(commands);
  return outcomes();
}

std::vector<Time> Queue::completion_times() const {
  return board_.writes_to(completions_.data(), completions_.size());
}

void Queue::unmap(RegisterId ring) {
  board_.memory.unmap(board_.read(ring, process_), HostMemory::kPageBytes);
}

std::string repeated(const std::string& outcome, std::size_t count) {
  std::string text;
  while (count-- > 0) append(text, outcome);
  return text;
}

}  // namespace apevp::test
