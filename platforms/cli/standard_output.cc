#include "platforms/cli/standard_output.h"

#include <csignal>
#include <cstdio>
#include <iostream>

namespace apevp::cli {
namespace {

volatile std::sig_atomic_t reader_left = 0;

}  // namespace

void outlive_reader() {
  std::signal(SIGPIPE, [](int /*signal*/) { reader_left = 1; });
}

bool flush_standard_output() {
  const bool written = std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  return written || reader_left != 0;
}

}  // namespace apevp::cli
