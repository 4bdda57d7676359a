# Tests the policy, and shows on the pull request what it would change. Its one secret is a viewer's token.
name: Review the policy

on: pull_request

permissions:
  contents: read
  pull-requests: write

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: ./.github/actions/install-holdgate
        with:
          url: ${{ vars.HOLDGATE_URL }}
          sha256: ${{ vars.HOLDGATE_PACKAGE_SHA256 }}

      - name: Test the policy
        run: holdgate policy test holdgate.yaml

      # The diff goes to a file and never to the log, where the runner would obey text that looks like one of its commands.
      - name: Work out what it changes
        env:
          HOLDGATE_URL: ${{ vars.HOLDGATE_URL }}
          HOLDGATE_ADMIN_TOKEN: ${{ secrets.HOLDGATE_VIEWER_TOKEN }}
        run: |
          if [ -n "$HOLDGATE_ADMIN_TOKEN" ]; then
            holdgate policy publish holdgate.yaml --dry-run --markdown > "$RUNNER_TEMP/diff.md"
          else
            # A fork gets no secret, so it is compared with the branch that it would be merged into.
            git worktree add --quiet --detach "$RUNNER_TEMP/base" HEAD^1
            holdgate policy diff holdgate.yaml "$RUNNER_TEMP/base/holdgate.yaml" --markdown > "$RUNNER_TEMP/diff.md"
          fi
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Comment on the pull request
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/diff.md" --edit-last --create-if-none
