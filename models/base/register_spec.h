// The types in which the generated register map is written.
#pragma once

#include <cstdint>

#include "models/base/bits.h"

namespace apevp {

enum class Access : std::uint8_t { kRo, kRw, kWo, kRw1c };

struct BlockId {
  std::uint32_t index;
};

struct RegisterId {
  std::uint32_t index;
};

/// A range of addresses.
struct Window {
  std::uint64_t offset;
  std::uint64_t size;

  constexpr bool holds(std::uint64_t address, std::uint64_t length = 1) const {
    return address >= offset && length <= size && address - offset <= size - length;
  }
};

/// A view of a constant table.
template <class Item>
struct SpecList {
  const Item* items = nullptr;
  std::size_t count = 0;

  template <std::size_t kCount>
  static constexpr SpecList of(const std::array<Item, kCount>& table) {
    return {table.data(), kCount};
  }
  constexpr const Item* begin() const { return items; }
  constexpr const Item* end() const { return items + count; }
};

struct FieldSpec {
  const char* name;
  Field bits;
};
using FieldList = SpecList<FieldSpec>;

struct WindowSpec {
  const char* name;
  Window range;
};

struct BlockSpec {
  const char* name;
  std::uint32_t type;
  std::uint32_t version;
  std::uint32_t offset;
  std::uint32_t max_instances;
  std::uint32_t stride;
};

struct RegisterSpec {
  const char* name;
  std::uint32_t block;
  std::uint32_t offset;
  std::uint32_t bytes;
  std::uint32_t count;
  Access access;
  std::uint64_t reset;
  std::uint64_t mask;
  FieldList fields;
};

struct DeviceSpec {
  std::uint32_t size;
  const BlockSpec* blocks;
  std::uint32_t block_count;
  const RegisterSpec* registers;
  std::uint32_t register_count;
  SpecList<WindowSpec> windows;
};

}  // namespace apevp
