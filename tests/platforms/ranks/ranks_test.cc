#include "platforms/ranks/ranks.h"

#include <gmock/gmock.h>

#include <thread>

#include "platforms/ranks/launcher.h"
#include "platforms/tools/tool.h"
#include "tests/support/mpirun.h"

namespace apevp {
namespace {

TEST(Launcher, OnlyTheTasksOfAStepAreRanks) {
  const Words batch{"SLURM_JOB_ID=7", "SLURM_NTASKS=4", "SLURM_PROCID=0"};
  const Words step{"SLURM_NTASKS=4", "SLURM_PROCID=3", "SLURM_STEP_NUM_TASKS=4"};
  const std::vector<std::tuple<Environment, int, int, bool>> cases{
      {{}, 1, 0, true},
      {batch, 1, 0, true},
      {step + Words{"PMIX_RANK=3"}, 4, 3, true},
      {step, 4, 3, false},
      {step + Words{"SLURM_PTY_PORT=4000"}, 1, 0, true},
      {step + Words{"OMPI_COMM_WORLD_SIZE=1", "OMPI_COMM_WORLD_RANK=0"}, 1, 0, true},
      {batch + Words{"OMPI_COMM_WORLD_SIZE=2", "OMPI_COMM_WORLD_RANK=1"}, 2, 1, true},
      {{"OMPI_COMM_WORLD_SIZE=two", "OMPI_COMM_WORLD_RANK=1"}, 1, 0, true}};
  for (const auto& [environment, count, index, connected] : cases) {
    const Launch launch = launch_in(environment);
    EXPECT_EQ(std::tie(launch.count, launch.index, launch.connected),
              std::tie(count, index, connected))
        << testing::PrintToString(environment);
  }
}

// The next test runs this one on three ranks.
TEST(Ranks, CarryBytes) {
  Ranks& ranks = Ranks::world();
  const int me = ranks.index();
  const auto text_of = [](int rank) { return std::string(100'000 * rank, '\0'); };
  Words texts;
  std::vector<int> everyone;
  for (int rank = 0; rank < ranks.count(); ++rank) {
    texts.push_back(text_of(rank));
    everyone.push_back(rank);
  }
  EXPECT_EQ(ranks.count_on_machine(), ranks.count());
  EXPECT_EQ(launch_in(plain_environment()).count, 1);
  EXPECT_TRUE(ranks.all_gather(text_of(me)) == texts);
  EXPECT_TRUE(ranks.gather(text_of(me)) == (me == 0 ? texts : Words{}));
  EXPECT_EQ(ranks.broadcast("from " + std::to_string(me)), "from 0");
  std::vector<int> indices;
  ranks.all_gather_fixed(me, indices);
  EXPECT_EQ(indices, everyone);

  ranks.send((me + 1) % ranks.count(), text_of(me + 1));
  EXPECT_TRUE(ranks.exchange(everyone, Words(texts.size(), text_of(me))) == texts);
  std::optional<Ranks::Message> message;
  while (!(message = ranks.try_receive())) std::this_thread::yield();
  EXPECT_TRUE(message->bytes == text_of(message->from + 1));
  EXPECT_EQ((message->from + 1) % ranks.count(), me);
  EXPECT_FALSE(ranks.try_receive());
  EXPECT_TRUE(ranks.meet(text_of(me)) == texts);
  std::printf("rank %d of %d\n", me, ranks.count());
  ranks.finalize();
}

TEST(Ranks, CarryBytesUnderMpirun) {
  const ScratchFolder folder(std::filesystem::temp_directory_path());
  const ToolRun run =
      run_tool(test::mpirun(3) + Words{std::filesystem::read_symlink("/proc/self/exe"),
                                       "--gtest_filter=Ranks.CarryBytes"},
               folder.path());
  EXPECT_TRUE(run.succeeded) << run.out << run.err;
  EXPECT_THAT(run.out, testing::HasSubstr("rank 2 of 3"));
}

}  // namespace
}  // namespace apevp
