#!/usr/bin/env bash
# Builds dist/airstep: one static file with the engines and the masking model inside, beside its checksum and bill of
# materials. Options, such as --no-model, go to scripts/fetch-engines.sh.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

max_bytes=1000000000
[[ " $* " != *" --no-model "* ]] || max_bytes=130000000

scripts/fetch-engines.sh "$@"

say dist/airstep
target=$(rustc --print host-tuple)
# With an explicit --target the flags spare build scripts and procedural macros, which cannot be static.
RUSTFLAGS="-C target-feature=+crt-static --remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo" \
  cargo rustc --locked --release --features embedengines --target "$target" --target-dir "$build_cache/dist-target" \
  --bin airstep -- -C link-arg=-Wl,--icf=all,-z,pack-relative-relocs

mkdir -p dist
install -m 755 "$build_cache/dist-target/$target/release/airstep" dist/airstep.new
mv dist/airstep.new dist/airstep
cd dist
./airstep licenses --sbom >airstep.cdx.json
sha256sum airstep | tee airstep.sha256
bytes=$(stat -c %s airstep)
echo "$((bytes / 1000000)) MB"
[ "$bytes" -le "$max_bytes" ] || fail "dist/airstep is larger than $((max_bytes / 1000000)) MB"
