description: The publishing pack.
rules: []
