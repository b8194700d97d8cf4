"""The built-in rule library: `include: [agent]` reads agent.yaml, and `agent/NAME` reads NAME.yaml."""
