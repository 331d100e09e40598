#include "models/router/link_map.h"

namespace apevp {

namespace news = regs::link_news;

bool LinkMap::observe(End link, bool broken) {
  if (broken == is_broken(link)) return false;
  ++serials_[link];
  return true;
}

std::optional<End> LinkMap::hear(const Word& word, const Topology& topology) {
  const End link{word.get32(news::kRouter), word.get32(news::kPort)};
  if (link.router >= topology.routers() || link.port >= topology.ports(link.router) ||
      !topology.far_end(link)) {
    return std::nullopt;
  }
  std::uint32_t& serial = serials_[link];
  if (word.get32(news::kSerial) <= serial) return std::nullopt;
  serial = word.get32(news::kSerial);
  return link;
}

std::vector<End> LinkMap::broken() const {
  std::vector<End> links;
  for (const auto& [link, serial] : serials_) {
    if (serial % 2 != 0) links.push_back(link);
  }
  return links;
}

bool LinkMap::is_broken(End link) const {
  const auto found = serials_.find(link);
  return found != serials_.end() && found->second % 2 != 0;
}

void LinkMap::owe_all(std::uint32_t port) {
  for (const auto& entry : serials_) owe(port, entry.first);
}

std::pair<std::uint32_t, Payload> LinkMap::pay(std::size_t most_words) {
  const std::uint32_t port = owed_.begin()->first;
  std::set<End>& links = owed_.begin()->second;
  Payload words;
  while (!links.empty() && words.size() < most_words) {
    const End link = links.extract(links.begin()).value();
    words.push_back(Word{}
                        .set(news::kRouter, link.router)
                        .set(news::kPort, link.port)
                        .set(news::kSerial, serials_[link]));
  }
  if (links.empty()) forgive(port);
  return {port, std::move(words)};
}

}  // namespace apevp
