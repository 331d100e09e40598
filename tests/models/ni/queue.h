#pragma once

#include "tests/models/ni/buffer.h"

namespace apevp::test {

/// Software's side of one process: its rings, doorbells and interrupt vector.
class Queue {
 public:
  using Commands = std::vector<regs::Command>;

  /// The rings start `offset` bytes into their first page.
  explicit Queue(Board& board, std::uint32_t process = 0, unsigned entries_log2 = 6,
                 std::uint32_t offset = 0);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  void open();
  void close() { write(regs::queue::kControl, 0); }
  void write(RegisterId id, std::uint64_t value) { board_.write(id, value, process_); }
  bool status(Field bit) { return bit.get(board_.read(regs::queue::kStatus, process_)) != 0; }

  void submit(const Commands& commands);
  void post_receive(const Buffer& buffer, std::uint16_t tag = 0);
  void arm() { write(regs::doorbell::kArm, taken_); }
  void coalesce(std::uint32_t count, Time time);

  /// Takes the completions that are in the ring now.
  std::vector<regs::Completion> take();
  /// Runs to rest and takes completions until no more come.
  std::vector<regs::Completion> drain();
  /// The same, with a word for each: a command's status, after "remote:" if it is the other end's
  /// refusal; or the kind of an arrival, before ":status" if it failed.
  std::string outcomes();
  std::string run(const Commands& commands);

  std::vector<Time> completion_times() const;
  std::vector<Time> interrupt_times() const { return board_.interrupts_on(process_); }
  /// Takes a ring, named by its address register, off the bus.
  void unmap(RegisterId ring);

 private:
  template <class Entry>
  Entry& slot(Bytes& ring, std::uint32_t index);

  Board& board_;
  std::uint32_t process_;
  std::uint32_t entries_;
  std::uint32_t offset_;
  Bytes commands_, receives_, completions_;
  std::uint32_t submitted_ = 0;
  std::uint32_t posted_ = 0;
  std::uint32_t taken_ = 0;
};

/// What `outcomes` gives for `count` times the same.
std::string repeated(const std::string& outcome, std::size_t count);

}  // namespace apevp::test
