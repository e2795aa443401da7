#include "linux/perf/changes.h"

#include "os/posix/descriptor.h"

#include <array>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

namespace r2rscope::perf {
namespace {

using std::chrono::nanoseconds;

nanoseconds time_of(timespec time) { return std::chrono::seconds(time.tv_sec) + nanoseconds(time.tv_nsec); }

std::optional<nanoseconds> read_clock(int clock) {
  timespec now{};
  return ::clock_gettime(clock, &now) == 0 ? std::optional(time_of(now)) : std::nullopt;
}

/// Only a record tells the time on perf's own clock, so this has the kernel write one: that this thread is renamed.
std::optional<nanoseconds> read_perf_clock() {
  perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_DUMMY};
  event.sample_type = PERF_SAMPLE_TIME;
  event.exclude_kernel = event.comm = event.sample_id_all = 1;
  const auto number = static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  const auto page = static_cast<size_t>(::getpagesize());
  void* buffer = ::mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, number, 0);
  std::optional<nanoseconds> now;
  if (buffer != MAP_FAILED) {
    std::array<char, 16> name{};
    ::prctl(PR_GET_NAME, name.data());
    ::prctl(PR_SET_NAME, name.data());
    const Bytes record = Bytes({static_cast<const uint8_t*>(buffer), 2 * page}).from(page);
    if (const size_t size = record.read<RecordHeader>(0).size; size > 0) {
      now = nanoseconds(record.read<int64_t>(size - sizeof(int64_t)));
    }
    ::munmap(buffer, 2 * page);
  }
  ::close(number);
  return now;
}

} // namespace

ChangeDetector::ChangeDetector(const Recording& recording)
    : recording_written_(time_of(recording.status().st_mtim)),
      recorded_now_(recording.clock() ? read_clock(recording.clock().value_or(0)) : read_perf_clock()),
      wall_now_(std::chrono::system_clock::now().time_since_epoch()) {}

/// A restart or a sleep since the recording only makes this later than it need be.
ChangeDetector::Time ChangeDetector::latest_wall_time(uint64_t recorded) const {
  // The wall's clock is steered by at most 500 parts in a million.
  constexpr int least_drift_divisor = 2000;
  constexpr std::chrono::milliseconds tick{10};
  if (!recorded_now_ || recorded == 0 || std::cmp_greater(recorded, recorded_now_->count())) {
    return recording_written_;
  }
  const Time age = *recorded_now_ - Time(recorded);
  return std::min(recording_written_, wall_now_ - age + (age / least_drift_divisor) + tick);
}

std::string_view ChangeDetector::sign_of_change(const std::filesystem::path& path, const FileIdentity& mapped,
                                                uint64_t time) const {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC), Problem::input, "cannot open");
  struct stat now{};
  ::fstat(file.number(), &now);
  // A layered file system reports other numbers than the kernel records. Those that reuse inodes count generations.
  if (mapped.inode != 0 && now.st_dev == makedev(mapped.major, mapped.minor)) {
    uint64_t generation = 0;
    if (now.st_ino != mapped.inode ||
        (mapped.generation != 0 && ::ioctl(file.number(), FS_IOC_GETVERSION, &generation) == 0 &&
         generation != mapped.generation)) {
      return "another file has taken its place";
    }
  }
  // A copy can keep an old time of writing, but not of its inode's change. That also moves as perf, at the end of a
  // recording, links a program into its cache.
  const Time mapped_by = latest_wall_time(time);
  const bool is_newer =
      time_of(now.st_mtim) > mapped_by || time_of(now.st_ctim) > (now.st_nlink > 1 ? recording_written_ : mapped_by);
  return is_newer ? "it is newer than the recording" : "";
}

} // namespace r2rscope::perf
