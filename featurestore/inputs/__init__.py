"""The one place where raw data is read: files and data frames, as typed relations."""
