# shellcheck shell=bash
# Sourced by the other scripts: installs Debian packages and builds. It writes only to standard
# error, so that the program's own output can be piped.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

say() { echo "apevp: $*" >&2; }

# Prints the packages of the named groups of packages.txt.
packages_of() {
  local group packages
  while read -r group packages; do
    if [[ " $* " == *" ${group%:} "* ]]; then tr ' ' '\n' <<<"$packages"; fi
  done <"$root/scripts/packages.txt"
}

install_packages() {
  local wanted missing as_root=()
  mapfile -t wanted < <(packages_of "$@" | sort -u)
  if ! command -v dpkg-query >/dev/null; then
    [[ -d $root/build ]] || say "this is not Debian, so install the like of: ${wanted[*]}"
    return
  fi
  mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") <(
    dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "sudo is missing; as root, run: apt-get install ${missing[*]}"
      exit 2
    fi
    as_root=(sudo)
  fi
  say "installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
  # One unreachable source fails the update, and the others may still have what we need.
  "${apt[@]}" update >&2 </dev/null || true
  if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null </dev/null; then
    say "the packages could not be installed"
    exit 2
  fi
}

# Passes on a build's messages, and turns its list of steps into one line.
show_progress() {
  local line announced=
  while IFS= read -r line; do
    case $line in
      *'Re-checking globbed directories'* | 'ninja: no work to do.' | '-- '*) ;;
      \[*/*\]\ *)
        [[ $announced ]] || say "building; the first time takes a few minutes"
        announced=yes
        if [[ -t 2 ]]; then printf '%s\r' "${line%% *}" >&2; fi
        ;;
      *) echo "$line" >&2 ;;
    esac
  done
}

# usage: build PRESET FOLDER TARGET...
# The default preset leaves a folder that is already configured as it is.
build() {
  local preset=$1 folder=$root/$2 fresh=()
  shift 2
  mkdir -p "$folder"
  (
    flock 9
    cd "$root" || exit
    # A cache that was made elsewhere, or for make, cannot be reused.
    if ! grep -sqxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$folder/CMakeCache.txt" ||
      [[ ! -f $folder/build.ninja ]]; then
      fresh=(--fresh)
    fi
    if [[ $preset != default || ${#fresh[@]} -gt 0 ]]; then
      cmake --preset "$preset" "${fresh[@]}" 9>&- >/dev/null || exit
    fi
    cmake --build "$folder" --parallel "$(nproc)" --target "$@" 9>&- 2>&1 | show_progress
    exit "${PIPESTATUS[0]}"
  ) 9>"$folder/.lock" </dev/null && return
  say "the build failed"
  exit 2
}
