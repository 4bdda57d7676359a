# yaml-language-server: $schema=../../schema/holdgate.schema.json
# For a daemon or CI job that runs its commands through the gate. See ../gates.md.
#   holdgate policy use orchestrator.yaml
#   holdgate run --gear fix-tests --stage verify -- npm test
#   holdgate emit gear_complete --gear fix-tests --reason condition_met
version: 1
mode: enforce
contact: "#dev-platform"
packs: [safety]

run:
  remove_env: ["AWS_*", "!AWS_REGION", "*_API_KEY"]

rules:
  - id: review-only-reads
    action: deny
    reason: The review stage changes nothing in the project.
    instead: Report the problem, and mend it in the next iteration.
    match:
      input: { stage: ^review$ }
      write: "**"
    examples:
      match:
        - { command: sed -i s/a/b/ src/index.ts, input: { stage: review } }
      pass:
        - { command: git diff, input: { stage: review } }
        - { command: sed -i s/a/b/ src/index.ts, input: { stage: implement } }

  - id: release-check
    action: deny
    reason: The release check failed.
    instead: Commit all changes, and publish from the release stage.
    match:
      run: { program: npm, subcommand: publish }
    script: [./orchestrator/release-check.sh]
    timeout: 20s
    examples:
      match: [npm publish --tag next]
      pass: [npm pack]

ops:
  notify:
    on_gear_stage_complete: &log
      - run: [./orchestrator/log-event.sh]
    on_gear_complete: *log
    on_task_complete: *log
    on_reject:
      - run: [./orchestrator/log-event.sh]
      # - webhook: https://ci.example.com/hooks/holdgate
