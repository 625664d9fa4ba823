#!/usr/bin/env bash
# Installs what the tests need, runs the linters and the tests, and names the tests that were skipped.
# It builds neither Servo nor dist/airstep, and tests them where they exist. Arguments go to `cargo test`.
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

work=$(mktemp -d)
as_postgres=()
# shellcheck disable=SC2317 # reached through the trap
clean_up() {
  [ ! -f "$work/postgres/postmaster.pid" ] || postgres_tool pg_ctl stop --silent --mode immediate
  rm -rf "$work"
}
trap clean_up EXIT

postgres_tool() { (cd / && PGDATA=$work/postgres "${as_postgres[@]}" "$postgres_bin/$1" "${@:2}"); }

start_postgres() {
  local port
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  [ -x "$postgres_bin/initdb" ] || return 0
  mkdir "$work/postgres"
  # PostgreSQL refuses to run as root.
  if [ "$(id -u)" = 0 ]; then
    as_postgres=(setpriv --reuid nobody --regid nogroup --clear-groups)
    chmod 711 "$work" && chown nobody "$work/postgres"
  fi
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => s.close(void console.log("%s", "" + s.address().port)))')
  postgres_tool initdb --username airstep --auth trust --encoding UTF8 --no-locale --no-sync >/dev/null
  postgres_tool pg_ctl start --silent --wait --log "$work/postgres/log" \
    --options "-c listen_addresses=127.0.0.1 -c port=$port -c unix_socket_directories= -c fsync=off"
  export AIRSTEP_TEST_POSTGRES=postgres://airstep@127.0.0.1:$port/postgres
}

say tools
install_packages chromium-headless-shell curl fonts-liberation2 iproute2 libnss3-tools nats-server postgresql shellcheck strace ||
  echo "the tests that need them will be skipped" >&2
install_node_modules
(cd tests/convert/extester && install_node_modules)
(cd tests/differential/libraries && install_node_modules && npm run --silent build)
[ -n "${AIRSTEP_TEST_POSTGRES:-}" ] || start_postgres

say linters
cargo fmt --check
rustfmt --check --edition 2024 engines/servo/src/main.rs engines/model-packer/main.rs
! command -v shellcheck >/dev/null || shellcheck --external-sources scripts/*.sh .ci/run
npm run --silent lint
npm run --silent types
(cd studio && install_node_modules && npm run --silent check)
cargo clippy --locked --all-targets -- -D warnings

say tests
cargo test --locked --no-run
cargo run --locked --quiet -- engines install || echo "the tests that need Lightpanda will be skipped" >&2
export AIRSTEP_TEST_SKIPS=$work/skips
status=0
targets=(--lib)
for file in tests/*.rs; do
  [ "$file" = tests/verdicts.rs ] || targets+=(--test "$(basename "$file" .rs)")
done
cargo test --locked --no-fail-fast "${targets[@]}" "$@" || status=$?
# Each of these tests fills every core by itself.
RUST_TEST_THREADS=1 cargo test --locked --test verdicts "$@" || status=$?

if [ -s "$AIRSTEP_TEST_SKIPS" ]; then
  say skipped
  sort -u "$AIRSTEP_TEST_SKIPS"
  echo "scripts/build-servo.sh builds Servo, and scripts/dist.sh builds dist/airstep."
fi
exit "$status"
