"""The exam that people take in a browser. Each sitting is an ordinary run folder."""
