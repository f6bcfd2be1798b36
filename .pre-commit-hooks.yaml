- id: sweepcheck
  name: sweepcheck
  description: Reviews the branch against the default branch, offline. Needs sweepcheck on PATH.
  entry: sweepcheck check
  language: system
  pass_filenames: false
  always_run: true
