"""The generated code of a rule, for people to read."""

from exgate.symbolic.engine.network import Network


def listing(network: Network, rule: str) -> str:
    parts = [
        (f"a change at {site.literal.where}", matcher.write(site))
        for matcher in network.matchers
        if matcher.rule == rule
        for site in matcher.sites
    ] + [("firing", acting.write()) for acting in network.rules if acting.rule.name == rule]
    return "\n\n".join(f"# rule {rule!r}: {role!r}\n{code.source}" for role, code in parts)
