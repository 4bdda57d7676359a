# yaml-language-server: $schema=../../schema/holdgate.schema.json
# For several agents at work in one checkout. See ../coordination.md.
version: 1
mode: enforce
contact: "#dev-platform"
packs: [safety]

rules:
  # Reservations cover the files that a call names, and these name none.
  - id: shared-tree
    action: deny
    reason: Other agents have uncommitted work in this checkout.
    instead: Stage your own files by name. For another branch, use `git worktree add`.
    match:
      any:
        - { run: [git switch, git stash], not: { run: [git stash list, git stash show] } }
        - run: { program: git, subcommand: [add, commit], options: [--all, -a, -A] }
        - run: { program: git, subcommand: add, operands: "." }
    examples:
      match: [git stash, git switch main, git add -A, git add ., git commit -am "Fix tax"]
      pass: [git add src/tax.ts, git commit -m "Fix tax", git stash list, git worktree add ../hotfix]

ops:
  session_context:
    text: >-
      Other agents work in this checkout. `holdgate task list` shows who does what, `holdgate reserve PATH` keeps a
      folder for a larger change, and `holdgate mail send TEXT` reaches the others.
  task_guard: { strict: true }
  file_guard: { strict: true, ttl: 20m }
  mail: {}
  plan_sync: { import_tasks: true }
  test_feedback:
    suites:
      - { paths: ["src/**", "test/**"], run: [npm, test] }
  knowledge:
    packs:
      - name: migrations
        keywords: [migration, schema change]
        paths: ["db/**"]
        text: A column is removed in two releases. The first stops reading it, and the second drops it.
      - name: codebase
        index:
          src/billing: Amounts are whole cents. Rates are basis points.
          src/api: Every route has a contract test in test/contracts.
