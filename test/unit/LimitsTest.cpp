#include "runtime/Limits.h"

#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <unistd.h>

namespace talus::runtime {
namespace {

/// A folder that stands for the root of the file system.
class Groups : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, std::string_view text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }

  const std::filesystem::path root = testing::TempDir() + "talus-groups-" + std::to_string(getpid());
};

TEST_F(Groups, TheTightestOfNestedLimitsHolds) {
  write("proc/self/cgroup", "0::/slurm/job:7/step");
  write("sys/fs/cgroup/slurm/memory.max", "9000");
  write("sys/fs/cgroup/slurm/cpu.max", "250000 100000");
  write("sys/fs/cgroup/slurm/job:7/memory.max", "4000");
  write("sys/fs/cgroup/slurm/job:7/step/memory.max", "max");
  write("sys/fs/cgroup/slurm/job:7/step/cpu.max", "max 100000");
  write("sys/fs/cgroup/other/memory.max", "1");
  EXPECT_EQ(findGroupLimits(root).bytes, 4000);
  EXPECT_EQ(findGroupLimits(root).processors, 3);
}

TEST_F(Groups, VersionOneInAContainer) {
  write("proc/self/cgroup", "5:cpuset:/\n4:memory:/docker/1f\n2:cpu,cpuacct:/batch\n0::/");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  write("sys/fs/cgroup/cpu,cpuacct/batch/cpu.cfs_quota_us", "50000");
  write("sys/fs/cgroup/cpu,cpuacct/batch/cpu.cfs_period_us", "100000");
  EXPECT_EQ(findGroupLimits(root).bytes, 5000);
  EXPECT_EQ(findGroupLimits(root).processors, 1);
}

TEST_F(Groups, NoFilesMeanNoLimits) {
  EXPECT_EQ(findGroupLimits(root).bytes, INT64_MAX);
  EXPECT_EQ(findGroupLimits(root).processors, INT64_MAX);
}

} // namespace
} // namespace talus::runtime
