#pragma once

#include <array>
#include <stdexcept>

#include "platforms/rsp/target.h"

namespace apevp::rsp::test {

/// Three threads, each with a little memory. It throws if a session breaks the terms of Target.
class ToyTarget final : public Target {
 public:
  static constexpr std::uint32_t kBase = 0x1000;
  static constexpr std::uint32_t kBytes = 0x4000;

  struct Toy {
    std::array<std::uint32_t, kPc + 1> registers{};
    std::string memory = std::string(kBytes, '\0');

    bool operator==(const Toy& other) const {
      return registers == other.registers && memory == other.memory;
    }
  };
  std::array<Toy, 3> toys;

  std::uint32_t thread_count() const override { return toys.size(); }
  ThreadInfo describe(ThreadId thread) const override {
    return {"toy <" + std::to_string(thread) + ">", "idle"};
  }
  std::string executable() const override { return "/a $#}* b.elf"; }

  std::optional<std::uint32_t> read_register(ThreadId thread, std::uint32_t number) override {
    const Toy& toy = toys.at(thread - 1);
    return number <= kPc ? std::optional(toy.registers[number]) : std::nullopt;
  }
  bool write_register(ThreadId thread, std::uint32_t number, std::uint32_t value) override {
    if (number <= kPc) toys.at(thread - 1).registers[number] = value;
    return number <= kPc;
  }
  std::string read_memory(ThreadId thread, std::uint32_t address, std::uint32_t length) override {
    return starts_inside(address, length)
               ? toys.at(thread - 1).memory.substr(address - kBase, length)
               : "";
  }
  bool write_memory(ThreadId thread, std::uint32_t address, std::string_view bytes) override {
    if (!starts_inside(address, bytes.size()) || address - kBase + bytes.size() > kBytes)
      return false;
    toys.at(thread - 1).memory.replace(address - kBase, bytes.size(), bytes);
    return true;
  }
  std::string monitor(ThreadId thread, std::string_view command) override {
    return describe(thread).name + ": " + std::string(command);
  }

 private:
  static bool starts_inside(std::uint64_t address, std::uint64_t length) {
    if (address + length > std::uint64_t{1} << 32) throw std::out_of_range("the range wraps");
    return address - kBase < kBytes;
  }
};

}  // namespace apevp::rsp::test
