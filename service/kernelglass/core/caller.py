"""Who is asking, and what they may do."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from kernelglass.core.where import Where
from kernelglass.errors import ForbiddenError

Right = Literal["predict", "explain", "examples", "records", "manage"]
RIGHTS: tuple[Right, ...] = get_args(Right)


@dataclass(frozen=True, slots=True)
class Caller:
    name: str | None  # of its key; None without a key
    rights: frozenset[Right]
    models: frozenset[str] | None = None  # None for every model
    where: Where | None = field(default=None, hash=False)  # the training rows that it may use; None for all

    def may(self, right: Right) -> bool:
        return right in self.rights

    def require(self, right: Right) -> None:
        if right in self.rights:
            return
        if self.name is None:
            raise ForbiddenError(
                f'This needs an API key with the right "{right}", and the server has no keys. '
                'Make one with "kernelglass key", and start the server with --api-keys-file.'
            )
        held = ", ".join(each for each in RIGHTS if each in self.rights)
        raise ForbiddenError(
            f'The key "{self.name}" lacks the right "{right}". It has: {held}. Ask the server\'s owner for another key.'
        )

    def can_see(self, model: str) -> bool:
        return self.models is None or model in self.models


OWNER = Caller(None, frozenset(RIGHTS))  # Python calls and local commands, which can read the files anyway
KEYLESS = Caller(None, frozenset(RIGHTS) - {"manage"})  # on a server that has no keys
NOBODY = Caller(None, frozenset(), frozenset())  # a request that has not been let in, or whose route needs no key
BARE_KEY_RIGHTS: frozenset[Right] = frozenset({"predict", "explain", "examples"})
