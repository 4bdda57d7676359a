version: 1
mode: enforce
contact: "#dev-platform"
scope: { repos: ["github.com/example/*"] }
packs: [safety]
rules:
  - id: no-prod-changes
    action: deny
    reason: Production changes go through the deploy pipeline.
    instead: Open a pull request against infra/.
    match:
      run: { program: kubectl, subcommand: [apply, delete], options: { --context: "prod*" } }
    examples:
      match: ["kubectl --context prod-eu apply -f web.yaml"]
      pass: ["kubectl --context prod-eu get pods"]
  - id: frozen-migrations
    action: deny
    reason: Applied migrations never change.
    instead: Describe the change, and a person will add a migration.
    match: { write: ["migrations/**"] }
    examples:
      match: ["sed -i s/int/bigint/ migrations/001.sql"]
      pass: ["cat migrations/001.sql"]
