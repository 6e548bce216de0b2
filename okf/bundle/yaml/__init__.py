"""Read and write YAML 1.2. Start with `reader`.

`native` gives the values quickly, and the positions when they are asked for. `reference` reads whatever `native`
cannot be trusted with, and explains invalid YAML. Both use `builder` for positions, and give a `values.YamlDocument`.
"""
