#include "rtl/cosim/link/link_scoreboard.h"

namespace apevp::cosim {

LinkScoreboard::LinkScoreboard(Instance& rtl, const LinkPins& pins, const LinkSettings& settings)
    : watch_{rtl, pins, settings} {}

bool LinkScoreboard::observe() {
  ++watch_.cycle;
  protocol_.watch_state();
  const ReceiveCheck::Heard heard = receive_.watch_wire(protocol_.bonded());
  if (heard.fault) protocol_.fault_met(heard.fault_is_certain);
  if (heard.accepted) protocol_.good_word_heard();
  if (heard.control != nullptr) protocol_.heard(*heard.control);

  bool owed = receive_.watch_port();
  send_.watch_port();
  const SendCheck::Said said = send_.watch_wire();
  if (said.control) protocol_.said(*said.control, said.after_idle);
  if (said.frame_ended) protocol_.frame_ended();
  owed = send_.check_progress(protocol_.running()) || owed;
  owed = protocol_.check_progress() || owed;
  return check_events() || owed;
}

bool LinkScoreboard::check_events() {
  static constexpr std::array<const char*, kLinkEvents> kNames{
      "packets sent",      "packets received", "retries",         "faults",
      "headers corrected", "stuffed words",    "poisoned packets"};
  const Pin& events = watch_.pins.events;
  const bool moved =
      events.get() != 0 || watch_.pins.wire_in_valid.test() || watch_.pins.rx_valid.get() != 0;
  for (unsigned bit = 0; bit < kLinkEvents && events.get() != 0; ++bit) {
    counted_[bit] += events.test(bit) ? 1 : 0;
  }
  unsigned wrong = 0;
  for (; wrong < kLinkEvents && !moved; ++wrong) {
    if (counted_[wrong] < watch_.events[wrong].least || counted_[wrong] > watch_.events[wrong].most)
      break;
  }
  const bool owed = wrong < kLinkEvents;
  if (!events_patience_.exhausted(owed, moved)) return owed;
  const LinkWatch::Tally& tally = watch_.events[wrong];
  mismatch("events_o[{}] has counted {} {}, not {}", wrong, counted_[wrong], kNames[wrong],
           counted_[wrong] < tally.least ? tally.least : tally.most);
}

}  // namespace apevp::cosim
