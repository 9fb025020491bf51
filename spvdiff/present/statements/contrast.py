"""Making sure that a changed statement reads as changed, and finding what to highlight in it."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from spvdiff.analysis.byte_layout import ByteLayout
from spvdiff.lift.nodes import Node, Op
from spvdiff.lift.tree_diff import Difference, differences, own_nodes
from spvdiff.present.statements.expression_printer import Detail
from spvdiff.present.statements.printer import Printer

_NAMES = (Op.DECLARED_NAME, Op.DECLARED_MEMBER)
# When one of these gains or loses a part, its own words stay, such as `layout(` and `for (`.
_LISTS = (Op.GLOBAL, Op.FOR, Op.FUNCTION, Op.ENTRY_POINT)


class Contrast:
    """The differences of two trees, with the detail that each node needs for them to show.

    `a + b` is an `OpIAdd` or an `OpFAdd`. If that is the change, it reads `iadd<int>(a, b)` against
    `fadd<int>(a, b)`. The trees are copied, so that a node is also a place in one.
    """

    def __init__(self, printers: Sequence[Printer], function: int, old: Node, new: Node) -> None:
        self._printers = printers
        self._function = function
        self.old, self.new = old.copy(), new.copy()
        self.differences = list(differences(self.old, self.new))
        self.details: dict[Node, Detail] = {}
        for printer, side in zip(printers, self.changed, strict=True):
            self.details |= new_alignments(printer, side)
        are_clear = [self._make_clear(difference) for difference in self.differences]
        self.is_clear = all(are_clear)

    @cached_property
    def changed(self) -> tuple[set[Node], set[Node]]:
        """The nodes of each side that differ."""
        changed: tuple[set[Node], set[Node]] = set(), set()
        for old, new, _, shared in self.differences:
            if old and new and old.operation == new.operation and old.size == new.size:
                # Operands that traded places, or those of an attribute.
                pairs = [
                    p for p in zip(old.children, new.children, strict=False) if p[0].key != p[1].key
                ]
                for side, nodes in zip(changed, zip(*pairs, strict=True), strict=False):
                    side.update(part for node in nodes for part in node.walk())
                if pairs:
                    continue
            if old and new and old.op is new.op and old.op in _LISTS and old.value == new.value:
                parts = [(*root.attributes, *root.children) for root in (old, new)]
                for side, own, others in zip(changed, parts, reversed(parts), strict=True):
                    kept = {other.key for other in others}
                    side.update(n for p in own if p.key not in kept for n in own_nodes(p, shared))
                continue
            for side, root in zip(changed, (old, new), strict=True):
                if root:
                    side.update(own_nodes(root, shared))
        return changed

    def _make_clear(self, difference: Difference) -> bool:
        """Adds detail until its two sides read differently, and says whether they do."""
        old, new = difference[:2]
        if difference.is_attribute:
            self.details |= dict.fromkeys(filter(None, (old, new)), Detail.WHOLE)
        if not old or not new or old.op in _NAMES:
            return True
        for detail in Detail:
            if detail:
                self.details |= {old: detail, new: detail}
            before, after = (
                printer.spell(self._function, node, self.details).text
                for printer, node in zip(self._printers, (old, new), strict=True)
            )
            if before != after:
                return True
        return False


def new_alignments(printer: Printer, nodes: Iterable[Node]) -> dict[Node, Detail]:
    """The alignments among these changed nodes that their types do not have anyway."""
    stated = [n for n in nodes if n.op is Op.ATTRIBUTE and n.value == "Aligned" and n.children]
    layout = ByteLayout(printer.module)
    unusual = (n for n in stated if n.children[0].value.value != layout.alignment(n.type))
    return dict.fromkeys(unusual, Detail.WHOLE)
