// What `verify` needs of each block.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/base/random.h"
#include "models/ni/nic_module.h"
#include "rtl/cosim/instance.h"
#include "rtl/cosim/stimulus.h"

namespace apevp::cosim {

/// What one world has seen, in named streams. That of the RTL is compared with that of the model.
class Record {
 public:
  struct Entry {
    Time time;
    std::string what;
  };
  struct Stream {
    bool always_compared;
    std::vector<Entry> entries;
  };

  /// What any correct block gives, in this order, whatever its pipeline and its arbitration.
  void result(const std::string& stream, std::string what) { add(stream, std::move(what), true); }
  /// What is compared only cycle by cycle.
  void event(const std::string& stream, std::string what) { add(stream, std::move(what), false); }
  const std::map<std::string, Stream>& streams() const { return streams_; }

 private:
  void add(const std::string& stream, std::string what, bool always_compared) {
    streams_.try_emplace(stream, Stream{always_compared, {}})
        .first->second.entries.push_back({Scheduler::instance().now(), std::move(what)});
  }

  std::map<std::string, Stream> streams_;
};

/// A block, as RTL or as its model, with all that surrounds it, for one episode.
class World : public sc_core::sc_module {
 public:
  /// Powers the block on. It is called on an edge of the bench's clock.
  virtual void start() = 0;
  /// Called in the step's cycle. Both worlds must draw the same random numbers for it.
  virtual void apply(const Step& step) = 0;
  /// Powers the block off. Whatever else is under way must then come to rest by itself.
  virtual void stop() = 0;
  /// Packets that have come through the block.
  virtual std::uint64_t packets() const = 0;

  Record record;

 protected:
  using sc_module::sc_module;
};

class Bench {
 public:
  virtual ~Bench() = default;

  virtual Design design() const = 0;
  virtual Clock clock() const = 0;
  virtual std::vector<Action> actions() const = 0;
  /// Those in whose wake the model and the RTL need not agree in every cycle.
  virtual std::vector<std::string> inexact_actions() const = 0;
  /// Throws Refusal if the platform's own settings have that effect.
  virtual void check_can_be_cycle_exact() const {}
  /// The names of the functional coverage bins, as given to `Instance::cover`.
  virtual std::vector<std::string> bins() const = 0;
  /// At least `packets` come through. With `cycle_exact`, it leaves out what only pins can show,
  /// such as a stall inside a packet, so that the model and the RTL can agree in every cycle.
  virtual Stimulus random_stimulus(Random& random, std::uint64_t packets,
                                   bool cycle_exact) const = 0;
  /// Around the model if `rtl` is null. The two worlds of an episode get the same seed.
  virtual std::unique_ptr<World> make_world(const char* name, Instance* rtl, const Episode& episode,
                                            std::uint64_t seed) const = 0;
};

// These throw Refusal for a setting that the RTL cannot honour.
std::unique_ptr<Bench> make_link_bench(const NicParams& params);
std::unique_ptr<Bench> make_router_bench(const NicParams& params);
std::unique_ptr<Bench> make_dma_bench(const NicParams& params);

}  // namespace apevp::cosim
