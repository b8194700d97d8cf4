"""Applies `--set KEY=VALUE` to a scenario's nodes."""

from copy import copy

from exgate.errors import InputError, Location, suggest
from exgate.symbolic.language.document import MAX_DEPTH, Document, Node

SOURCE = "--set"


def apply_override(root: Node, setting: str) -> None:
    """KEY is a path with dots. In a list, a step is an index from 0, or the key that one of its items has."""
    key, equals, text = setting.partition("=")
    steps = key.split(".")
    if not equals or not all(step.strip() for step in steps) or len(steps) > MAX_DEPTH:
        where = Location(SOURCE, 1, 1, len(setting), setting)
        raise InputError("write KEY=VALUE, such as world.clutter=0.7.", where)
    # Only what opens like YAML is parsed as such, so that a path may hold any character.
    is_yaml = text.lstrip().startswith(("[", "{", '"', "'"))
    try:
        document = Document(" " * (len(key) + 1) + text if is_yaml else "", SOURCE)
    except InputError as error:
        raise InputError(error.message, error.where and error.where._replace(text=setting)) from None
    document.lines = setting.split("\n")
    if document.errors:
        raise document.errors[0]
    value = document.root if is_yaml else Node(document, text.strip(), 0, len(key) + 1)

    node, column = root, 0
    for number, step in enumerate(steps, 1):
        name = Node(document, step.strip(), 0, column)
        node = _child(node, name, value if number == len(steps) else None)
        column += len(step) + 1


def _child(parent: Node, name: Node, value: Node | None) -> Node:
    """The node under this name, which is made if it is missing, and replaced if there is a value."""
    parent.value = copy(parent.value)  # an alias shares it with its anchor
    if parent.is_sequence:
        if not name.value.isdecimal():
            return _child(_item_with(parent, name), name, value)
        if (index := int(name.value)) >= len(parent.value):
            raise name.error(f"there is no item {index}: this list has {len(parent.value)}, counted from 0.")
        parent.value[index] = value or copy(parent.value[index])
        return parent.items()[index]
    if parent.is_scalar:
        if not parent.is_null:
            raise name.error(f"'{parent.value}' is a single value, so it has no key '{name.value}'.")
        parent.value = {}
    old = parent.value.get(name.value)
    child: Node = value or copy(old) or Node(name.document, {}, 0, name.column)
    if value or not old:
        child.key = name
    parent.value[name.value] = child
    return child


def _item_with(parent: Node, name: Node) -> Node:
    for index, item in enumerate(parent.items()):
        if item.is_scalar and item.value == name.value:  # an include that sets no parameter yet
            parent.value[index] = Node(item.document, {}, item.line, item.column)
            return parent.items()[index]
        if item.is_mapping and name.value in item.value:
            parent.value[index] = copy(item)
            return parent.items()[index]
    if parent.key and parent.key.value == "rules":  # a library that another one includes
        parent.value.append(Node(name.document, {}, 0, name.column))
        return parent.items()[-1]
    known = [key for item in parent.items() for key in (item.value if item.is_mapping else [str(item.data())])]
    raise name.error(f"this list has no item '{name.value}'.{suggest(name.value, known)}")
