"""How a model's training strings, trees or graphs were written, so that a new one is read the same way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.core.quoting import quoted
from kernelglass.inputs.sequences import without_fasta_header, without_numbering
from kernelglass.inputs.strings import Strings
from kernelglass.numerics.structured.graphs import molecules
from kernelglass.numerics.structured.graphs.graph import Graph
from kernelglass.numerics.structured.graphs.smiles import is_smiles, read_smiles
from kernelglass.numerics.structured.kernel import StructuredKernel, UnfitValueError
from kernelglass.numerics.structured.trees.brackets import Tree

# Shares of new labels in an ordinary value. Below the first the set is all but complete, as DNA's letters are.
# Above the second, as with words, an ordinary value may well be mostly new.
_COMPLETE, _OPEN = 0.005, 0.1
_STRAY = 0.05  # of a string's letters
_NUCLEOTIDES = frozenset("ACGTUNRYKMSWBDHV-.")
_FEWEST_TO_HIDE_AMONG = 3


@part("known_labels")
class KnownLabels:
    """The letters, or the labels of one kind of node, that training had."""

    labels: Strings
    new_share: float  # Good and Turing's estimate: the share of occurrences whose label no other row has

    @classmethod
    def of(cls, rows: Iterable[Sequence[str]]) -> "KnownLabels":
        occurrences, holders = Counter[str](), Counter[str]()
        for row in checked(rows):
            occurrences.update(row)
            holders.update(set(row))
        alone = sum(occurrences[label] for label, count in holders.items() if count == 1)
        return cls(Strings.of(sorted(holders)), alone / occurrences.total())

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset(self.labels)

    def foreign(self, labels: Sequence[str]) -> list[str]:
        return [] if self.known.issuperset(labels) else [label for label in labels if label not in self.known]

    def are_too_many(self, foreign: int, total: int) -> bool:
        return foreign == total if self.new_share > _OPEN else 2 * foreign > total


class Reading(NamedTuple):
    item: Any
    change: str | None = None  # for the warning `normalized`


class Conventions:
    """A part for the compiled cache only."""

    kernel: StructuredKernel
    labels: KnownLabels

    def read(self, value: Any) -> Reading:
        return Reading(self.kernel.read(value))

    def listed(self) -> dict[str, KnownLabels]:
        """What the card lists, by the name of its field."""
        return {"labels": self.labels}

    def are_plain(self, strings: list[str]) -> bool:
        """Whether it is plain at a glance that none of these needs `read` or `judge`."""
        return False

    def judge(self, item: Any, hidden: bool) -> str | None:
        """Refuses an item that is mostly foreign, and else gives a warning's message if a part of it is."""
        raise NotImplementedError

    def _refuse(self, foreign: list[str], total: int, noun: str, hidden: bool) -> None:
        advice = f"Send the kind of {self.kernel.type} that the model was trained on, written the same way"
        if not hidden:
            count = f"{len(foreign):,} of its {total:,} {noun}, such as {quoted(foreign[0])}"
            raise UnfitValueError(f"is mostly foreign to the model, which does not know {count}. {advice}")
        if len(set(foreign)) >= _FEWEST_TO_HIDE_AMONG:  # or the refusal itself would say which are unknown
            raise UnfitValueError(f"is mostly foreign to the model. {advice}")


@part("string_conventions")
class StringConventions(Conventions):
    kernel: StructuredKernel
    labels: KnownLabels

    @cached_property
    def _letters(self) -> str:
        return "".join(self.labels.labels)

    @cached_property
    def _ascii(self) -> bytes:
        return self._letters.encode("ascii", "ignore")

    @cached_property
    def _has_space(self) -> bool:
        return any(map(str.isspace, self._letters))

    @cached_property
    def _other_base(self) -> tuple[str, str] | None:
        """For a model of DNA, RNA's own letter and the one that it stands for, and the other way round."""
        letters = self._letters.upper()
        if not _are_nucleotides(letters) or ("T" in letters) == ("U" in letters):
            return None
        other, own = "UT" if "T" in letters else "TU"
        return (other.lower(), own.lower()) if self._letters.islower() else (other, own)

    def are_plain(self, strings: list[str]) -> bool:
        return not "".join(strings).encode(errors="surrogatepass").translate(None, self._ascii)

    def read(self, value: Any) -> Reading:
        if not isinstance(value, str):
            return super().read(value)
        text = value
        if not self._has_space:
            if ">" not in self.labels.known:
                text = without_fasta_header(text)
            if self.labels.known.isdisjoint("0123456789/"):
                text = without_numbering(text, _are_nucleotides(self._letters))
            text = "".join(text.split())
        if self._letters.isupper():
            text = text.upper()
        elif self._letters.islower():
            text = text.lower()
        if self._other_base and self._other_base[1] not in text:
            text = text.replace(*self._other_base)
        change = "The string was rewritten as the training strings are written, as to case, white space and the like."
        return Reading(self.kernel.read(text), None if text == value else change)

    def judge(self, item: str, hidden: bool) -> str | None:
        if not (foreign := self.labels.foreign(item)):
            return None
        if self.labels.are_too_many(len(foreign), len(item)) or self._spoils_most_windows(item, len(foreign)):
            self._refuse(foreign, len(item), "letters", hidden)
        place = f"{quoted(foreign[0])} at position {item.index(foreign[0]) + 1:,}"
        return f"The string has a letter that the model does not know, such as {place}. It matches nothing."

    def _spoils_most_windows(self, item: str, count: int) -> bool:
        """A fourth of the letters, if scattered, leave few windows of five that can match."""
        is_stray = count <= max(1, _STRAY * len(item)) or self.labels.new_share > _COMPLETE
        if is_stray or self.kernel.name not in ("spectrum", "mismatch"):
            return False
        options = self.kernel.options()
        so_far = np.cumsum([0, *(letter not in self.labels.known for letter in item)])
        in_window = so_far[options["length"] :] - so_far[: -options["length"]]
        return bool(np.mean(in_window > options.get("mismatches", 0)) > 0.5)


