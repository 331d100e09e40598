#include "models/base/trace.h"

#include <systemc>

namespace apevp {
namespace {

// SplitMix64's finaliser.
constexpr std::uint64_t mix(std::uint64_t value) {
  value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
  value = (value ^ value >> 27) * 0x94D049BB133111EB;
  return value ^ value >> 31;
}

std::string_view top_module() {
  const sc_core::sc_object* object = sc_core::sc_get_current_object();
  const std::string_view path = object != nullptr ? object->name() : "platform";
  return path.substr(0, path.find('.'));
}

}  // namespace

TraceKey trace_key(std::string_view kind, std::initializer_list<std::uint64_t> parts) {
  TraceKey key = std::hash<std::string_view>{}(kind);
  for (const std::uint64_t part : parts) key = mix(key + part);
  return key;
}

Track::Track(std::string_view process, std::string_view name) {
  if (TraceSink::current != nullptr) id_ = TraceSink::current->add_track(process, name);
}

Track::Track(std::string_view name) {
  if (TraceSink::current != nullptr) id_ = TraceSink::current->add_track(top_module(), name);
}

}  // namespace apevp
