#!/bin/sh
# Stands in for adb, and under other names for the programs of a device. The test's own process answers for both.
PATH=$STAND_IN_PATH

ask() {
    call=$(mktemp -d "$STAND_IN/call.XXXXXX")
    mkfifo "$call/code"
    printf '%s\0' "$serial" "$@" >"$call/words"
    echo "$call" >"$STAND_IN/calls"
    read -r code <"$call/code"
    [ ! -s "$call/out" ] || cat "$call/out"
    [ ! -s "$call/err" ] || cat "$call/err" >&2
    return "$code"
}

case ${0##*/} in
adb) ;;
screenrecord)
    trap 'ask screenrecord finish "$1"; exit' INT
    ask screenrecord begin "$1" || exit
    while [ -d "$STAND_IN" ]; do sleep 0.05; done
    exit
    ;;
*)
    ask "${0##*/}" "$@"
    exit
    ;;
esac

if [ "$1" = -s ]; then
    export serial="$2"
    shift 2
fi
ask adb "$@" || exit
service=$1
shift
shell=$(command -v "$STAND_IN_SHELL")
PATH=$STAND_IN/device
case $service in
# As adb does, this joins the words with no escaping, for the device's shell to split again. With none, that reads its input.
shell)
    [ $# -gt 0 ] || exec "$shell"
    exec "$shell" -c "$*"
    ;;
# This escapes them, has one stream and passes on no exit code.
exec-out) "$@" 2>&1 || true ;;
esac
