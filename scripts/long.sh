#!/usr/bin/env bash
# The checks that are too long for CI, on dist/airstep: seeded kills and a soak. Arguments select tests by name.
# AIRSTEP_TEST_SEED picks other moments to kill at.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ -x "${AIRSTEP_TEST_DIST:-dist/airstep}" ] || scripts/dist.sh
cargo test --locked --test long -- --ignored --nocapture --test-threads 1 "$@"
