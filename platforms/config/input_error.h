#pragma once

#include <stdexcept>

namespace apevp {

/// A mistake in what the user typed or wrote. The message is complete and fit to print.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Values that are each legal, but not together.
class ConflictError : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace apevp
