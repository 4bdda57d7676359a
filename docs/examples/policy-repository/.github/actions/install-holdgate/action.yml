name: Install Holdgate
description: Fetches the fleet's package from its server, and runs it only if it has the hash that this repository names.

inputs:
  url:
    description: The fleet's server
    required: true
  sha256:
    description: From `holdgate fleet package --json`
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 24
    - shell: bash
      env:
        URL: ${{ inputs.url }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        mkdir -p "$RUNNER_TEMP/holdgate/bin"
        cd "$RUNNER_TEMP/holdgate"
        curl -fsS -o holdgate.tgz "${URL%/}/packages/$SHA256.tgz"
        echo "$SHA256  holdgate.tgz" | sha256sum --check --quiet
        tar -xzf holdgate.tgz
        chmod +x package/dist/holdgate.js
        ln -s ../package/dist/holdgate.js bin/holdgate
        echo "$PWD/bin" >> "$GITHUB_PATH"
