"""AgentVQA: can a vision-language model read the visual state that an agent acts on?"""
