// The body of a plug-in. The builder adds the top module's class and its list of ports.
#pragma once

#include <verilated.h>
#include <verilated_cov.h>
#include <verilated_vcd_c.h>

#include <memory>

#include "plugin.h"

namespace apevp::plugin {

template <class Top, std::vector<Port> (*kPortsOf)(Top&)>
class ModelOf final : public Model {
 public:
  ModelOf(const char* name, int seed) {
    constexpr int kRandomBits = 2;
    context_.threads(1);
    context_.randReset(kRandomBits);
    context_.randSeed(seed);
    context_.traceEverOn(true);
    Verilated::threadContextp(&context_);
    top_ = std::make_unique<Top>(&context_, name);
  }

  // Verilator takes a module's scopes out of whichever context is current.
  ~ModelOf() override { Verilated::threadContextp(&context_); }

  std::vector<Port> ports() override { return kPortsOf(*top_); }

  void eval(std::uint64_t picoseconds) override {
    Verilated::threadContextp(&context_);
    context_.time(picoseconds);
    top_->eval();
  }

  void finish() override {
    Verilated::threadContextp(&context_);
    top_->final();
  }

  void dump([[maybe_unused]] const std::string& vcd_path,
            [[maybe_unused]] std::uint64_t picoseconds) override {
#if VM_TRACE
    if (!vcd_) {
      constexpr int kAllLevels = 99;
      Verilated::threadContextp(&context_);
      vcd_ = std::make_unique<VerilatedVcdC>();
      top_->trace(vcd_.get(), kAllLevels);
      vcd_->open(vcd_path.c_str());
    }
    vcd_->dump(picoseconds);
#endif
  }

  void close_dump() override {
    if (vcd_) vcd_->close();
  }

  void write_coverage(const std::string& path) override {
    context_.coveragep()->write(path.c_str());
  }

 private:
  VerilatedContext context_;
  std::unique_ptr<Top> top_;
  std::unique_ptr<VerilatedVcdC> vcd_;
};

}  // namespace apevp::plugin
