# Puts what was merged to the fleet's signers. It holds no signing key, so nothing here can change a device's policy.
name: Propose the policy

on:
  push:
    branches: [main]
    paths-ignore: ["**.md"]
  workflow_dispatch:

permissions:
  contents: read

concurrency: propose

defaults:
  run:
    shell: bash

jobs:
  propose:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    # Limit this environment to main, so that no pull request can read its secret.
    environment: fleet
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/install-holdgate
        with:
          url: ${{ vars.HOLDGATE_URL }}
          sha256: ${{ vars.HOLDGATE_PACKAGE_SHA256 }}

      # The commit's message is read from git into a quoted variable. Pasted into the script, it could run as code.
      - name: Propose it as a staged rollout
        env:
          HOLDGATE_URL: ${{ vars.HOLDGATE_URL }}
          HOLDGATE_ADMIN_TOKEN: ${{ secrets.HOLDGATE_ADMIN_TOKEN }}
        run: |
          message=$(git log -1 --format=%B)
          holdgate policy publish holdgate.yaml --rollout 10,50,100 --message="${message:0:1000}" --json \
            > "$RUNNER_TEMP/outcome.json"
          id=$(node -p 'JSON.parse(fs.readFileSync(0)).proposal?.id ?? ""' < "$RUNNER_TEMP/outcome.json")
          if [ -n "$id" ]; then
            echo "Each signer runs \`holdgate policy approve $id\`."
          else
            echo "The fleet has this policy already."
          fi | tee -a "$GITHUB_STEP_SUMMARY"
