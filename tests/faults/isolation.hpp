// Real namespaces, where this process may have them.
#pragma once

#include <string>
#include <vector>

namespace openhcoll::testing {

/// Whether a child could enter new namespaces of these CLONE_NEW* kinds.
bool can_unshare(int kinds);

/// Enters them. With CLONE_NEWPID it returns in a child, whose end the caller's process passes on.
void enter_namespaces(int kinds);

/// Gives this process and its later children an empty /dev/shm of `size`, such as "64k", and
/// System V memory of their own. Only if `can_isolate_dev_shm`.
void isolate_dev_shm(const std::string& size);
bool can_isolate_dev_shm();

/// Shared memory that has outlived its processes. Where /dev/shm is not isolated, only files that
/// are named like ours or like UCX's count.
std::vector<std::string> leftovers();

}  // namespace openhcoll::testing
