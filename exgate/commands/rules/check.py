"""`exgate rules check`: every problem in rule files, in one pass."""

from exgate.collector import seldom_collecting
from exgate.commands.output import print_json, print_text
from exgate.commands.rules.quick import parser_for

SUMMARY = "Find mistakes in rules and their tests. With a scenario, also names that its model or world lacks."


@seldom_collecting()
def main(arguments: list[str]) -> int:
    options = parser_for("check", SUMMARY).parse_intermixed_args(arguments)

    from exgate.scenarios.authoring.ahead import parsing_ahead

    with parsing_ahead(options.targets):
        from exgate.scenarios.authoring.checking import check
        from exgate.scenarios.authoring.project import Project
        from exgate.symbolic.language.functions import load_plugins
        from exgate.symbolic.language.spelling import counted

        project = Project(options.targets, load_plugins(options.plugin))

    findings, files, rules = check(project)
    if options.json:
        print_json({"files": files, "rules": rules, "findings": [finding.to_json() for finding in findings]})
    else:
        problems = counted(len(findings), "problem") if findings else "No problems"
        summary = f"{problems} in {counted(rules, 'rule')} ({counted(files, 'file')})."
        print_text("\n".join([*map(str, findings), summary]))
    return 1 if findings else 0
