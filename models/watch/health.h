// What watchdogs speak of, and when they look.
#pragma once

#include <tuple>

#include "models/base/time.h"
#include "register_map.h"

namespace apevp {

using regs::WatchHealth;
using regs::WatchSubject;

/// A host, a NIC, or one end of a link.
struct Topic {
  friend bool operator<(const Topic& one, const Topic& other) {
    return std::tie(one.router, one.subject, one.port) <
           std::tie(other.router, other.subject, other.port);
  }
  friend bool operator==(const Topic& one, const Topic& other) {
    return !(one < other) && !(other < one);
  }

  std::uint32_t router = 0;
  WatchSubject subject = WatchSubject::kLink;
  /// 0 unless it is a link.
  std::uint32_t port = 0;
};

struct HealthEvent {
  Topic topic;
  WatchHealth health = WatchHealth::kNormal;
  /// Nobody has seen it: a supervisor has concluded it from the links round that node.
  bool inferred = false;
};

/// A change that a router has come to know, for the report of the time to awareness.
struct Learned {
  enum class Role : std::uint8_t { kOwner, kNeighbour, kSupervisor };

  template <class Archive>
  void serialize(Archive& archive) {
    archive(time, role, topic.router, topic.subject, topic.port, health);
  }

  Time time = 0;
  Role role = Role::kOwner;
  Topic topic;
  WatchHealth health = WatchHealth::kNormal;
};

}  // namespace apevp
