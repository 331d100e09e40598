#pragma once

#include <functional>
#include <set>
#include <tuple>

#include "platforms/rsp/packet.h"
#include "platforms/rsp/target.h"

namespace apevp::rsp {

/// A breakpoint or a watchpoint.
struct Point {
  /// In the order of the protocol's numbers.
  enum class Kind : std::uint8_t { kSoftware, kHardware, kWrite, kRead, kAccess };

  Kind kind;
  std::uint32_t address;
  std::uint32_t length;

  bool is_watch() const { return kind >= Kind::kWrite; }
  bool sees(bool reads, bool writes) const {
    return is_watch() && ((reads && kind != Kind::kWrite) || (writes && kind != Kind::kRead));
  }
  auto key() const { return std::tie(kind, address, length); }
  bool operator<(const Point& other) const { return key() < other.key(); }
  bool operator==(const Point& other) const { return key() == other.key(); }
};
using Points = std::set<Point>;

/// By GDB's numbers, which are not the host's.
enum class Signal : std::uint8_t {
  kNone = 0,
  kInterrupt = 2,
  kIllegal = 4,
  kTrap = 5,
  kAbort = 6,
  kEmulation = 7,
  kBus = 10,
  kSegmentation = 11,
  kSystem = 12,
  /// GDB neither shows this one nor stops for it.
  kUrgent = 16,
  kUser = 30,
};

struct Stop {
  ThreadId thread = 1;
  Signal signal = Signal::kTrap;
  /// The one that it has met.
  std::optional<Point> point{};
};

/// A thread of 0 is none.
struct Resume {
  ThreadId stepped = 0;
  /// GDB believes that all others stay stopped.
  ThreadId alone = 0;
};

/// One debugger's conversation in all-stop mode, from its first byte to its last.
class Session {
 public:
  enum class State : std::uint8_t { kStopped, kRunning, kDetached, kKilled };
  using Sender = std::function<void(std::string_view bytes)>;

  /// The target must stand still whenever the state is kStopped, as it is at first.
  Session(Target& target, Sender send) : target_(target), send_(std::move(send)) {}

  void receive(std::string_view bytes);

  State state() const { return state_; }
  /// Whether a well-formed packet has come.
  bool has_begun() const { return has_begun_; }
  const Resume& resume() const { return resume_; }
  const Points& points() const { return points_; }
  /// Until a stop with Signal::kInterrupt.
  bool wants_interrupt() const { return wants_interrupt_; }

  /// Whether the last stop reached the user. GDB lists the threads at those, and not at its own.
  bool stop_was_shown() const { return stop_was_shown_; }

  /// These three are for the state kRunning.
  void print(std::string_view text);
  void report(const Stop& stop);
  void report_exit(int code);

 private:
  /// Empty for a command that is answered later, or never.
  using Reply = std::optional<std::string>;

  void answer(std::string_view packet);
  Reply execute(char command, std::string_view text);
  Reply execute_named(std::string_view packet);
  void send_packet(std::string_view payload);
  std::string stop_reply();

  /// 0 for "any" and "all". Empty if there is no such thread.
  std::optional<ThreadId> parse_thread(std::string_view text) const;
  std::string choose_thread(std::string_view text);
  std::string probe_thread(std::string_view text);
  std::string register_digits(std::uint32_t number);
  std::string read_registers();
  std::string write_registers(std::string_view text);
  std::string write_register(std::string_view text);
  std::string read_memory(std::string_view text);
  std::string write_memory(std::string_view text, bool binary);
  std::string change_point(std::string_view text, bool insert);
  Reply resume_by_letter(char command, std::string_view text);
  Reply resume_by_actions(std::string_view text);
  std::string transfer(std::string_view text);
  std::string monitor(std::string_view text);

  Target& target_;
  Sender send_;
  PacketReader reader_;
  std::string last_sent_;
  bool acknowledges_ = true;
  bool has_begun_ = false;
  bool wants_interrupt_ = false;
  bool stop_was_shown_ = false;
  State state_ = State::kStopped;
  Stop stop_;
  Resume resume_;
  Points points_;
  /// Whose registers and memory are meant.
  ThreadId accessed_ = 1;
  /// What `s` steps; 0 for the one above.
  ThreadId continued_ = 0;
  /// The user's choice. GDB shows it only by asking whether a thread is alive.
  ThreadId selected_ = 1;
  /// It is read in pieces, and is long.
  std::string thread_list_;
};

}  // namespace apevp::rsp
