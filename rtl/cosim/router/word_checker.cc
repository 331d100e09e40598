#include "rtl/cosim/router/word_checker.h"

namespace apevp::cosim::router {
namespace {

// The links compute these anew on each hop.
Word without_ecc(Word header) { return header.set(regs::header::kEcc, 0); }
Word without_link_fields(Word footer) {
  return footer.set(regs::footer::kLinkSequence, 0).set(regs::footer::kLinkCrc, 0);
}

Word on_channel(const Word& header, std::uint32_t channel) {
  return without_ecc(header).set(regs::header::kChannel, channel);
}

}  // namespace

WordChecker::WordChecker(Instance& rtl, const Shape& shape, const Pins& pins)
    : rtl_(rtl), shape_(shape), pins_(pins), outputs_(shape.ports()) {
  for (Output& output : outputs_) output.shown.words.resize(shape.beat_words);
}

void WordChecker::open(const Crossing& packet) {
  Output& output = outputs_[packet.to.port];
  output.packet = packet;
  output.words_in.clear();
  output.words_out = 0;
  output.patience = {};
  reading_.add(packet.from.port);
  writing_.add(packet.to.port);
}

bool WordChecker::check_beats() {
  giving_ = taken_ = {};
  PortSet moved;
  for (const std::uint32_t port : writing_) {
    if (read_input(outputs_[port])) moved.add(port);
  }
  for (std::uint32_t port = 0; port < shape_.ports(); ++port) {
    if (read_output(port)) moved.add(port);
  }
  bool any_owed = false;
  for (const std::uint32_t port : writing_) {
    Output& output = outputs_[port];
    const bool owed =
        output.words_out < output.words_in.size() || giving_.has(output.packet.from.port);
    if (output.patience.exhausted(owed, moved.has(port))) {
      mismatch("it has stalled: for {} cycles {} of {} has not left by {}", Patience::kCycles,
               name_of_word(output.packet.header, output.words_out), packet_name(output.packet),
               port_name(port));
    }
    any_owed = any_owed || owed;
  }
  return any_owed;
}

bool WordChecker::read_input(Output& output) {
  // Once it has been read, its input may be giving the next packet.
  if (output.words_in.size() == output.packet.words) return false;
  const std::uint32_t port = output.packet.from.port;
  const std::uint32_t count = pins_.in_count.at<std::uint8_t>(port);
  if (count == 0) return false;
  giving_.add(port);
  if (!pins_.in_ready.test(port)) return false;
  taken_.add(port);
  for (std::uint32_t index = 0; index < count; ++index) {
    output.words_in.push_back(pins_.in_data.word(port * shape_.beat_words + index));
  }
  if (pins_.in_last.test(port)) reading_.remove(port);
  return true;
}

bool WordChecker::read_output(std::uint32_t port) {
  Output& output = outputs_[port];
  Beat& beat = output.shown;
  if (stalled_.has(port) && !shows(port, beat)) {
    mismatch("the beat on output {} changes before out_ready_i has taken it", port_name(port));
  }
  beat.count = pins_.out_count.at<std::uint8_t>(port);
  if (beat.count == 0) return false;
  if (beat.count > shape_.beat_words) {
    mismatch("output {} shows {} words in a beat of {}", port_name(port), beat.count,
             shape_.beat_words);
  }
  beat.last = pins_.out_last.test(port);
  for (std::uint32_t index = 0; index < beat.count; ++index) {
    beat.words[index] = pins_.out_data.word(port * shape_.beat_words + index);
  }
  if (!writing_.has(port) || output.words_out == 0) check_route(port, beat.words[0]);
  if (!pins_.out_ready.test(port)) {
    rtl_.cover("output_stalled", !stalled_.has(port));
    stalled_.add(port);
    return false;
  }
  stalled_.remove(port);
  for (std::uint32_t index = 0; index < beat.count; ++index) {
    check_word(output, beat.words[index]);
    ++output.words_out;
  }
  if (beat.last != (output.words_out == output.packet.words)) {
    mismatch("out_last_o of {} is {} with {} of {}", port_name(port), beat.last ? "high" : "low",
             name_of_word(output.packet.header, output.words_out - 1), packet_name(output.packet));
  }
  if (beat.last) writing_.remove(port);
  return true;
}

void WordChecker::check_route(std::uint32_t port, const Word& header) const {
  const Route found = place(port, header.get32(regs::header::kChannel));
  const auto is_header_of = [&](const Output& output) {
    return output.words_out == 0 && on_channel(output.packet.header, 0) == on_channel(header, 0);
  };
  const bool own = writing_.has(port) && is_header_of(outputs_[port]);
  for (const std::uint32_t other : own ? PortSet::only(port) : writing_) {
    const Crossing& packet = outputs_[other].packet;
    if (!is_header_of(outputs_[other]) || (own && packet.to.channel == found.channel)) continue;
    mismatch("{} leaves by {}, but its route is by {}", packet_name(packet), buffer_name(found),
             buffer_name(packet.to));
  }
  if (writing_.has(port)) return;
  mismatch("output {} shows the word {}, but no packet that was granted has a word left for it",
           port_name(port), to_hex(header));
}

void WordChecker::check_word(const Output& output, Word found) {
  const Crossing& packet = output.packet;
  const std::uint32_t index = output.words_out;
  if (index == packet.words) {
    mismatch("a word follows the footer of {} on output {}", packet_name(packet),
             port_name(packet.to.port));
  }
  if (index == output.words_in.size()) {
    mismatch("{} of {} leaves by {} before in_ready_o has taken it",
             name_of_word(packet.header, index), packet_name(packet), port_name(packet.to.port));
  }
  Word expected = output.words_in[index];
  if (index == 0) {
    found = without_ecc(found);
    expected = on_channel(expected, packet.to.channel);
  } else if (index + 1 == packet.words) {
    found = without_link_fields(found);
    expected = without_link_fields(expected);
    rtl_.cover("poisoned", expected.test(regs::footer::kPoison));
  }
  if (found == expected) return;
  mismatch("{} of {} is wrong on output {}{}", name_of_word(packet.header, index),
           packet_name(packet), port_name(packet.to.port), difference(found, expected));
}

bool WordChecker::shows(std::uint32_t port, const Beat& beat) const {
  if (pins_.out_count.at<std::uint8_t>(port) != beat.count) return false;
  for (std::uint32_t index = 0; index < beat.count; ++index) {
    if (pins_.out_data.word(port * shape_.beat_words + index) != beat.words[index]) return false;
  }
  return beat.count == 0 || pins_.out_last.test(port) == beat.last;
}

void WordChecker::check_unchanged(const char* when) const {
  for (std::uint32_t port = 0; port < shape_.ports(); ++port) {
    if (shows(port, outputs_[port].shown)) continue;
    mismatch("the beat on output {} changes {}", port_name(port), when);
  }
  const PortSet changed{(pins_.in_ready.get() & giving_.bits) ^ taken_.bits};
  if (!changed.empty()) mismatch("in_ready_o of {} changes {}", port_name(*changed), when);
}

}  // namespace apevp::cosim::router
