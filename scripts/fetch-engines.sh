#!/usr/bin/env bash
# Fetches or builds the payloads and packs them for `cargo build --features embedengines`. Needs Debian 12.
# Everything goes to the build cache; a second run repeats only what is missing or has changed.
#
#   --quick       build Servo at opt-level 1, unless the cache holds an optimised build
#   --keep-servo  pack the Servo helper that the cache holds, without building it
#   --no-model    leave the masking model out
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

arch=$(uname -m)
downloads=$build_cache/downloads
stage=$build_cache/stage/$arch
packed=$build_cache/payloads/$arch
servo=$build_cache/servo/airstep-servo
zstd_level=19
# src/payload/entry.rs gives unpacked folders the same time, which keeps the font cache valid.
folder_time=1000000000

# pin FILE SECTION KEY prints a string from engines/FILE.toml.
pin() {
  awk -F ' = ' -v section="[$2]" -v key="$3" 'BEGIN { current = "[]" } /^\[/ { current = $0 } { gsub(/"/, "") }
    current == section && $1 == key { print $2; found = 1 } END { exit !found }' "engines/$1.toml" ||
    fail "engines/$1.toml has no $3 under [$2]"
}

sha256() { sha256sum "$@" | cut -d ' ' -f 1; }

# download FILE SHA256 COMMAND… runs COMMAND in an empty folder unless FILE is already there and sound.
download() {
  local file=$downloads/$1 expected=$2 partial=$downloads/partial
  [ -f "$file" ] && [ "$(sha256 "$file")" = "$expected" ] && return
  rm -rf "$partial" && mkdir -p "$partial"
  (cd "$partial" && "${@:3}" >&2) || fail "cannot download $1; check the network and the package sources"
  [ "$(sha256 "$partial"/*)" = "$expected" ] || fail "$1 does not have its pinned SHA-256"
  mv "$partial"/* "$file"
}

begin() {
  say "$1"
  rm -rf "${stage:?}/$1" && mkdir -p "$stage/$1"
}

# component PAYLOAD NAME VERSION LICENCE SOURCE PURL [NOTICE_FILE] adds a line for scripts/notices.mjs.
component() { (IFS=$'\t' && echo "$*") >>"$stage/components.tsv"; }

# pack NAME VERSION writes NAME.tar.zst and its manifest, unless they already hold the staged files.
pack() {
  local manifest=$packed/$1.toml archive=$packed/$1.tar.zst files contents
  files=$(cd "$stage/$1" && find . -type f -printf '%P\n' | LC_ALL=C sort)
  contents=$(printf 'version = "%s"\n\n[files]\n' "$2" && cd "$stage/$1" &&
    xargs -d '\n' sha256sum <<<"$files" | sed -E 's/^([0-9a-f]+)  (.*)/"\2" = "\1"/')
  describe() { printf 'archive_sha256 = "%s"\n%s\n' "$(sha256 "$archive")" "$contents"; }
  [ -f "$archive" ] && [ -f "$manifest" ] && [ "$(describe)" = "$(cat "$manifest")" ] && return
  tar -C "$stage/$1" --format=ustar --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=755 -cf - -T - <<<"$files" |
    zstd -q -T0 "-$zstd_level" >"$archive.new"
  mv "$archive.new" "$archive"
  describe >"$manifest"
}

pack_lightpanda() {
  begin lightpanda
  local version wheel program=$stage/lightpanda/lightpanda
  version=$(pin lightpanda '' version)
  wheel=$(pin lightpanda "target.$arch" wheel)
  download "$wheel" "$(pin lightpanda "target.$arch" wheel_sha256)" python3 -m pip download --quiet --no-deps \
    --only-binary :all: --platform "$(basename "${wheel##*-}" .whl)" "lightpanda==$version"
  unzip -p "$downloads/$wheel" lightpanda/lightpanda >"$program"
  chmod +x "$program"
  component lightpanda Lightpanda "$version" "$(pin lightpanda '' license)" "$(pin lightpanda '' source)" \
    "pkg:pypi/lightpanda@$version"
  pack lightpanda "$version"
}

pack_fonts() {
  begin fonts
  local fonts=$stage/fonts/airstep-fonts package version packages
  mkdir -p "$fonts/files" "$stage/debs"
  packages=$(sed -n 's/^\[\(.*\)\]$/\1/p' engines/fonts.toml)
  for package in $packages; do
    version=$(pin fonts "$package" version)
    download "$package.deb" "$(pin fonts "$package" sha256)" apt-get download -qq -o APT::Sandbox::User="$(id -un)" \
      "$package=$version"
    dpkg-deb --extract "$downloads/$package.deb" "$stage/debs/$package"
    find "$stage/debs/$package" -type f -name '*.tt[fc]' -exec cp -t "$fonts/files" {} +
    component fonts "$package" "$version" "$(pin fonts "$package" license)" "$(pin fonts "$package" source)" \
      "pkg:deb/debian/$package@$version" "$stage/debs/$package/usr/share/doc/$package/copyright"
  done
  cp engines/fonts.conf "$fonts"
  touch -d "@$folder_time" "$fonts/files"
  env -i FONTCONFIG_FILE="$fonts/fonts.conf" XDG_CACHE_HOME="$fonts" "$(command -v fc-cache)"
  # The lean build finds them beside its Servo, and so lays pages out as the packed file does.
  mkdir -p "$build_cache/servo"
  diff -rq "$fonts" "$build_cache/servo/airstep-fonts" &>/dev/null ||
    { rm -rf "$build_cache/servo/airstep-fonts" && cp -a "$fonts" "$build_cache/servo/"; }
  pack fonts "$(sha256 engines/fonts.toml | cut -c 1-8)"
}

pack_servo() {
  begin servo
  [ -n "$keep_servo" ] || scripts/build-servo.sh "${servo_options[@]}" >/dev/null
  cp "$servo" "$stage/servo/"
  pack servo "$(sed -n 's/^servo = { version = "=\([^"]*\)".*/\1/p' engines/servo/Cargo.toml)"
}

