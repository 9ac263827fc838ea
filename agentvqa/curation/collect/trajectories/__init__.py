"""Agents' logs as episodes. A format is one module, whose `read` yields its trajectories."""

FORMATS = ("agentnet", "agentnetbench", "aitw", "osworld", "playwright")
