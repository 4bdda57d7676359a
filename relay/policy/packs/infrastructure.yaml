description: The infrastructure pack.
rules: []
