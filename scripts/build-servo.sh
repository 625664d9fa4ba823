#!/usr/bin/env bash
# Builds the Servo helper and leaves it at <build cache>/servo/airstep-servo.
# A first build takes most of an hour on two cores; a stopped one goes on where it was.
# --quick builds at opt-level 1, unless the cache already holds an optimised build.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

helper=$PWD/engines/servo

install_tools() {
  # Packages have other names outside Debian, so a compiler is taken as the sign that they were seen to.
  ! command -v dpkg-query >/dev/null && command -v clang-19 >/dev/null && return
  install_packages clang-19 llvm-19 lld-19 libclang-19-dev g++ make cmake m4 libfontconfig1-dev pkg-config python3 \
    patch rsync || fail "building Servo needs those packages"
}

# Lays out the helper beside patched copies of the crates that patches/ names. Cargo checks the
# originals against Cargo.lock, and only files that differ are replaced, so it rebuilds no more than it must.
lay_out_sources() {
  local stage=$build_cache/servo-stage metadata file crate source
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
  rsync --recursive --checksum --delete "$stage/" "$build_cache/servo-src/"
  rm -rf "$stage"
}

mkdir -p "$build_cache/servo"
exec 9>"$build_cache/servo.lock"
flock 9
install_tools
lay_out_sources

target=$build_cache/servo-target
if [ "${1:-}" = --quick ] && [ ! -x "$target/release/airstep-servo" ]; then
  target=$build_cache/servo-target-quick
  export CARGO_PROFILE_RELEASE_OPT_LEVEL=1
fi

export PATH=/usr/lib/llvm-19/bin:$PATH CC=clang-19 CXX=clang++-19 MOZJS_FROM_SOURCE=1
export LIBCLANG_PATH=${LIBCLANG_PATH:-/usr/lib/llvm-19/lib}
built=$target/release/airstep-servo
order=$target/symbol-order
# The symbols stay until the helper is installed, since the order is made from them.
linking=(-C strip=debuginfo -C "link-arg=-Wl,--symbol-ordering-file=$order,--no-warn-symbol-ordering")
# Packed relocations spare each start 5 MB of reading. Loaders know them since glibc 2.36.
! printf '%s\n' 'glibc 2.36' "$(getconf GNU_LIBC_VERSION)" | sort -VC || linking+=(-C 'link-arg=-Wl,-z,pack-relative-relocs')

# Clippy rides on the build, since a separate pass would check all of Servo again.
build() {
  RUSTC_WORKSPACE_WRAPPER=$(command -v clippy-driver || true) CARGO_TARGET_DIR=$target \
    cargo rustc --release --offline --manifest-path "$build_cache/servo-src/Cargo.toml" -- "${linking[@]}"
}

mkdir -p "$target"
touch "$order"
build

# The functions that a flow runs are linked side by side, so that a process maps few pages of the rest.
llvm-nm --defined-only --format=just-symbols "$built" |
  awk -v hash="$symbol_hash" 'NR == FNR { hot[$0]; next } { name = $0; sub(hash, "", name) } name in hot' \
    <(gzip -dc "$helper/hot-functions.gz") - >"$order.new"
if ! cmp -s "$order.new" "$order"; then
  touch "$build_cache/servo-src/src/main.rs"
  mv "$order.new" "$order"
  build
fi

installed=$build_cache/servo/airstep-servo
llvm-strip -o "$installed.new" "$built"
if cmp -s "$installed.new" "$installed"; then rm "$installed.new"; else mv "$installed.new" "$installed"; fi
echo "$installed"
