description: The secrets pack.
rules: []
