# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the source tree.

set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

heading() {
  printf '\n==> %s\n' "$*"
}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

asks_for_help() {
  [[ " $* " == *" -h "* || " $* " == *" --help "* ]]
}

# Prints the calling script's opening comment and exits, if an argument asks for help.
help_if_asked() {
  asks_for_help "$@" || return 0
  sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"
  exit 0
}

# Puts the options that begin with -D into `for_cmake`, and the others into `for_tests`.
sort_options() {
  local argument
  for_cmake=() for_tests=()
  for argument; do
    case $argument in
      -D*) for_cmake+=("$argument") ;;
      *) for_tests+=("$argument") ;;
    esac
  done
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "There is no apt-get here, so these must be installed already: $*"
    return
  fi

  local package missing=()
  for package; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  heading "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120)
  if ((EUID != 0)); then
    command -v sudo > /dev/null || die "installing packages needs root or sudo"
    apt=(sudo "${apt[@]}")
  fi
  local install=(install --no-install-recommends "${missing[@]}")
  # The package lists are fetched only if they turn out to be absent or stale.
  if ! { apt-get --simulate "${install[@]}" &> /dev/null && "${apt[@]}" "${install[@]}"; }; then
    "${apt[@]}" update
    "${apt[@]}" "${install[@]}"
  fi
}

# Installs what the product's build needs.
install_build_packages() {
  install_packages g++ cmake ninja-build pkg-config libucx-dev libhwloc-dev libnuma-dev \
    libcli11-dev nlohmann-json3-dev libtomlplusplus-dev \
    libopenmpi-dev openmpi-bin libmpich-dev mpich
}

install_test_packages() {
  install_build_packages
  install_packages libgtest-dev libgmock-dev python3-mpi4py python3-numpy gfortran iproute2 \
    dpkg-dev file man-db environment-modules valgrind libsimgrid-dev jq rpm \
    slurmd slurmctld slurm-client munge
}

# build PRESET [CMAKE OPTION]...
build() {
  heading "Building the $1 preset"
  cmake --preset "$@" --log-level=WARNING
  cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}"
}

# run_tests PRESET [CTEST OPTION]...
run_tests() {
  heading "Testing the $1 preset"
  ctest --parallel "$(cores)" --no-tests=error --preset "$@"
}

cores() {
  env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc  # it would report these instead
}
