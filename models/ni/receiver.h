#pragma once

#include "models/ni/process.h"

namespace apevp {

/// Takes packets from the endpoint to memory. Each is admitted, translated, written and retired.
/// The stages of different packets overlap, but packets pass each stage in the order of arrival,
/// so data lands before whatever was sent after it, and before its own completion.
class Receiver {
 public:
  /// Gives the process if it is open, and else null.
  using FindProcess = std::function<Process*(std::uint32_t index)>;

  Receiver(NiContext& context, const NiEngines& engines, FindProcess find_process);

  /// A `dropped` packet gets no reply and is not written, and fails the message it belongs to.
  void arrive(Endpoint::Arrival arrival, bool dropped);
  void wake() { pump_.request(context_.edge_after(0)); }

 private:
  /// A message that is arriving.
  struct Incoming {
    Process* process = nullptr;
    std::uint32_t epoch = 0;
    /// The first fault. Once it is set, no more of the message is written.
    Status status = Status::kOk;
    std::uint64_t address = 0;
    std::uint32_t key = 0;
    std::uint32_t length = 0;
    /// Of the receive buffer that a SEND has taken.
    std::optional<std::uint16_t> receive_tag;
    bool wants_completion = false;

    bool process_lives() const { return process != nullptr && process->epoch() == epoch; }
    regs::Completion entry(regs::EventKind kind) const;
  };
  struct Job {
    void translated() { receiver->translated(*this); }
    const PacketBody& body() const { return *arrival.packet.body; }

    Receiver* receiver = nullptr;
    Endpoint::Arrival arrival{};
    Time ready = 0;
    std::shared_ptr<Incoming> message;  // null for a GET or a status
    Translation target;
    Time write_begun = 0;
    bool dropped = false;
    bool is_translated = false;
    bool is_written = false;
  };

  void pump();
  /// False while the packet must wait for a receive descriptor.
  bool admit(Job& job);
  void abandon_messages(std::uint64_t flow);
  std::shared_ptr<Incoming> begin_message(const PacketBody& body, Process* process);
  static Status take_receive_buffer(Incoming& message);
  static Status match_get(Incoming& message, const PacketBody& body);
  void translate(Job& job);
  void translated(Job& job);
  /// Makes the checks that must wait for the last moment.
  static bool may_write(const Job& job);
  void write(Job& job);
  void retire(const Job& job);
  void finish_message(const Job& job);
  void stamp(const PacketBody& body, Stamp point);

  NiContext& context_;
  NiEngines engines_;
  FindProcess find_process_;
  Fifo<std::unique_ptr<Job>> jobs_;
  /// How many jobs, from the front, have been admitted, and how many have begun to write.
  std::size_t admitted_ = 0;
  std::size_t writing_ = 0;
  /// Messages of several packets, by the stream that sends them.
  std::map<std::uint64_t, std::shared_ptr<Incoming>> unfinished_;
  Wakeup pump_{Phase::kAction, Callback::to<&Receiver::pump>(this)};
};

}  // namespace apevp
