"""AgentVQA's items: the published layout, ours, and the dataset builder."""
