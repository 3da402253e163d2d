#!/usr/bin/env bash
# The Debian package needs no MPI, switches nothing on, and holds a tree that works. The RPM has the
# same needs.
# shellcheck source=tests/install/support.sh
source "$(dirname "$0")/support.sh"
skip_without dpkg-shlibdeps
cpack --config "$build/CPackConfig.cmake" -B . > /dev/null
package=$(echo openhcoll_*.deb)

depends=$(dpkg-deb --field "$package" Depends Pre-Depends Recommends)
for needed in libucx0 libhwloc15 libnuma1; do expect_in "$depends" "$needed"; done
expect_not_in "$depends" 'mpi|simgrid|openhcoll'

dpkg-deb --raw-extract "$package" root
expect_not_in "$(ls root/DEBIAN)" 'inst$|rm$'  # no script runs
rm -r root/DEBIAN

# No MPI, and no MPI's configure script, looks in these places.
own='bin/hcoll-[a-z]+$|lib/lib(open)?hcoll[^/]*\.so\.|lib/libopenhcoll\.so$|lib/pkgconfig/openhcoll\.pc$'
own+='|(include|lib|lib/cmake|libexec|share/doc|share/modules/modulefiles)/openhcoll(-auto)?/'
own+='|share/man/man./(open)?hcoll[^/]*\.gz$'
expect_not_in "$(find root ! -type d | grep -Ev "^root/usr/($own)" || true)" .
expect_not_in "$(find root/usr ! -type l \( -perm /022 -o ! -perm -004 \))" .

hidden=root/usr/lib/openhcoll/hcoll
[[ -f $hidden/include/hcoll/api/hcoll_api.h && -f $hidden/lib/libhcoll.so ]] ||
  fail "An MPI cannot be built with --with-hcoll=${hidden#root}."

expect_in "$(root/usr/bin/hcoll-info --version)" " $(dpkg-deb --field "$package" Version)\$"
cc -Iroot/usr/include -o pi root/usr/share/doc/openhcoll/examples/embedding/*.c \
  -Lroot/usr/lib -lopenhcoll
expect_in "$(HCOLL_STATS=1 LD_LIBRARY_PATH=root/usr/lib timeout 60 ./pi 2 2>&1)" 'allreduce +5 '

command -v rpmbuild > /dev/null || exit 0
cpack --config "$build/CPackConfig.cmake" -G RPM -B . > /dev/null
package=$(echo ./openhcoll-*.rpm)
query() { rpm --dbpath "$scratch/rpm" --query --package "$1" "$package"; }
for needed in libucp libhwloc libnuma; do expect_in "$(query --requires)" "$needed"; done
expect_not_in "$(query --requires)" 'mpi|simgrid'
expect_not_in "$(query --provides)" 'libhcoll'
expect_not_in "$(query --scripts)" 'scriptlet'
expect_in "$(query --list)" '^/usr/bin/hcoll-run$'
