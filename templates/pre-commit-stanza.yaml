    - id: okf-@@event
      name: okf @@event
      entry: okf hook @@event
      language: system
      stages: [@@event]
      always_run: true
      pass_filenames: false
      verbose: true
