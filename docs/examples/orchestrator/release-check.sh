#!/bin/sh
# Gets the gear, the stage and the command. Exit 0 passes, and what is printed is shown with a refusal.
set -eu
if [ "$2" != release ]; then
  echo "Only the release stage publishes, and this is: $2"
  exit 1
fi
changes=$(git status --porcelain)
if [ -n "$changes" ]; then
  echo 'There are uncommitted changes.'
  exit 1
fi
