# What the demo fleet adds to policy.yaml.
exceptions: { max: 4h, by: approver }
ops: { journal: {}, exit_hold: {}, activity: {}, knowledge: { share: repo } }
observed:
  id: review-new-dependencies
  action: ask
  reason: A person looks at every new dependency.
  match:
    run: { program: npm, subcommand: [install, i, add] }
added:
  id: reviewed-terraform
  action: deny
  reason: Terraform is applied from a reviewed plan.
  instead: Run terraform plan, and put its output in the pull request.
  match:
    run: { program: terraform, subcommand: apply }
