#!/bin/sh
# Gets the event as one line of JSON on stdin.
cat >>"$HOME/holdgate-events.jsonl"
