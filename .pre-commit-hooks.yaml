- id: cotenant-commit
  name: cotenant commit check
  description: Refuses sweeps, other writers' work, stale indexes, rewritten ledgers and broken manifests.
  entry: cotenant hook pre-commit
  language: golang
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
- id: cotenant-push
  name: cotenant push check
  description: Refuses a push that would drop commits from the remote.
  entry: cotenant hook pre-push
  language: golang
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"
