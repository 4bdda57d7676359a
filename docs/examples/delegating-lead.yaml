# yaml-language-server: $schema=../../schema/holdgate.schema.json
# For a lead that plans and reviews, while its subagents make the changes. See ../ops.md.
version: 1
mode: enforce
contact: "#dev-platform"
packs: [safety]

rules:
  - id: lead-pushes
    action: deny
    reason: The lead reviews a change before it leaves the machine.
    instead: Commit, and say so in your result.
    match: { actor: subagent, run: git push }
    examples:
      match: [{ command: git push origin fix-tax, actor: subagent }]
      pass: [git push origin fix-tax, { command: git commit -m "Fix tax", actor: subagent }]

ops:
  session_context:
    text: The lead plans, delegates and reviews. Subagents change the files, and end with what they found.
  delegation:
    roster:
      - { agent: frontend, paths: ["web/**"] }
      - { agent: database, paths: ["db/**", "**/*.sql"] }
  # Two subagents never edit one file at once.
  file_guard: { strict: true }
  # What they report is kept, and comes back after the lead's context is compacted.
  journal: {}
  snapshot: {}
