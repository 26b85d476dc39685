# shellcheck shell=bash
# What ./dev and the scripts beside this file share.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
preset=${PADDOCK_PRESET:-release}
buildDir=$root/build
[[ $preset == release ]] || buildDir+=/$preset
cacheDir=${XDG_CACHE_HOME:-$HOME/.cache}/paddock-dev
# shellcheck disable=SC2034  # for the scripts that source this file
peersDir=$cacheDir/peers

export CCACHE_BASEDIR=$root CCACHE_DEPEND=1 CCACHE_INODECACHE=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

installPackages() { "$root/packaging/install-packages" build "$@"; }

configure() {
  if [[ $preset == sanitize ]]; then installPackages sanitize; else installPackages build; fi
  "$root/packaging/build-pinned-sources" "$cacheDir/prefix"
  [[ ! -e $buildDir/build.ninja ]] || return 0
  local options=(--log-level=WARNING -DCMAKE_PREFIX_PATH="$cacheDir/prefix")
  # Few other systems put the version in the compiler's name.
  command -v clang++-19 >/dev/null || options+=(-DCMAKE_CXX_COMPILER="${CXX:-clang++}")
  cmake -S "$root" --preset "$preset" "${options[@]}" >&2
}

# Progress goes to standard error, so that "./dev run ... --json" prints only its data.
build() {
  configure
  cmake --build "$buildDir" -j "$(nproc)" --target "${@:-all}" >&2
}

withDisplay() {
  if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
    "$@"
  else
    xvfb-run --auto-servernum --server-args='-screen 0 2560x1440x24 -nolisten tcp' "$@"
  fi
}

# Lists the project's files that match the patterns, relative to its root.
projectFiles() {
  local pattern
  for pattern in "$@"; do
    (cd "$root" && find . \( -path ./build -o -path ./.git \) -prune -o -type f -name "$pattern" -printf '%P\n')
  done | sort
}
