"""The programs of the breadth benchmark are text, which no linter reads."""

import ast
from string import Template

from benchmarks.breadth.__main__ import FEATURES, main


def test_all_that_its_programs_import_is_there(data):
    from benchmarks.breadth import inputs

    for feature in FEATURES.values():
        for way in ("command", "python", "floor"):
            text = Template(feature.get(way, ""))
            assert all(name == "n" or hasattr(inputs, name) for name in text.get_identifiers())
            if way != "command":
                program = ast.parse(text.substitute(dict.fromkeys(text.get_identifiers(), 1)))
                program.body = [line for line in program.body if isinstance(line, ast.Import | ast.ImportFrom)]
                exec(compile(program, "features.toml", "exec"), {})


def test_a_row_has_a_cost_for_each_way(data, capsys):
    main(["run", "--size", "small", "--cpu"])
    name, size, *costs = capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    command, python, floor = (float(cost.split()[0]) for cost in costs)
    assert (name, size) == ("run", "20 ticks")
    assert min(command, python, floor) > 0
