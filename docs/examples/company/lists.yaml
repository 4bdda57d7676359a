lists:
  local-hosts: [localhost, 127.0.0.1]
  approved-hosts: [{ list: local-hosts }, "*.example.com", github.com, "*.github.com", registry.npmjs.org, pypi.org]
  approved-servers: [mcp__github__*, mcp__prod_db__*, mcp__holdgate__*]
  banned-packages: [event-stream, colourama]
  production-repos: [github.com/example/shop, github.com/example/billing]
