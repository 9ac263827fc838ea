"""The verbs that both commands share. Each imports its work only when it is called."""
