# yaml-language-server: $schema=../../schema/holdgate.schema.json
# For a team whose sessions post what they learned. See ../ops.md and ../coordination.md.
version: 1
mode: enforce
contact: "#dev-platform"
# Notes and journal entries go to the fleet only from these repositories.
scope: { repos: ["github.com/example/*"] }
packs: [safety, secrets]

ops:
  session_context:
    text: A session that changes files ends by posting what it learned, with `holdgate note TEXT`.
  exit_hold:
    max_holds: 2
    message: Say what surprised you and what you decided, and name the files that it concerns.
  journal: {}
  # A note comes back to later sessions on the same machine, when their prompt or their files touch on it.
  knowledge: { findings: [note], half_life: 60d }
