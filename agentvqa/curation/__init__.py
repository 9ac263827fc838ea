"""Build a release from an agent's episodes: collect, construct, screen, curate, verify."""
