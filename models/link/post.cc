#include "models/link/post.h"

namespace apevp {

void Post::send(const Envelope& envelope, WireMessage& message, Phy* phy) {
  if (phy == nullptr) return courier_(envelope, message);
  std::vector<Letter>& letters = in_flight_.batch(envelope.arrival);
  if (letters.empty()) {
    Scheduler::instance().at(envelope.arrival, Phase::kWire, Callback::to<&Post::deliver>(this));
  }
  if (!message.flips.empty() || message.cut_short) {
    letters.emplace_back(phy, envelope, message, std::make_unique<WireMessage>(message));
  } else if (envelope.step == WireStep::kControl) {
    letters.emplace_back(phy, envelope, message, message.word);
  } else {
    letters.emplace_back(phy, envelope, message, std::move(message.packet));
  }
}

void Post::deliver() {
  in_flight_.take_first(arriving_);
  if (arriving_.size() > 1) order_by_port();
  WireMessage message;
  for_each_prefetched(
      arriving_,
      [](const Letter& letter, unsigned depth) {
        letter.phy->prefetch_arrival(static_cast<WireStep>(letter.step), depth);
        const Packet* packet = std::get_if<Packet>(&letter.contents);
        if (depth == 0 && packet != nullptr) prefetch<kCacheLine>(packet->body.get());
      },
      [&message](Letter& letter) { open(letter, message); });
}

void Post::open(Letter& letter, WireMessage& blank) {
  const auto step = static_cast<WireStep>(letter.step);
  if (Packet* packet = std::get_if<Packet>(&letter.contents)) {
    blank.packet = std::move(*packet);
  } else if (const Word* word = std::get_if<Word>(&letter.contents)) {
    blank.word = *word;
  } else {
    WireMessage& whole = *std::get<std::unique_ptr<WireMessage>>(letter.contents);
    return letter.phy->arrive(step, whole, letter.pluggings);
  }
  blank.link_sequence = letter.link_sequence;
  blank.after_idle = letter.after_idle;
  letter.phy->arrive(step, blank, letter.pluggings);
}

// Nodes do not see each other's order, so it is enough to sort each node's letters among the places
// that they hold. Most have only one.
void Post::order_by_port() {
  const auto count = static_cast<std::uint32_t>(arriving_.size());
  previous_.resize(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    const std::uint32_t node = arriving_[index].to.node();
    if (node >= latest_.size()) latest_.resize(node + 1);
    // An index left from an earlier instant cannot pass this test, or it would have been replaced.
    const std::uint32_t last = std::exchange(latest_[node], index);
    previous_[index] = last < index && arriving_[last].to.node() == node ? last : index;
    for (std::uint32_t at = index; arriving_[previous_[at]].to.code > arriving_[at].to.code;
         at = previous_[at]) {
      std::swap(arriving_[at], arriving_[previous_[at]]);
    }
  }
}

}  // namespace apevp
