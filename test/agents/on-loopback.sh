#!/bin/sh
# Runs a command with no network but loopback, so that no client can reach its maker, whatever its settings say.
if bwrap --dev-bind / / --unshare-net true 2>/dev/null; then
  export HOLDGATE_TEST_LOOPBACK=1
  exec bwrap --dev-bind / / --unshare-net --die-with-parent "$@"
fi
echo "Bubblewrap is missing or refused, so only the clients' own settings keep them on loopback." >&2
exec "$@"
