#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include "tests/faults/faults.h"

#include <dlfcn.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <ucs/type/status.h>
#include <unistd.h>

static atomic_int calls_seen;
static atomic_long longest_send;

int faults_calls_seen(void) { return calls_seen; }
long faults_longest_send(void) { return longest_send; }

/* -1 if the word is absent, else the number after its '=', or 0. */
static int setting(const char* word) {
  const size_t length = strlen(word);
  for (const char* at = getenv(FAULTS_VARIABLE); at != NULL; at = strchr(at, ',')) {
    at += *at == ',';
    if (strncmp(at, word, length) != 0) continue;
    if (at[length] == '=') return (int)strtol(at + length + 1, NULL, 10);
    if (at[length] == ',' || at[length] == '\0') return 0;
  }
  return -1;
}

static const char* library_at(const void* address) {
  Dl_info place;
  return dladdr(address, &place) != 0 ? place.dli_fname : "";
}

static bool is_ours(const void* caller) {
  return strstr(library_at(caller), "libopenhcoll.so") != NULL;
}

static bool must_fail(const char* function, const void* caller) {
  if (!is_ours(caller)) return false;
  const int call = ++calls_seen;
  if (call == setting("kill")) kill(getpid(), SIGKILL);
  return call == setting("call") || setting(function) == 0;
}

/* RTLD_NEXT does not see a library that came with a plugin. */
static void* real(const char* function, const void* caller) {
  void* found = dlsym(RTLD_NEXT, function);
  if (found != NULL) return found;
  const char* library = strncmp(function, "ucp_", 4) == 0 ? "libucp.so.0" : library_at(caller);
  return dlsym(dlopen(library, RTLD_LAZY | RTLD_NOLOAD), function);
}

#define CALLER __builtin_return_address(0)
#define REAL(function) ((__typeof__(&(function)))real(#function, CALLER))

/* For functions of up to six integers or pointers, which all travel in registers. The symbol is
 * named apart from the C function, since a header may declare it with its true type. */
#define MAY_FAIL(function, failure)                                                          \
  long faulty_##function(long a, long b, long c, long d, long e, long f) __asm__(#function); \
  long faulty_##function(long a, long b, long c, long d, long e, long f) {                   \
    if (must_fail(#function, CALLER)) return failure;                                        \
    return ((__typeof__(&faulty_##function))real(#function, CALLER))(a, b, c, d, e, f);      \
  }

static long refusal(int error) {
  errno = error;
  return -1;
}

MAY_FAIL(open, refusal(EACCES))
MAY_FAIL(memfd_create, refusal(ENOSYS))
MAY_FAIL(ftruncate, refusal(EFBIG))
MAY_FAIL(posix_fallocate, ENOSPC)
MAY_FAIL(socket, refusal(EMFILE))
MAY_FAIL(bind, refusal(EACCES))
MAY_FAIL(connect, refusal(ECONNREFUSED))
MAY_FAIL(recvmsg, refusal(ECONNRESET))
MAY_FAIL(stat, refusal(EACCES))
MAY_FAIL(pthread_create, EAGAIN)
MAY_FAIL(hwloc_topology_init, refusal(ENOMEM))
MAY_FAIL(hwloc_topology_load, refusal(ENOSYS))
MAY_FAIL(ucp_config_read, UCS_ERR_INVALID_PARAM)
MAY_FAIL(ucp_init_version, UCS_ERR_NO_DEVICE)
MAY_FAIL(ucp_worker_create, UCS_ERR_IO_ERROR)
MAY_FAIL(ucp_worker_query, UCS_ERR_NO_MEMORY)
MAY_FAIL(ucp_worker_set_am_recv_handler, UCS_ERR_NO_MEMORY)
MAY_FAIL(ucp_ep_create, UCS_ERR_UNREACHABLE)

/* A network that takes every message and delivers none. */
void* ucp_am_send_nbx(void* ep, unsigned id, const void* header, size_t header_length,
                      const void* buffer, size_t count, const void* param) {
  if (setting("messages_vanish") == 0) return NULL;
  static __typeof__(&ucp_am_send_nbx) send_message;
  if (send_message == NULL) send_message = REAL(ucp_am_send_nbx);
  return send_message(ep, id, header, header_length, buffer, count, param);
}

void* dlopen(const char* file, int mode) {
  const bool is_ucx = file != NULL && strncmp(file, "libucp", strlen("libucp")) == 0;
  if (is_ucx && setting("no_ucx") == 0) file = "libucp.so.missing";
  return ((__typeof__(&dlopen))dlsym(RTLD_NEXT, "dlopen"))(file, mode);
}

int statvfs(const char* file, struct statvfs* buf) {
  const int result = REAL(statvfs)(file, buf);
  if (must_fail("statvfs", CALLER)) *buf = (struct statvfs){.f_frsize = 4096, .f_blocks = 1};
  return result;
}

int getsockopt(int fd, int level, int optname, void* optval, socklen_t* optlen) {
  if (must_fail("getsockopt", CALLER)) return (int)refusal(ENOPROTOOPT);
  const int bbr = setting("bbr");
  if (bbr < 0 || level != SOL_TCP || optname != TCP_CONGESTION) {
    return REAL(getsockopt)(fd, level, optname, optval, optlen);
  }
  snprintf(optval, *optlen, "%s", bbr ? "bbr" : "cubic");
  return 0;
}

ssize_t sendmsg(int fd, const struct msghdr* message, int flags) {
  if (must_fail("sendmsg", CALLER)) return refusal(ETOOMANYREFS);
  const ssize_t sent = REAL(sendmsg)(fd, message, flags);
  if (sent > longest_send) longest_send = sent;
  return sent;
}

int gethostname(char* name, size_t len) {
  const int machine = setting("machine");
  if (machine < 0 || !is_ours(CALLER)) return REAL(gethostname)(name, len);
  snprintf(name, len, "machine%d", machine);
  return 0;
}

ssize_t process_vm_readv(pid_t pid, const struct iovec* lvec, unsigned long liovcnt,
                         const struct iovec* rvec, unsigned long riovcnt, unsigned long flags) {
  if (must_fail("process_vm_readv", CALLER)) return refusal(EPERM);
  const bool is_probe = lvec->iov_len <= sizeof(long) || pid == getpid();
  if (is_probe || setting("kill_sender") < 0) {
    return REAL(process_vm_readv)(pid, lvec, liovcnt, rvec, riovcnt, flags);
  }
  const struct iovec half = {lvec->iov_base, lvec->iov_len / 2};
  const ssize_t moved = REAL(process_vm_readv)(pid, &half, 1, rvec, 1, 0);
  if (moved < 0) return moved;
  kill(pid, SIGKILL);
  while (REAL(process_vm_readv)(pid, &half, 1, rvec, 1, 0) > 0) usleep(1000);
  return moved;
}
