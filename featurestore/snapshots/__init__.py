"""Training tables: building them, and opening them again."""
