"""The means that everything else works with: a confined DuckDB, content hashes and files that appear whole."""
