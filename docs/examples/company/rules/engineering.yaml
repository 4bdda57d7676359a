rules:
  - id: new-dependency
    action: ask
    reason: A person approves each new dependency.
    owner: "#dev-platform"
    match: { package: "*" }
    examples:
      match: [npm install left-pad, uv add httpx]
      pass: [npm ci, npm uninstall left-pad]

  - id: banned-dependency
    action: deny
    reason: This package has carried malicious code.
    owner: "#dev-platform"
    match: { package: [{ list: banned-packages }] }
    examples:
      match: [npm install event-stream@3.3.6, pip install Colourama]
      pass: [npm install left-pad]

  - id: tests-before-push
    action: deny
    reason: The tests must pass after the last change to the code.
    instead: Run `npm test && git push`.
    owner: "#dev-platform"
    match: { run: git push, not: { state: tests_green } }
    examples:
      match:
        - npm test; git push
        - [{ command: npm test, failed: true }, git push]
        - [npm test, { write: src/index.ts }, git push]
      pass:
        - npm test && git push
        - [npm test, git commit -am Fix, git push]

  - id: many-deletions
    action: ask
    reason: This would make more than twenty files deleted in this session.
    owner: "#dev-platform"
    match: { delete: { path: ["{src,test,docs}/**"], kind: content } }
    limit: 20
    examples:
      match: [[{ command: rm src/a.ts src/b.ts, times: 10 }, rm src/index.ts]]
      pass: [[{ command: rm src/a.ts, times: 20 }]]
