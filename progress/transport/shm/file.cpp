#include "progress/transport/shm/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/bytes.hpp"

namespace openhcoll::shm {
namespace {

constexpr const char* dev_shm = "/dev/shm";
constexpr mode_t user_only = S_IRUSR | S_IWUSR;

File open_nameless(Storage storage) {
  if (storage == Storage::dev_shm) {
    File file(open(dev_shm, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, user_only));
    if (!file) fail(errno, "creating a file in /dev/shm");
    return file;
  }
  File file(memfd_create("openhcoll", MFD_CLOEXEC));
  if (!file || fchmod(file.descriptor(), user_only) != 0) fail(errno, "creating anonymous memory");
  return file;
}

}  // namespace

void fail(int error, const std::string& action) {
  throw std::system_error(error, std::generic_category(), action);
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File::Identity File::Identity::of(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) fail(errno, "examining shared memory");
  return {status.st_dev, status.st_ino};
}

File create_nameless_file(Storage storage, std::size_t bytes) {
  // Past this limit the kernel does not only refuse: it sends a fatal signal.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes) {
    fail(EFBIG, "sizing shared memory under `ulimit -f`");
  }
  if (storage == Storage::dev_shm) require_room_in_dev_shm(bytes);
  File file = open_nameless(storage);
  if (ftruncate(file.descriptor(), static_cast<off_t>(bytes)) != 0) {
    fail(errno, "sizing shared memory");
  }
  return file;
}

void require_room_in_dev_shm(std::size_t bytes) {
  struct statvfs room{};
  if (statvfs(dev_shm, &room) != 0) fail(errno, "examining /dev/shm");
  const bool is_unlimited = room.f_blocks == 0;
  const std::size_t free_bytes = room.f_bavail * room.f_frsize;
  if (is_unlimited || bytes <= free_bytes / 2) return;
  throw std::runtime_error("/dev/shm has " + std::to_string(free_bytes / kib) +
                           " KiB free, too little to spare " + std::to_string(bytes / kib) +
                           " KiB");
}

}  // namespace openhcoll::shm
