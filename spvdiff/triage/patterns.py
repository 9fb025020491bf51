"""Statement trees as a pattern, such as `$1 / # -> $1 * #`.

What both sides share is a numbered hole. A pattern's kind also has holes for names, `#` for
constants and `T` for types. Its value has those filled in.
"""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence

from spvdiff.lift.nodes import CHOICE, UNARY, Node, Piece
from spvdiff.triage.phrases import Phrase

_BLANKS = {"constant": "#", "type": "T"}
_BOOLEAN_VECTOR = re.compile(r"bvec[0-9]+")
_STEPS = (".", "->", "[]")
_CONSTRUCTORS = ("${}", "$()")
_LONG_LIST = 8  # operands; those that stay are left out

Describe = Callable[[Node], str]  # as it reads without ids


def differences(old: Node, new: Node) -> Iterator[tuple[Node, Node, Node | None]]:
    """The smallest subtrees that differ, each pair with the operation around it."""
    waiting: list[tuple[Node, Node, Node | None]] = [(old, new, None)]
    while waiting:
        old, new, around = waiting.pop()
        if old.text == new.text or (old.role == new.role == "name" and old.id == new.id != 0):
            continue
        before, after = old.children, new.children
        if old.label == new.label and len(before) == len(after) > 0 and not _trades(before, after):
            waiting += [(*pair, new) for pair in zip(before, after, strict=True)][::-1]
            continue
        if _is_binary(old) and _is_binary(new) and not _trades(before, after):
            for was, now in zip(before, after, strict=True):
                if _is_binary(was) and _operands(was) == _operands(now):  # an edit of its own
                    waiting.append((was, now, new))
                    new = Node(
                        new.label, [was if p is now else p for p in new.parts], new.precedence
                    )
        if old.text != new.text:
            yield old, new, around


def _is_binary(node: Node) -> bool:
    return CHOICE < node.precedence < UNARY and len(node.children) == 2


def _operands(node: Node) -> list[str]:
    return sorted(child.text for child in node.children)


def _trades(before: Sequence[Node], after: Sequence[Node]) -> bool:
    """Whether an operand has gone to another place."""
    changed = [(a.text, b.text) for a, b in zip(before, after, strict=True) if a.text != b.text]
    return not {was for was, _ in changed}.isdisjoint(now for _, now in changed)


def shared_parts(old: Node, new: Node) -> set[str]:
    """Types and keywords are no operands, so they are never holes."""
    before, after = (
        {node.text for node in side.walk() if node.role not in ("type", "keyword")}
        for side in (old, new)
    )
    return before & after


def pattern(pieces: Iterable[Piece], shared: Container[str], describe: Describe) -> Phrase:
    words: list[tuple[str, str]] = []  # each blank, and filled in
    holes: dict[str, str] = {}
    waiting = list(pieces)[::-1]
    while waiting:
        piece = waiting.pop()
        if isinstance(piece, str) or piece.role == "keyword":
            text = piece if isinstance(piece, str) else piece.text
            words.append((text, text))
        elif piece.text in shared or _is_path(piece, shared):
            hole = holes.setdefault(piece.text, f"${len(holes) + 1}")
            words.append((hole, hole if piece.text in shared else describe(piece)))
        elif piece.role in _BLANKS:
            words.append((_BLANKS[piece.role], describe(piece)))
        elif _is_made_of_constants(piece, shared):
            words.append(("T{#}", describe(piece)))
        else:
            waiting += _parts(piece, shared)[::-1]
    kind, value = map("".join, zip(*words, strict=True))
    return Phrase(kind, value, words=tuple(words))


def _is_path(node: Node, shared: Container[str]) -> bool:
    """Such as `lights[i].color`, which only says what is meant."""
    while node.label in _STEPS and node.text not in shared:
        node, step = node.children
        if step.children or step.text in shared:
            return False
    return node.role in ("name", "member") and node.text not in shared


def _is_made_of_constants(node: Node, shared: Container[str]) -> bool:
    return node.label in _CONSTRUCTORS and all(
        part.text not in shared and (part.label in _CONSTRUCTORS or part.role in _BLANKS)
        for part in node.walk()
    )


def _parts(node: Node, shared: Container[str]) -> list[Piece]:
    """Without what only follows from the operands' types, or from what a hole holds."""
    children = node.children
    if node.label == "$()" and len(children) == 2 and _BOOLEAN_VECTOR.fullmatch(children[0].text):
        return [children[1]]
    is_call = node.label.endswith("()")
    parts: list[Piece] = []
    for part in node.parts:
        match parts[-2:], part:
            case ["<", Node(role="type")], ">" if is_call and len(children) > 2:
                del parts[-2:]
            case ["(", Node(text=text)], ")" if text in shared and not is_call:
                del parts[-2]
            case _, Node(text=text) if len(children) > _LONG_LIST and text in shared:
                parts = parts[:-1] if parts[-2:] == ["...", ", "] else [*parts, "..."]
            case _:
                parts.append(part)
    return parts
