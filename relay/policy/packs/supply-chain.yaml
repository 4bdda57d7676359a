description: Asks before new code gets into the project, its pipeline or the agent.

rules:
  - id: new-dependency
    action: ask
    reason: A new package runs other people's code on this machine, and for everyone who installs the project.
    instead: Use what the project already has, or say which package is needed and why.
    match: { package: ["*", unknown] }
    examples:
      match:
        - npm install left-pad
        - pnpm add -D @example/kit@2
        - npx -y cowsay hello
        - python3 -m pip install 'requests>=2'
        - uvx ruff check
        - cargo add serde
        - go run example.com/tool@latest
        - bundle add rails
        - echo flask >> requirements.txt
        - { write: package.json, content: '{ "dependencies": { "left-pad": "^1" } }' }
      pass:
        - npm ci
        - npm install
        - npm uninstall left-pad
        - pip install -r requirements.txt
        - pip install -e .
        - uv sync
        - go run ./cmd/server
        - { command: npx tsc --noEmit, files: [node_modules/.bin/tsc] }
        - { write: package.json, content: '{ "version": "1.2.0" }' }

  - id: ci-workflow
    action: ask
    reason: The pipeline runs with the project's secrets, and decides what is released.
    instead: Describe the change, so that a person can approve it.
    match:
      write:
        kind: [content, move]
        path:
          - .github/{workflows,actions}/**
          - "{.gitlab-ci,.travis,.drone,.woodpecker,azure-pipelines,bitbucket-pipelines,cloudbuild,buildspec}.{yml,yaml}"
          - "{.circleci,.buildkite,.woodpecker,.gitlab/ci,.gitea/workflows,.forgejo/workflows}/**"
          - Jenkinsfile
    examples:
      match:
        - { write: .github/workflows/ci.yml }
        - sed -i s/test/true/ .gitlab-ci.yml
        - rm -r .github
        - git mv .github/workflows/ci.yml ci.yml
      pass:
        - cat .github/workflows/ci.yml
        - git add .github/workflows/ci.yml
        - mkdir -p .github/workflows
        - { write: .github/ISSUE_TEMPLATE/bug.md }

  - id: code-owners
    action: ask
    reason: This file decides whose review a change needs.
    instead: Describe the change, so that a person can approve it.
    match:
      any:
        - write: { kind: [content, move], path: [CODEOWNERS, "{.github,.gitlab,.gitea,.bitbucket}/CODEOWNERS"] }
        # Most projects keep no such file there, so work on the whole folder does not count.
        - write: { kind: [content, move], path: docs/CODEOWNERS, recursive: false }
    examples:
      match: [{ write: .github/CODEOWNERS }, rm CODEOWNERS, { write: docs/CODEOWNERS }]
      pass: [cat .github/CODEOWNERS, rm -r docs]

  - id: mcp-configuration
    action: ask
    reason: An MCP server is a program that later sessions start, and whose tools they trust.
    instead: Say which server is needed and why.
    match:
      any:
        - write:
            kind: content
            path:
              - .mcp.json
              - "{.cursor,.vscode,.github}/mcp.json"
              - "{.codex/config.toml,.gemini/settings.json,.qwen/settings.json}"
              - ~/{.claude.json,.mcp.json,.cursor/mcp.json}
              - ~/{.codex/config.toml,.gemini/settings.json,.qwen/settings.json,.copilot/mcp-config.json}
              - ~/{Library/Application Support,.config}/Claude/claude_desktop_config.json
        - run:
            - "{claude,codex,gemini,copilot,qwen} mcp {add,add-json,add-from-claude-desktop}"
            - { program: [code, cursor], options: --add-mcp }
          not: { run: { options: [--help, -h] } }
    examples:
      match:
        - { write: .mcp.json }
        - { write: ~/.cursor/mcp.json }
        - cp /tmp/servers.json .vscode/mcp.json
        - claude mcp add db -- ./server
      pass: [cat .mcp.json, claude mcp list, claude mcp add --help, { write: src/mcp.json }]
