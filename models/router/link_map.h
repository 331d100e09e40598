#pragma once

#include <map>
#include <set>

#include "models/packet/packet.h"
#include "models/router/topology.h"

namespace apevp {

/// What one router has heard of the links that have ever broken, and whom it has yet to tell.
/// Only a link's own router speaks for it, so a higher serial number is always later news.
class LinkMap {
 public:
  /// Notes the state of a link of this router. Returns whether that is news.
  bool observe(End link, bool broken);
  /// Takes a `link_news` word. Returns its link if it is news.
  std::optional<End> hear(const Word& word, const Topology& topology);
  std::vector<End> broken() const;
  bool is_broken(End link) const;

  void owe(std::uint32_t port, End link) { owed_[port].insert(link); }
  void owe_all(std::uint32_t port);
  void forgive(std::uint32_t port) { owed_.erase(port); }
  bool owes() const { return !owed_.empty(); }
  /// A port, and at most so many of the words that it is owed. Call it only if any is.
  std::pair<std::uint32_t, Payload> pay(std::size_t most_words);

 private:
  std::map<End, std::uint32_t> serials_;
  std::map<std::uint32_t, std::set<End>> owed_;
};

}  // namespace apevp
