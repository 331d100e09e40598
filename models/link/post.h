#pragma once

#include <variant>

#include "models/base/scheduler.h"
#include "models/link/phy.h"

namespace apevp {

/// When and where a message comes out of its cable.
struct Envelope {
  Time arrival;
  Place to;
  WireStep step;
  std::uint8_t pluggings;
};

/// Holds all that is in flight on the cables of this process, by time of arrival. Sending thus
/// touches nothing of the far end, and the order of arrivals owes nothing to the order of sending.
class Post {
 public:
  /// Takes a message for an end that is in another process.
  using Courier = std::function<void(const Envelope& envelope, const WireMessage& message)>;

  static Post& instance() { return instance_ != nullptr ? *instance_ : *(instance_ = new Post); }

  void set_courier(Courier courier) { courier_ = std::move(courier); }
  /// It takes the message's contents. With no `phy`, the message goes to the courier.
  void send(const Envelope& envelope, WireMessage& message, Phy* phy);

 private:
  /// Millions may be in flight, so only a damaged message is kept whole.
  struct Letter {
    template <class Contents>
    Letter(Phy* at, const Envelope& envelope, const WireMessage& message, Contents&& held)
        : phy(at),
          to(envelope.to),
          link_sequence(message.link_sequence),
          pluggings(envelope.pluggings),
          step(static_cast<std::uint8_t>(envelope.step)),
          after_idle(message.after_idle),
          contents(std::forward<Contents>(held)) {}

    Phy* phy;
    Place to;
    std::uint16_t link_sequence;
    std::uint8_t pluggings;
    std::uint8_t step : 7;
    bool after_idle : 1;
    std::variant<Packet, Word, std::unique_ptr<WireMessage>> contents;
  };

  void deliver();
  static void open(Letter& letter, WireMessage& blank);
  void order_by_port();

  static inline Post* instance_ = nullptr;
  TimingWheel<Letter> in_flight_;
  std::vector<Letter> arriving_;
  /// Indices into `arriving_`: each node's latest letter, and each letter's last for its node.
  std::vector<std::uint32_t> latest_;
  std::vector<std::uint32_t> previous_;
  Courier courier_;
};

}  // namespace apevp
