"""Detecting a test cell that verifies nothing, because all of its test cases are hidden."""

import ast
import re

ASSERTION_FUNCTION_PATTERN = re.compile(r"assert|^(expect|require|numbers|unpack|raises)$")


def has_test_case(test_source: str) -> bool:
    """Return True if executing `test_source` can reach an assertion.

    >>> has_test_case("assert double(2) == 4")
    True
    >>> has_test_case("def verify(x):\\n    assert double(x) == 2 * x")
    False
    """
    try:
        pending_nodes: list[ast.AST] = [ast.parse(test_source)]
    except (SyntaxError, ValueError, RecursionError):
        return True  # such a test fails, so it cannot award unverified points
    unused_functions: dict[str, ast.FunctionDef] = {}
    used_names = set()
    while pending_nodes:
        node = pending_nodes.pop()
        if _is_assertion(node):
            return True
        if isinstance(node, ast.Name):
            used_names.add(node.id)
        # A decorator such as checks.exercise calls its function. Others run only if referenced.
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            unused_functions[node.name] = node
        else:
            pending_nodes.extend(ast.iter_child_nodes(node))
        for name in used_names.intersection(unused_functions):
            pending_nodes.extend(unused_functions.pop(name).body)
    return False


def _is_assertion(node: ast.AST) -> bool:
    match node:
        case ast.Assert() | ast.Raise():
            return True
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return bool(ASSERTION_FUNCTION_PATTERN.search(name))
    return False
