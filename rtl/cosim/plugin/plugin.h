// What the simulator and Verilated code know of each other. The files of this folder are installed,
// and compiled with the RTL when it is first used, so the simulator itself needs no Verilator.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace apevp::plugin {

struct Port {
  const char* name;
  /// Little-endian, in 1, 2, 4 or 8 bytes, or else in whole 32-bit words.
  void* data;
  unsigned width;
  bool input;
};

/// One instance of a top module.
class Model {
 public:
  virtual ~Model() = default;
  virtual std::vector<Port> ports() = 0;
  /// Throws std::runtime_error on a failed assertion, $stop, $finish or logic that never settles.
  virtual void eval(std::uint64_t picoseconds) = 0;
  /// Runs the `final` blocks, and may throw the same.
  virtual void finish() = 0;
  /// These two need a build with tracing.
  virtual void dump(const std::string& vcd_path, std::uint64_t picoseconds) = 0;
  virtual void close_dump() = 0;
  /// This needs a build with coverage.
  virtual void write_coverage(const std::string& path) = 0;
};

/// A waveform file that is being written. Every method may throw std::runtime_error.
class WaveFile {
 public:
  virtual ~WaveFile() = default;
  virtual void enter(const std::string& scope) = 0;
  virtual void leave() = 0;
  /// Returns the signal's number, from 1. `same_as` is 0, or the signal that it is a name for.
  virtual std::uint32_t declare(const std::string& name, unsigned width, std::uint32_t same_as) = 0;
  virtual void advance(std::uint64_t picoseconds) = 0;
  /// A digit for each bit, highest first.
  virtual void change(std::uint32_t signal, const char* bits) = 0;
  virtual void close() = 0;
};

}  // namespace apevp::plugin

extern "C" {
/// Of each plug-in. State that has no reset starts with random bits from the seed.
apevp::plugin::Model* apevp_make_model(const char* name, int seed);

// Of the run-time library, which all plug-ins share.
apevp::plugin::WaveFile* apevp_create_fst(const char* path);
/// What the RTL has printed. The reader empties it.
std::string* apevp_printed();
int apevp_print(const char* format, ...);
}
