- id: featurestore-lint
  name: featurestore lint
  description: Prove that no feature, label or dataset uses the future.
  entry: featurestore lint --output-format concise
  language: python
  # A change to one file can break the proof of another, so the whole project is judged.
  pass_filenames: false
  files: (\.sql|featurestore\.toml|column_types\.json)$
