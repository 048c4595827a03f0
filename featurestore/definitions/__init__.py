"""A project's files, read: headers, templates, SQL trees and the catalog of types."""
