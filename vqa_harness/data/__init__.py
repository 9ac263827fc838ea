"""Where items and users' files come from: the Hub, releases, tables and templates."""
