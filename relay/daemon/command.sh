#!/bin/sh
# Runs Holdgate with a Node that suits it, whichever one a project puts on PATH. `holdgate install` writes this file.
node=@NODE@
[ -x "$node" ] || node=node
@EXPORTS@
@SHIELD@
exec "$node" @CLI@ "$@"
