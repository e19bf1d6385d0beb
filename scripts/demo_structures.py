"""Generated strings, trees and graphs for the demos. Each set hides one pattern, which the shares should find."""

from random import Random

from rdkit import Chem

_NOUNS = ("dog", "cat", "child", "farmer", "penguin", "seal", "teacher", "goat")
_ADJECTIVES = ("old", "small", "hungry", "quiet")
_PLACES = ("river", "gate", "shore", "barn")
_VERBS = (("chased", "chasing"), ("watched", "watching"), ("followed", "following"), ("helped", "helping"))


def promoter(random: Random, label: str) -> str:
    """Sixty letters of DNA. A promoter has a TATA box somewhere."""
    letters = random.choices("ACGT", weights=(2, 3, 3, 2), k=60)
    if label == "promoter":
        start = random.randrange(10, 40)
        letters[start : start + 8] = f"TATAAA{random.choice('AAT')}{random.choice('AG')}"
    return "".join(letters)


def sentence(random: Random, label: str) -> str:
    """A parsed sentence. Both voices may have "was" and "by", so that no single word gives it away."""

    def noun_phrase() -> str:
        adjective = f" (ADJ {random.choice(_ADJECTIVES)})" * (random.random() < 0.3)
        return f"(NP (D the){adjective} (N {random.choice(_NOUNS)}))"

    past, ongoing = random.choice(_VERBS)
    place = f"(PP (P {random.choice(('by', 'near'))}) (NP (D the) (N {random.choice(_PLACES)})))"
    if label == "passive":
        verb_phrase = f"(VP (AUX was) (VP (V {past}) {random.choice((f'(PP (P by) {noun_phrase()})', place))}))"
    else:
        rest = noun_phrase() + f" {place}" * (random.random() < 0.4)
        verb_phrase = random.choice((f"(VP (V {past}) {rest})", f"(VP (AUX was) (VP (V {ongoing}) {rest}))"))
    return f"(S {noun_phrase()} {verb_phrase})"


def molecule(random: Random, label: str) -> str:
    """A SMILES: six carbons with branches. All have two oxygens, which in an acid end on the same carbon."""
    is_ring = random.random() < 0.7
    carbons = ["c1", "c", "c", "c", "c", "c1"] if is_ring else ["C"] * 6
    first, second, third = random.sample(range(6), 3)
    arm = "C" * random.randint(1, 3)
    if label == "acid":
        carbons[first] += f"({arm}(=O)O)"
    elif random.random() < 0.5:
        carbons[first] += f"({arm}(=O)OC)"  # an ester
    else:
        carbons[first] += f"({arm}O)"
        carbons[second] += "(O)"
    carbons[third] += f"({random.choice(('C', 'N', 'Cl'))})"
    return Chem.CanonSmiles("".join(carbons))