pack_runtime() {
  begin runtime
  local runtime=$stage/runtime/airstep-runtime links library package source version license
  mkdir "$runtime"
  links=$(ldd "$stage/servo/airstep-servo" "$stage/lightpanda/lightpanda")
  ! grep 'not found' <<<"$links" || fail "this host lacks a library that an engine needs"
  while read -r library; do
    case $library in
      */ld-linux*) cp "$library" "$runtime/ld.so" ;;
      *) cp "$library" "$runtime/" ;;
    esac
    # dpkg knows a file under /lib or under /usr/lib, whichever its package says.
    package=$(dpkg-query -S "*/$(realpath "$library" | sed 's|^/usr/||; s|^/||')" | cut -d : -f 1,2 | head -n 1)
    read -r source version < <(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package")
    license=$(pin runtime license "$source")
    component runtime "$source" "$version" "$license" "https://snapshot.debian.org/package/$source/$version/" \
      "pkg:deb/debian/$source@$version?arch=source" "/usr/share/doc/${package%:*}/copyright"
  done < <(grep -oP '\s\K/\S+(?= \(0x)' <<<"$links" | sort -u)
  pack runtime "$(getconf GNU_LIBC_VERSION)"
}

# convert_model PACK makes the pack from the pinned weights, with airstep's converter built by itself.
convert_model() {
  local file url
  url=${HF_ENDPOINT:-$(pin model '' hub)}/$(pin model '' name)/resolve/$(pin model '' revision)
  mkdir -p "$downloads/model"
  for file in config.json tokenizer.json model.safetensors; do
    download "model/$file" "$(pin model files "$file")" curl --fail --silent --show-error --location --retry 3 \
      --remote-name "$url/$file"
  done
  cargo run --locked --quiet --release --manifest-path engines/model-packer/Cargo.toml \
    --target-dir "$build_cache/packer-target" -- "$downloads/model" "$1.new"
  [ "$(sha256 "$1.new")" = "$(pin model '' pack_sha256)" ] ||
    fail "the pack has the SHA-256 $(sha256 "$1.new"); if you changed the converter, put that in engines/model.toml"
  mv "$1.new" "$1"
}

# The pack is not archived: airstep maps it where it lies in the file.
pack_model() {
  say model
  local pack=$packed/privacy-filter.pack manifest='[files]' name revision expected
  if [ -z "$no_model" ]; then
    name=$(pin model '' name) revision=$(pin model '' revision) expected=$(pin model '' pack_sha256)
    if [ ! -f "$pack" ] || [ "$(sha256 "$pack")" != "$expected" ]; then convert_model "$pack"; fi
    manifest+=$(printf '\n"%s" = "%s"' "${pack##*/}" "$expected")
    component model "$name" "$revision" "$(pin model '' license)" "$(pin model '' hub)/$name/tree/$revision" \
      "pkg:huggingface/$name@$revision"
  fi
  cmp -s "$packed/model.toml" - <<<"$manifest" || echo "$manifest" >"$packed/model.toml"
}

pack_notices() {
  begin notices
  install_node_modules
  node scripts/notices.mjs "$stage/components.tsv" "$packed" "$stage/notices"
  pack notices 1
}

servo_options=() keep_servo='' no_model=''
for option; do
  case $option in
    --quick) servo_options=(--quick) ;;
    --keep-servo) keep_servo=1 ;;
    --no-model) no_model=1 ;;
    *) fail "unknown option $option; use --quick, --keep-servo or --no-model" ;;
  esac
done
python3 -m pip --version &>/dev/null || install_packages python3-pip
install_packages curl fontconfig unzip zstd
# A download needs package lists, which a fresh container lacks.
apt-cache show fonts-wqy-microhei &>/dev/null || apt-get update -qq

mkdir -p "$downloads" "$stage" "$packed"
exec 8>"$build_cache/payloads.lock"
flock 8
: >"$stage/components.tsv"
pack_lightpanda
pack_fonts
pack_servo
pack_runtime
pack_model
pack_notices
du -h "$packed"/*.tar.zst
