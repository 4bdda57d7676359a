version: 1
mode: enforce
contact: "#platform"
scope: { repos: ["github.com/example/*"] }
packs: [safety]
include: [rules/*.yaml]
