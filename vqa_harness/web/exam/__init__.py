"""The exam that people take in a browser. Each run is an ordinary run folder."""
