# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the top of the repository.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_cache=$(realpath -m "${AIRSTEP_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/airstep-build}")
export AIRSTEP_BUILD_CACHE=$build_cache

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# Installs Debian packages where it may. Otherwise it names the missing ones and returns 1.
install_packages() {
  local package missing=() sudo=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo -n)
  if command -v apt-get >/dev/null && "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null; then
    return 0
  fi
  echo "these packages are missing (Debian names): ${missing[*]}" >&2
  return 1
}

# Installs the current folder's package-lock.json, unless it is installed already.
install_node_modules() {
  command -v npm >/dev/null || install_packages nodejs npm || fail "Node.js 20 or later is needed"
  cmp -s package-lock.json node_modules/.installed-lock.json && return
  npm ci --ignore-scripts --no-audit --no-fund >&2
  cp package-lock.json node_modules/.installed-lock.json
}
