- id: sweepcheck
  name: sweepcheck
  description: Reviews the branch, with what is staged, against the default branch, offline. Needs sweepcheck on PATH.
  entry: sweepcheck check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
