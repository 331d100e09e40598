#include "platforms/rsp/session.h"

#include <fmt/core.h>

#include "platforms/rsp/documents.h"

namespace apevp::rsp {
namespace {

constexpr const char* kOk = "OK";
constexpr const char* kUnknown = "";
constexpr const char* kMalformed = "E01";
constexpr const char* kRefused = "E02";

constexpr std::size_t kWordDigits = 8;
/// So many bytes fit in a packet even if each takes two.
constexpr std::uint32_t kLongestPiece = kLongestPacket / 2 - 1;
constexpr std::size_t kMostPoints = 1 << 16;

/// Takes the text up to the separator, or all of it, and drops the separator.
std::string_view cut(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

struct Range {
  std::uint32_t start;
  std::uint32_t length;
};

std::optional<Range> parse_range(std::string_view text) {
  const std::optional<std::uint32_t> start = parse_number(cut(text, ','));
  const std::optional<std::uint32_t> length = parse_number(text);
  if (!start || !length || (*length != 0 && *length - 1 > UINT32_MAX - *start)) return std::nullopt;
  return Range{*start, *length};
}

// A register goes in the order of its bytes in memory.
std::optional<std::uint32_t> parse_word(std::string_view digits) {
  const std::optional<std::uint32_t> swapped = parse_number(digits);
  if (!swapped || digits.size() != kWordDigits) return std::nullopt;
  return __builtin_bswap32(*swapped);
}

}  // namespace

void Session::receive(std::string_view bytes) {
  using Event = PacketReader::Event;
  for (const char byte : bytes) {
    if (state_ == State::kDetached || state_ == State::kKilled) return;
    const Event event = reader_.take(byte);
    if (event == Event::kInterrupt) wants_interrupt_ = true;
    if (event == Event::kNak && acknowledges_) send_(last_sent_);
    if (event == Event::kDamaged) send_(acknowledges_ ? "-" : frame(kMalformed));
    if (event == Event::kPacket) answer(reader_.payload());
  }
}

void Session::answer(std::string_view packet) {
  has_begun_ = true;
  if (acknowledges_) send_("+");
  if (state_ == State::kRunning) return send_packet(kRefused);
  if (packet.empty()) return send_packet(kUnknown);
  const bool named = packet[0] == 'q' || packet[0] == 'Q' || packet[0] == 'v';
  const Reply reply = named ? execute_named(packet) : execute(packet[0], packet.substr(1));
  if (reply) send_packet(*reply);
}

Session::Reply Session::execute(char command, std::string_view text) {
  switch (command) {
    case '?':
      return stop_reply();
    case 'H':
      return choose_thread(text);
    case 'T':
      return probe_thread(text);
    case 'g':
      return read_registers();
    case 'G':
      return write_registers(text);
    case 'p': {
      const std::optional<std::uint32_t> number = parse_number(text);
      return number ? register_digits(*number) : kMalformed;
    }
    case 'P':
      return write_register(text);
    case 'm':
      return read_memory(text);
    case 'M':
    case 'X':
      return write_memory(text, command == 'X');
    case 'Z':
    case 'z':
      return change_point(text, command == 'Z');
    case 'c':
    case 'C':
    case 's':
    case 'S':
      return resume_by_letter(command, text);
    case 'D':
      state_ = State::kDetached;
      return kOk;
    case 'k':
      state_ = State::kKilled;
      return std::nullopt;
    default:
      return kUnknown;
  }
}

Session::Reply Session::execute_named(std::string_view packet) {
  if (skip(packet, "vCont;")) return resume_by_actions(packet);
  if (skip(packet, "qXfer:")) return transfer(packet);
  if (skip(packet, "qRcmd,")) return monitor(packet);
  if (packet == "vCont?") return "vCont;c;C;s;S";
  if (packet == "qC") return fmt::format("QC{:x}", accessed_);
  if (packet == "QStartNoAckMode") {
    acknowledges_ = false;
    return kOk;
  }
  const std::string_view name = cut(packet, ':');
  // So that leaving GDB lets the run go on.
  if (name == "qAttached") return "1";
  if (name != "qSupported") return kUnknown;
  return fmt::format(
      "PacketSize={:x};QStartNoAckMode+;vContSupported+;qXfer:features:read+;qXfer:threads:read+;"
      "qXfer:exec-file:read+;swbreak+;hwbreak+",
      kLongestPacket);
}

void Session::send_packet(std::string_view payload) {
  last_sent_ = frame(payload);
  send_(last_sent_);
}

void Session::print(std::string_view text) {
  for (std::size_t done = 0; done < text.size(); done += kLongestPiece) {
    send_packet('O' + to_hex(text.substr(done, kLongestPiece)));
  }
}

void Session::report(const Stop& stop) {
  state_ = State::kStopped;
  stop_ = stop;
  stop_was_shown_ = false;
  accessed_ = selected_ = stop.thread;
  if (stop.signal == Signal::kInterrupt) wants_interrupt_ = false;
  send_packet(stop_reply());
}

void Session::report_exit(int code) {
  state_ = State::kDetached;
  send_packet(fmt::format("W{:02x}", code & 0xFF));
}

std::string Session::stop_reply() {
  std::string reply =
      fmt::format("T{:02x}thread:{:x};", static_cast<int>(stop_.signal), stop_.thread);
  if (!stop_.point) return reply;
  const Point::Kind kind = stop_.point->kind;
  // Without these, GDB takes a hit of a breakpoint that it set for its own ends for a signal.
  if (kind == Point::Kind::kSoftware) return reply + "swbreak:;";
  if (kind == Point::Kind::kHardware) return reply + "hwbreak:;";
  const char* prefix = kind == Point::Kind::kWrite ? "" : kind == Point::Kind::kRead ? "r" : "a";
  return reply + fmt::format("{}watch:{:x};", prefix, stop_.point->address);
}

std::optional<ThreadId> Session::parse_thread(std::string_view text) const {
  const std::optional<ThreadId> thread = text == "-1" ? 0 : parse_number(text);
  return thread <= target_.thread_count() ? thread : std::nullopt;
}

std::string Session::choose_thread(std::string_view text) {
  const bool for_access = skip(text, "g");
  if (!for_access && !skip(text, "c")) return kMalformed;
  const std::optional<ThreadId> thread = parse_thread(text);
  if (!thread) return kRefused;
  if (!for_access) continued_ = *thread;
  if (for_access && *thread != 0) accessed_ = *thread;
  return kOk;
}

std::string Session::probe_thread(std::string_view text) {
  const ThreadId thread = parse_thread(text).value_or(0);
  if (thread == 0) return kRefused;
  selected_ = thread;
  return kOk;
}

std::string Session::register_digits(std::uint32_t number) {
  const std::optional<std::uint32_t> value = target_.read_register(accessed_, number);
  return value ? fmt::format("{:08x}", __builtin_bswap32(*value)) : std::string(kWordDigits, 'x');
}

std::string Session::read_registers() {
  std::string digits;
  for (std::uint32_t number = 0; number <= kPc; ++number) digits += register_digits(number);
  return digits;
}

std::string Session::write_registers(std::string_view text) {
  if (text.size() != (kPc + 1) * kWordDigits || !from_hex(text)) return kMalformed;
  for (std::uint32_t number = 0; number <= kPc; ++number) {
    const std::uint32_t value =
        parse_word(text.substr(number * kWordDigits, kWordDigits)).value_or(0);
    if (!target_.write_register(accessed_, number, value)) return kRefused;
  }
  return kOk;
}

std::string Session::write_register(std::string_view text) {
  const std::optional<std::uint32_t> number = parse_number(cut(text, '='));
  const std::optional<std::uint32_t> value = parse_word(text);
  if (!number || !value) return kMalformed;
  return target_.write_register(accessed_, *number, *value) ? kOk : kRefused;
}

std::string Session::read_memory(std::string_view text) {
  const std::optional<Range> range = parse_range(text);
  if (!range || range->length == 0) return kMalformed;
  const std::string bytes =
      target_.read_memory(accessed_, range->start, std::min(range->length, kLongestPiece));
  return bytes.empty() ? kRefused : to_hex(bytes);
}

std::string Session::write_memory(std::string_view text, bool binary) {
  const std::optional<Range> range = parse_range(cut(text, ':'));
  const std::optional<std::string> bytes = binary ? std::string(text) : from_hex(text);
  if (!range || !bytes || bytes->size() != range->length) return kMalformed;
  return bytes->empty() || target_.write_memory(accessed_, range->start, *bytes) ? kOk : kRefused;
}

std::string Session::change_point(std::string_view text, bool insert) {
  const std::optional<std::uint32_t> kind = parse_number(cut(text, ','));
  if (kind > static_cast<std::uint32_t>(Point::Kind::kAccess)) return kUnknown;
  const std::optional<Range> range = parse_range(text);
  if (!kind || !range || range->length == 0) return kMalformed;
  Point point{static_cast<Point::Kind>(*kind), range->start, range->length};
  // GDB guesses a breakpoint's length, and may guess differently next time.
  if (!point.is_watch()) point.length = 2;
  if (insert && points_.size() == kMostPoints) return kRefused;
  if (insert) {
    points_.insert(point);
  } else {
    points_.erase(point);
  }
  return kOk;
}

// A core has no use for a signal, here or below.
Session::Reply Session::resume_by_letter(char command, std::string_view text) {
  const bool has_signal = command == 'C' || command == 'S';
  if (has_signal ? !parse_number(text) : !text.empty()) return kMalformed;
  resume_ = {};
  if (command == 's' || command == 'S') resume_.stepped = continued_ != 0 ? continued_ : accessed_;
  state_ = State::kRunning;
  return std::nullopt;
}

Session::Reply Session::resume_by_actions(std::string_view text) {
  Resume resume;
  bool first = true;
  do {
    std::string_view thread_text = cut(text, ';');
    std::string_view action = cut(thread_text, ':');
    const std::optional<ThreadId> thread = thread_text.empty() ? 0 : parse_thread(thread_text);
    const bool steps = action.substr(0, 1) == "s" || action.substr(0, 1) == "S";
    const bool valid = skip(action, "C") || skip(action, "S") ? parse_number(action).has_value()
                                                              : action == "c" || action == "s";
    if (!valid || !thread) return kMalformed;
    if (steps && resume.stepped == 0) resume.stepped = *thread != 0 ? *thread : accessed_;
    resume.alone = first ? *thread : 0;
    first = false;
  } while (!text.empty());
  resume_ = resume;
  state_ = State::kRunning;
  return std::nullopt;
}

std::string Session::transfer(std::string_view text) {
  const std::string_view object = cut(text, ':');
  const bool known = object == "features" || object == "threads" || object == "exec-file";
  if (!known || cut(text, ':') != "read") return kUnknown;
  const std::string_view annex = cut(text, ':');
  const std::optional<Range> range = parse_range(text);
  if (!range || (object == "features" && annex != "target.xml")) return kMalformed;
  if (object == "threads" && range->start == 0) {
    thread_list_ = thread_list(target_);
    stop_was_shown_ = true;
  }
  const std::string whole = object == "threads"    ? thread_list_
                            : object == "features" ? target_description()
                                                   : target_.executable();
  if (range->start >= whole.size()) return "l";
  const std::string piece = whole.substr(range->start, std::min(range->length, kLongestPiece));
  return (range->start + piece.size() < whole.size() ? 'm' : 'l') + piece;
}

std::string Session::monitor(std::string_view text) {
  const std::optional<std::string> command = from_hex(text);
  if (!command) return kMalformed;
  print(target_.monitor(selected_, *command));
  return kOk;
}

}  // namespace apevp::rsp
