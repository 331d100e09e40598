#pragma once

#include <string>

#include "platforms/config/input_error.h"

namespace apevp::test {

inline constexpr const char* kAccepted = "(accepted)";

/// The message with which `action` refuses its input. Any other exception escapes and fails the
/// test.
template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return kAccepted;
}

}  // namespace apevp::test
