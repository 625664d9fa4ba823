#!/bin/sh
# Runs $AIRSTEP in a network of its own, which has only loopback.
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$AIRSTEP" "$@"
