/* A memory hook that goes straight to the kernel. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

int madvise(void* address, size_t bytes, int advice) {
  return (int)syscall(SYS_madvise, address, bytes, advice);
}
