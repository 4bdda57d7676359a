# One company's policy. Each file under rules/ belongs to the team that answers for it, and none needs a script.
version: 1
mode: enforce
contact: "#dev-platform"
scope: { repos: ["github.com/example/*"] }
include: [lists.yaml, rules/*.yaml]
packs: [safety]
teams:
  sre: {}
