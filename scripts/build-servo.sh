#!/usr/bin/env bash
# Builds the Servo helper and leaves it at <build cache>/servo/airstep-servo.
# A first build takes most of an hour on two cores; a stopped one goes on where it was.
# --quick builds at opt-level 1, unless the cache already holds an optimised build.
set -euo pipefail

helper=$(cd "$(dirname "$0")/../engines/servo" && pwd)
cache=${AIRSTEP_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/airstep-build}
tools=(clang-19 llvm-19 lld-19 libclang-19-dev cmake m4 libfontconfig1-dev pkg-config python3 patch rsync)

install_tools() {
  if ! command -v dpkg-query >/dev/null; then
    command -v clang-19 >/dev/null && return
  elif ! dpkg-query -W -f '${db:Status-Status}\n' "${tools[@]}" 2>&1 | grep -qvx installed; then
    return
  elif [ "$(id -u)" = 0 ]; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${tools[@]}" && return
  fi
  echo "error: building Servo needs these packages (Debian names): ${tools[*]}" >&2
  exit 1
}

# Lays out the helper beside patched copies of the crates that patches/ names. Cargo checks the
# originals against Cargo.lock, and only files that differ are replaced, so it rebuilds no more than it must.
lay_out_sources() {
  local stage=$cache/servo-stage metadata file crate source
  rm -rf "$stage"
  mkdir -p "$stage/crates"
  cp -r "$helper"/{Cargo.toml,Cargo.lock,src} "$stage"
  metadata=$(cargo metadata --locked --format-version 1 --manifest-path "$helper/Cargo.toml" \
    --filter-platform "$(rustc --print host-tuple)")
  printf '\n[patch.crates-io]\n' >>"$stage/Cargo.toml"
  for file in "$helper"/patches/*.patch; do
    crate=$(basename "$file" .patch)
    source=$(python3 -c 'import json, sys
print(next(p["manifest_path"] for p in json.load(sys.stdin)["packages"] if p["name"] == sys.argv[1]))' \
      "$crate" <<<"$metadata")
    cp -r "$(dirname "$source")" "$stage/crates/$crate"
    patch --silent --strip 1 --directory "$stage/crates" <"$file"
    printf '%s = { path = "crates/%s" }\n' "$crate" "$crate" >>"$stage/Cargo.toml"
  done
  rsync --recursive --checksum --delete "$stage/" "$cache/servo-src/"
  rm -rf "$stage"
}

mkdir -p "$cache/servo"
exec 9>"$cache/servo.lock"
flock 9
install_tools
lay_out_sources

target=$cache/servo-target
if [ "${1:-}" = --quick ] && [ ! -x "$target/release/airstep-servo" ]; then
  target=$cache/servo-target-quick
  export CARGO_PROFILE_RELEASE_OPT_LEVEL=1
fi

export PATH=/usr/lib/llvm-19/bin:$PATH CC=clang-19 CXX=clang++-19 MOZJS_FROM_SOURCE=1
export LIBCLANG_PATH=${LIBCLANG_PATH:-/usr/lib/llvm-19/lib}
# Packed relocations spare each start 5 MB of reading. Loaders know them since glibc 2.36.
linking=()
! printf '%s\n' 'glibc 2.36' "$(getconf GNU_LIBC_VERSION)" | sort -VC || linking=(-C 'link-arg=-Wl,-z,pack-relative-relocs')
# Clippy rides on the build, since a separate pass would check all of Servo again.
RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver || true) CARGO_TARGET_DIR=$target \
  cargo rustc --release --offline --manifest-path "$cache/servo-src/Cargo.toml" -- "${linking[@]}"

if ! cmp -s "$target/release/airstep-servo" "$cache/servo/airstep-servo"; then
  cp "$target/release/airstep-servo" "$cache/servo/airstep-servo.new"
  mv "$cache/servo/airstep-servo.new" "$cache/servo/airstep-servo"
fi
echo "$cache/servo/airstep-servo"
