#!/usr/bin/env bash
# The checks that are too long for CI: seeded kills and a soak of dist/airstep, and the slow verdict runs.
# Arguments select tests by name. AIRSTEP_TEST_SEED picks other moments to kill at.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

[ -x "${AIRSTEP_TEST_DIST:-dist/airstep}" ] || scripts/dist.sh
install_node_modules
cargo test --locked --no-fail-fast --test long --test verdicts -- --ignored --nocapture --test-threads 1 "$@"
