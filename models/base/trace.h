// The timeline of `--trace`. Models draw on tracks, and a sink, if there is one, takes it all.
#pragma once

#include <initializer_list>
#include <string_view>
#include <variant>

#include "models/base/time.h"

namespace apevp {

/// Names a place from which arrows start. Each model derives it from what it sees, such as the
/// fields of a packet, so two nodes agree on it with no id passed between them.
using TraceKey = std::uint64_t;

/// `kind` keeps one family of keys apart from the others.
TraceKey trace_key(std::string_view kind, std::initializer_list<std::uint64_t> parts);

struct TraceArg {
  struct Hex {
    std::uint64_t value;
  };
  const char* name;
  std::variant<std::uint64_t, Hex, std::string_view> value;
};
using TraceArgs = std::initializer_list<TraceArg>;

class TraceSink {
 public:
  /// Null unless the run is traced. Set it before the models are built.
  static inline TraceSink* current = nullptr;

  /// The same names give the same track.
  virtual std::uint32_t add_track(std::string_view process, std::string_view name) = 0;
  virtual void add_slice(std::uint32_t track, std::string_view name, Time begin, Time end,
                         TraceArgs args) = 0;
  /// Draws an arrow to the latest slice from the one that was last marked with `key`, if any.
  virtual TraceSink& after(TraceKey key) = 0;
  /// Marks the latest slice.
  virtual TraceSink& mark(TraceKey key) = 0;

 protected:
  ~TraceSink() = default;
};

/// A row of the timeline. It is false unless the run is traced, and then must not be drawn on.
class Track {
 public:
  Track() = default;
  Track(std::string_view process, std::string_view name);
  /// Among the tracks of the top-level module that is under construction, which is a node.
  explicit Track(std::string_view name);

  explicit operator bool() const { return id_ != kNone; }

  /// Slices may overlap and come in any order, but one must be drawn before any arrow from it.
  TraceSink& slice(std::string_view name, Time begin, Time end, TraceArgs args = {}) const {
    TraceSink::current->add_slice(id_, name, begin, end, args);
    return *TraceSink::current;
  }
  TraceSink& instant(std::string_view name, Time time, TraceArgs args = {}) const {
    return slice(name, time, time, args);
  }

 private:
  static constexpr std::uint32_t kNone = ~0U;
  std::uint32_t id_ = kNone;
};

}  // namespace apevp
