rules:
  - id: publish-from-ci
    action: deny
    reason: Packages are published by CI.
    instead: Open a pull request that raises the version.
    match: { run: npm publish }
    examples:
      match: [npm publish]
      pass: [npm pack]
