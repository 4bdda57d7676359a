description: The safety pack.
rules: []