def _are_nucleotides(letters: str) -> bool:
    return set("ACG") <= set(letters.upper()) <= _NUCLEOTIDES


def written_alike(strings: list[str]) -> list[str]:
    """DNA or RNA to train on, in one case and without white space. One masked row would otherwise make case count."""
    letters = "".join(letter for letter in set("".join(strings)) if not letter.isspace())
    if not _are_nucleotides(letters):
        return strings
    bare = ["".join(string.split()) for string in strings]
    return bare if letters.islower() else [string.upper() for string in bare]


@part("tree_conventions")
class TreeConventions(Conventions):
    kernel: StructuredKernel
    labels: KnownLabels  # of nodes with children
    leaves: KnownLabels

    def listed(self) -> dict[str, KnownLabels]:
        return {"labels": self.labels, "leaves": self.leaves}

    def judge(self, item: Tree, hidden: bool) -> str | None:
        inner, leaves = _inner_labels(item), _leaf_labels(item)
        foreign, new_leaves = self.labels.foreign(inner), self.leaves.foreign(leaves)
        if self.labels.are_too_many(len(foreign), len(inner)):
            self._refuse(foreign, len(inner), "inner nodes' labels", hidden)
        # Where the leaves are a language's words, a few new ones are nothing to remark on.
        if self.leaves.new_share <= _COMPLETE or len(new_leaves) == len(leaves):
            foreign += new_leaves
        if not hidden and self.leaves.new_share <= _COMPLETE and 2 * len(foreign) > len(item.labels):
            self._refuse(foreign, len(item.labels), "labels", hidden)
        return _of_labels("tree", foreign)


def _inner_labels(tree: Tree) -> list[str]:
    return [label for label, children in zip(tree.labels, tree.children, strict=True) if children]


def _leaf_labels(tree: Tree) -> list[str]:
    return [label for label, children in zip(tree.labels, tree.children, strict=True) if not children]


@part("graph_conventions")
class GraphConventions(Conventions):
    kernel: StructuredKernel
    labels: KnownLabels
    drops_hydrogens: bool  # the training graphs are molecules without them
    adds_hydrogens: bool  # they are molecules with all of them

    def read(self, value: Any) -> Reading:
        if self.adds_hydrogens and is_smiles(value):
            return Reading(self.kernel.read(read_smiles(value, with_hydrogens=True).node_link()))
        graph = self.kernel.read(value)
        if self.adds_hydrogens and molecules.is_skeleton(graph):
            raise UnfitValueError("has no hydrogens, but the training molecules do. Add their nodes, or send a SMILES")
        if not self.drops_hydrogens or (bare := molecules.without_hydrogens(graph)) is graph:
            return Reading(graph)
        return Reading(self.kernel.read(bare.node_link()), "Hydrogens were left out, as in the training molecules.")

    def judge(self, item: Graph, hidden: bool) -> str | None:
        foreign = self.labels.foreign(item.labels)
        if self.labels.are_too_many(len(foreign), len(item.labels)):
            self._refuse(foreign, len(item.labels), "nodes' labels", hidden)
        return _of_labels("graph", foreign)


def _of_labels(kind: str, foreign: list[str]) -> str | None:
    if not foreign:
        return None
    return f"The {kind} has a label that the model does not know, such as {quoted(foreign[0])}. It matches nothing."


def conventions_of(kernel: StructuredKernel, texts: Strings) -> Conventions:
    """`texts` are the training values, as they are stored."""
    if kernel.type == "string":
        alphabet = kernel.options().get("alphabet")
        letters = KnownLabels(Strings.of(sorted(set(alphabet))), 0.0) if alphabet else KnownLabels.of(texts)
        return StringConventions(kernel, letters)
    items = kernel.read_all(list(texts))
    if kernel.type == "tree":
        inner, leaves = KnownLabels.of(map(_inner_labels, items)), KnownLabels.of(map(_leaf_labels, items))
        return TreeConventions(kernel, inner, leaves)
    labels = KnownLabels.of(graph.labels for graph in items)
    are_molecules = molecules.are_elements(labels.known) or all(graph.smiles for graph in items)
    hydrogens = sum(len(molecules.bound_hydrogens(graph)) for graph in items)
    carbons = sum(graph.labels.count("C") for graph in items)
    # Whole organic molecules have more than one hydrogen for two carbons. Those written for stereochemistry are few.
    are_whole = 2 * hydrogens > carbons and not any(map(molecules.is_skeleton, items))
    return GraphConventions(kernel, labels, are_molecules and not hydrogens, are_molecules and are_whole)
