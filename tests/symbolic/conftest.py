from textwrap import dedent

import pytest

from exgate.symbolic import Document, Engine, load_rules


@pytest.fixture
def engine_for():
    """An engine for YAML text, which errors call rules.yaml. Its first line is line 1."""

    def make(text, *, functions=(), **options):
        return Engine(load_rules(Document(dedent(text).lstrip("\n"), "rules.yaml"), functions=functions), **options)

    return make
