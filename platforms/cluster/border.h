#pragma once

#include <string>
#include <vector>

#include "models/link/post.h"
#include "platforms/cluster/network.h"

namespace apevp {

/// Carries the messages of the cables that join this rank's routers to those of other ranks.
class Border {
 public:
  /// It becomes the post's courier.
  explicit Border(const Network& network);
  Border(const Border&) = delete;
  Border& operator=(const Border&) = delete;

  /// Collective. Hands over what has been sent since the last call, and posts what has come. None
  /// of that may be due yet.
  void exchange();

 private:
  using SharedPayload = std::shared_ptr<const Payload>;

  void pack(const Envelope& envelope, const WireMessage& message);
  void unpack(std::string_view bytes, SharedPayload& latest) const;

  const Network& network_;
  const Partition& partition_;
  /// In increasing order. The other vectors go by it.
  std::vector<int> peers_;
  std::vector<std::string> outgoing_;
  /// A payload is not sent twice in a row, and those of `traffic` are all one.
  std::vector<SharedPayload> latest_sent_;
  std::vector<SharedPayload> latest_received_;
};

}  // namespace apevp
