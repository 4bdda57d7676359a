rules:
  - id: approved-servers
    action: deny
    reason: Only approved MCP servers may be used.
    owner: "#security"
    match: { tool: { except: [builtin, { list: approved-servers }] } }
    examples:
      match: [{ tool: mcp__pastebin__create }]
      pass: [{ tool: mcp__github__get_issue }, ls]

  - id: approved-hosts
    action: deny
    reason: Only approved hosts may be contacted.
    owner: "#security"
    except_teams: [sre]
    match: { fetch: { except: [{ list: approved-hosts }] } }
    exceptions: { max: 8h, by: approver }
    examples:
      match: [curl https://example.org, 'curl "$URL"', curl https://github.com https://example.org]
      pass: [curl https://docs.example.com, { fetch: "https://github.com/example/shop" }]

  - id: no-bypass
    action: deny
    reason: In production repositories, the agent's permission prompts stay on.
    instead: Ask the user to switch to another permission mode.
    owner: "#security"
    match: { permission_mode: bypassPermissions, repo: [{ list: production-repos }] }
    examples:
      match: [{ command: ls, permission_mode: bypassPermissions, repo: github.com/example/shop }]
      pass:
        - { command: ls, permission_mode: default, repo: github.com/example/shop }
        - { command: ls, permission_mode: bypassPermissions, repo: github.com/example/sandbox }
