"""Trees in Penn brackets, such as (S (NP (D the) (N dog)) (V runs)). Nothing here recurses."""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import islice
from typing import Any

from kernelglass.numerics.structured.kernel import StructuredKernel, UnfitValueError
from kernelglass.numerics.structured.labels import LONGEST_LABEL, label_complaint

# With a decay of at most 1, K is below 2^998 fragments times 2^20 pairs of nodes. So this limit rules out overflow.
MOST_NODES = 1_000
LONGEST_TEXT = 250_000

_TOKEN = re.compile(r"[()]|[^\s()]+")
_EXAMPLE = "(S (NP (D the) (N dog)) (V runs))"


@dataclass(frozen=True, slots=True)
class Tree:
    """Nodes are numbered in preorder."""

    labels: list[str]
    children: list[list[int]]
    # The label and the children's labels of each node that has children. A child comes before its parent.
    productions: dict[int, str]

    def brackets(self, root: int = 0, opened: Container[int] | None = None) -> str:
        """The text from `root` down, with the children of only the nodes in `opened`, if that is given."""
        pieces, waiting = [], [root]
        while waiting:
            node = waiting.pop()
            if node < 0:
                pieces.append(")")
            elif node in (self.productions if opened is None else opened):
                pieces.append(f" ({self.labels[node]}")
                waiting += [-1, *reversed(self.children[node])]
            else:
                pieces.append(f" {self.labels[node]}")
        return "".join(pieces)[1:]


class TreeKernel(StructuredKernel):
    type = "tree"

    def read(self, value: Any) -> Tree:
        if not isinstance(value, str):
            raise UnfitValueError(f'must be a tree in brackets, such as "{_EXAMPLE}"')
        return parse(value)

    def text(self, item: Tree) -> str:
        return item.brackets()


def parse(text: str) -> Tree:
    """A leaf may have brackets of its own, and the whole may have an outer pair with no label, as in treebanks."""
    if len(text) > LONGEST_TEXT:
        raise UnfitValueError(f"has {len(text):,} characters, but a tree may have at most {LONGEST_TEXT:,}")
    tokens = text.replace("(", " ( ").replace(")", " ) ").split()
    if not tokens:
        raise UnfitValueError(f'is empty, but must be a tree in brackets, such as "{_EXAMPLE}"')
    if tokens[0] != "(":
        raise _fault(text, 0, 'has a word where a tree must begin with "("')
    wrapped = tokens[:2] == ["(", "("]
    tree, end = _first_tree(text, tokens, int(wrapped))
    if wrapped and end == len(tokens):
        raise _fault(text, 0, "has a bracket that is never closed")
    if wrapped and tokens[end] == ")":
        end += 1
    if end < len(tokens):
        extra = "a closing bracket that matches none" if tokens[end] == ")" else "more text after the end of the tree"
        raise _fault(text, end, f"has {extra}")
    if not text.isascii() or max(map(len, tree.labels)) > LONGEST_LABEL:
        for place, token in enumerate(tokens):
            if complaint := label_complaint(token):
                raise _fault(text, place, f"has {complaint}")
    if not tree.productions:
        raise UnfitValueError("is a single node, but a tree kernel needs a node with children")
    return tree


def _first_tree(text: str, tokens: list[str], start: int) -> tuple[Tree, int]:
    """The tree that opens at the token `start`, and the place of the token after it."""
    labels: list[str] = []
    children: list[list[int]] = []
    productions: dict[int, str] = {}
    unclosed: list[tuple[int, int]] = []  # a node, and the place of its bracket
    opening = False
    for place, token in enumerate(tokens[start:], start):
        if token != "(" and token != ")":
            node = len(labels)
            if node == MOST_NODES:
                raise _fault(text, place, f"passes the limit of {MOST_NODES:,} nodes")
            if unclosed:
                children[unclosed[-1][0]].append(node)
            if opening:
                unclosed.append((node, place - 1))
            labels.append(token)
            children.append([])
            opening = False
        elif opening:
            raise _fault(text, place - 1, "has a bracket with no label")
        elif token == "(":
            opening = True
        else:
            node = unclosed.pop()[0]
            if children[node]:
                productions[node] = " ".join([labels[node], *[labels[child] for child in children[node]]])
            if not unclosed:
                return Tree(labels, children, productions), place + 1
    raise _fault(text, len(tokens) - 1 if opening else unclosed[-1][1], "has a bracket that is never closed")


def _fault(text: str, place: int, complaint: str) -> UnfitValueError:
    token = next(islice(_TOKEN.finditer(text), place, None))
    return UnfitValueError(f"{complaint}, at character {token.start() + 1}")
