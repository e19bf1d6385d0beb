"""A sequence in the layouts that biologists keep it in: FASTA, and the numbered lines of GenBank and EMBL."""

import re
from collections.abc import Iterable, Iterator

from kernelglass.numerics.structured.kernel import UnfitValueError

_OPENING = re.compile(r"LOCUS\s+\S+\s+\d+ (bp|aa)\b|ID {3}\S+;")
# The letters follow this heading. The rest of ORIGIN's line is a remark if the first letter is on the next.
_LAST_HEADING = re.compile(r"^[ \t]*(?:ORIGIN\b(?:.*\n(?=\s*1\s))?|SQ {3}Sequence .*)", re.MULTILINE)
_END = re.compile(r"(?<!\S)//(?!\S)")
_NUMBER = re.compile(r"[0-9]{1,12}")
_BLOCK = 10


def looks_like_fasta(line: str) -> bool:
    return line.lstrip().startswith(">")


def fasta_records(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Each record's lines with their numbers, but for blank lines and comments."""
    record: list[tuple[int, str]] = []
    for number, line in enumerate(lines, 1):
        if record and looks_like_fasta(line):
            yield record
            record = []
        if line.strip() and not line.lstrip().startswith(";"):
            record.append((number, line))
    yield record


def without_fasta_header(text: str) -> str:
    lines = text.splitlines()
    if not any(map(looks_like_fasta, lines)):
        return text
    (_, *body), *others = fasta_records(lines)
    if others:
        raise UnfitValueError(f"holds {len(others) + 1:,} FASTA records. Send one at a time, or each as an instance")
    if not body:
        raise UnfitValueError("is a FASTA header with no sequence. Put the letters on the next line")
    return "\n".join(line for _, line in body)


def without_numbering(text: str, are_nucleotides: bool) -> str:
    """The letters of a GenBank or EMBL record, whole or cut out of one. Any other text comes back as it is."""
    headings = list(_LAST_HEADING.finditer(text))
    is_record = bool(_OPENING.match(text.lstrip()))
    if is_record and not headings:
        raise UnfitValueError("is a GenBank or EMBL record with no sequence. Add its lines from ORIGIN or SQ to //")
    words = _END.split(text[headings[0].end() :] if headings else text)[0].split()
    # In DNA, no number or heading can be meant as letters. Other strings must have the whole look of a record.
    if not (is_record or are_nucleotides or _are_numbered_blocks(words)):
        return text
    if (records := max(len(headings), sum(bool(each.strip()) for each in _END.split(text)))) > 1:
        raise UnfitValueError(f"holds {records:,} GenBank records. Send one at a time, or each as an instance")
    _check_numbering(words)
    return "".join(word for word in words if not _NUMBER.fullmatch(word))


def _are_numbered_blocks(words: list[str]) -> bool:
    blocks = [word for word in words if not _NUMBER.fullmatch(word)]
    return 2 <= len(blocks) < len(words) and all(len(block) == _BLOCK for block in blocks[:-1])


def _check_numbering(words: list[str]) -> None:
    """Numbers that do not count the letters mean that a line was lost, or that two sequences ran together."""
    position = None
    for word in words:
        if not _NUMBER.fullmatch(word):
            position = None if position is None else position + len(word)
        elif position is None:
            position = int(word)
        elif int(word) != position:
            raise UnfitValueError(
                f"has the number {word} where its letters have reached {position}, so it lacks some or holds several "
                "records. Send one whole sequence, or remove the numbers"
            )
