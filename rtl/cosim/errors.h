#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace apevp::cosim {

/// The RTL cannot be used: it lacks a pin, or cannot honour a setting. Thrown before the run.
struct Refusal : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The RTL has done something wrong. The adapter that catches it adds the instance and the time.
struct Mismatch : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Throws one. It is an object, or a call with strings would find std::mismatch.
inline constexpr struct {
  template <class... Args>
  [[noreturn]] void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    throw Mismatch(fmt::format(format, std::forward<Args>(args)...));
  }
} mismatch{};

}  // namespace apevp::cosim
