// What mpirun or Slurm's srun has told this process through its environment.
#pragma once

#include <string>
#include <vector>

namespace apevp {

/// Entries of the form NAME=VALUE.
using Environment = std::vector<std::string>;

struct Launch {
  /// 1 for a plain process, even inside a Slurm allocation or batch script.
  int count = 1;
  int index = 0;
  /// False if srun started the tasks with no PMI service, through which they would find each other.
  bool connected = true;
};

Environment current_environment();
Launch launch_in(const Environment& environment);
/// This process's environment, in which a child runs as a plain process.
Environment plain_environment();
/// Makes this process and its children plain. It must come before the first `Ranks::world()`.
void forget_launcher();

}  // namespace apevp
