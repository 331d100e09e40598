#pragma once

#include <string>
#include <vector>

namespace apevp::test {

/// The words that go before a program. The ranks stay on this machine and off its network.
inline std::vector<std::string> mpirun(int ranks) {
  return {"mpirun",
          "--allow-run-as-root",
          "--oversubscribe",
          "--mca",
          "btl",
          "self,vader",
          "--mca",
          "pml",
          "ob1",
          "--mca",
          "oob_tcp_if_include",
          "lo",
          "-n",
          std::to_string(ranks)};
}

}  // namespace apevp::test
