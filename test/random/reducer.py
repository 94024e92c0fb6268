"""Shrinks a failing case for as long as it fails in the same way."""
import re
from collections.abc import Iterator

from compare import MODES, Checker, Fault
from features import SORTS
from program import Program
from tree import BLOCK, STATEMENT, Case, Node


def replacements(node: Node) -> Iterator[Node]:
    if node.sort == STATEMENT:
        yield Node("", ())
        yield from (inner for inner in node.walk() if inner.sort == BLOCK)
    elif node.sort in SORTS:
        if node.text != SORTS[node.sort].simplest:
            yield Node("", (SORTS[node.sort].simplest,))
        smaller = [inner for inner in node.walk() if inner.sort == node.sort and inner is not node]
        yield from sorted(smaller, key=lambda inner: -len(inner.text))[:3]


def binds_every_name(case: Case) -> bool:
    """A quick test that spares the compiler most of the candidates that it would refuse."""
    nodes = list(case.walk())
    text = " ".join(part for node in nodes for part in node.parts if isinstance(part, str))
    return set(re.findall(r"\bv\d+\b", text)) <= {name for node in nodes for name in node.binds}


def shrink_node(checker: Checker, fault: Fault, node: Node) -> Fault | None:
    for replacement in replacements(node):
        candidate = fault.program.cases[0].replacing(node, replacement)
        if not binds_every_name(candidate):
            continue
        checker.ill_conditioned.discard(candidate.number)
        for found in checker.faults(Program(fault.program.size, [candidate]), [fault.mode] * (fault.mode in MODES)):
            if (found.mode, found.kind()) == (fault.mode, fault.kind()):
                return found
    return None


def reduce(checker: Checker, fault: Fault) -> Fault:
    """Tries the largest nodes first. A node whose text has changed is tried again."""
    needed: set[tuple[str, str]] = set()
    while len(fault.program.cases) == 1:
        nodes = [node for node in fault.program.cases[0].walk() if node.sort and (node.sort, node.text) not in needed]
        if not nodes:
            break
        node = max(nodes, key=lambda node: len(node.text) * (10 if node.sort == STATEMENT else 1))
        if smaller := shrink_node(checker, fault, node):
            fault = smaller
        else:
            needed.add((node.sort, node.text))
    return fault
