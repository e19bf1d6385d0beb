"""A text as the model read it."""

from dataclasses import dataclass

from kernelglass.results.fields import about


@dataclass(kw_only=True)
class Word:
    """A word or n-gram that the model knows and the text has."""

    word: str = about("As the model spells it.")
    keys: list[str] = about("Its names in this explanation's attributions and `distance_by_feature`, if it has any.")
    spans: list[list[int]] = about("Where it stands: each start and end, in Unicode code points from 0.")


@dataclass(kw_only=True)
class Text:
    """The known words of one text feature."""

    feature: str = about("Its name.")
    words: list[Word] = about("In the order in which they first appear.")
    up_to: int = about("How many characters were searched for them. The model itself reads the whole text.")
