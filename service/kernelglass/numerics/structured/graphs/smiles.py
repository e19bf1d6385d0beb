"""Reading a molecule from SMILES, with RDKit. Each atom but the hydrogens is a node, labelled with its element."""

import re
import threading
from dataclasses import replace

from kernelglass.numerics.structured.graphs.graph import Graph
from kernelglass.numerics.structured.graphs.molecules import without_hydrogens
from kernelglass.numerics.structured.kernel import UnfitValueError

LONGEST_SMILES = 5_000
MOST_RINGS = 200

# RDKit takes what follows a space for the molecule's name, so that "CC O" would be ethane.
_FOREIGN = re.compile(r"[^!-~]")
_LOG_LOCK = threading.Lock()  # RDKit has one log for the whole process


def is_smiles(value: object) -> bool:
    return isinstance(value, str) and not value.lstrip().startswith("{")


def read_smiles(text: str, with_hydrogens: bool = False) -> Graph:
    """It has all the hydrogens or none, whichever of them are written. They come after the other atoms."""
    if len(text) > LONGEST_SMILES:
        raise UnfitValueError(f"has {len(text):,} characters, but a SMILES may have at most {LONGEST_SMILES:,}")
    smiles = text.strip()
    if not smiles:
        raise UnfitValueError("is empty, but must be a SMILES or a node-link graph")
    indent = len(text) - len(text.lstrip())
    if foreign := _FOREIGN.search(smiles):
        raise UnfitValueError(f"is not a SMILES: it has {foreign[0]!a} at character {indent + foreign.start() + 1}")
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise UnfitValueError(
            "is text, and reading it as a SMILES needs RDKit. Give a node-link graph, or run this where the model is "
            "served: pip install 'kernelglass[chem]'"
        ) from None
    with _LOG_LOCK, rdBase.BlockLogs(), rdBase.CaptureErrorLog() as log:
        # Sanitising here would list all rings, and renumber the atoms that a message names.
        molecule = Chem.MolFromSmiles(smiles, sanitize=False)
        if molecule is None:
            raise UnfitValueError(f"is not a SMILES: {_reason(log.messages, indent)}")
        size = molecule.GetNumAtoms()
        if molecule.GetNumBonds() - size + len(Chem.GetMolFrags(molecule)) > MOST_RINGS:
            raise UnfitValueError(f"has more than {MOST_RINGS} rings; give it as a node-link graph")
        # Only the checks that can fail. Listing all rings, which the others need, can take exponential time.
        flags = Chem.SanitizeFlags
        tidying = flags.SANITIZE_CLEANUP | flags.SANITIZE_CLEANUP_ORGANOMETALLICS
        try:
            Chem.SanitizeMol(molecule, tidying | flags.SANITIZE_PROPERTIES | flags.SANITIZE_KEKULIZE)
        except (ValueError, RuntimeError) as error:
            reason = " ".join(str(error).split())[:200].rstrip(".")
            raise UnfitValueError(f"is not a possible molecule (atoms count from 0): {reason}") from None
    bonds = list(map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())))
    labels = [molecule.GetAtomWithIdx(atom).GetSymbol() for atom in range(size)]
    sources, targets = [bond.GetBeginAtomIdx() for bond in bonds], [bond.GetEndAtomIdx() for bond in bonds]
    bare = without_hydrogens(Graph(labels, sources, targets, range(size), smiles))
    count = len(bare.labels)
    if not with_hydrogens:
        return replace(bare, ids=range(count))
    kept, holders = set(bare.ids), []
    for place, atom in enumerate(map(molecule.GetAtomWithIdx, bare.ids)):
        lost = sum(other.GetIdx() not in kept for other in atom.GetNeighbors())
        holders += [place] * (atom.GetTotalNumHs() + lost)
    total = count + len(holders)
    labels = bare.labels + ["H"] * len(holders)
    return Graph(labels, bare.sources + holders, [*bare.targets, *range(count, total)], range(total), smiles)


def _reason(log: str, indent: int) -> str:
    """The cause and the place in RDKit's log, without its copy of the input."""
    cause = re.search(r"Parse Error: (.+?) (?:while parsing|for input)", log)
    place = re.search(r"around position (\d+)", log)
    return (cause[1] if cause else "it does not parse") + (
        f", near character {indent + int(place[1])}" if place else ""
    )
