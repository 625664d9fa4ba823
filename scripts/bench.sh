#!/usr/bin/env bash
# Times airstep beside its peers. `scripts/bench.sh --help` lists the rows and options.
# AIRSTEP names the binary to time; without it, dist/airstep is built.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

[[ -d $root/node_modules/@playwright/test ]] || (cd "$root" && npm ci --ignore-scripts)
if [[ -z ${AIRSTEP:-} && " $* " != *" --help "* ]]; then
    "$root/scripts/dist.sh" >&2
    export AIRSTEP=$root/dist/airstep
fi
exec node "$root/bench/main.mjs" "$@"
