"""The SQLite ledger of a project's snapshots and runs."""
