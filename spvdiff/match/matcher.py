"""The order of the matching steps, from the surest evidence to the weakest.

The steps that few diffs need are imported where they run.
"""

from collections.abc import Sequence

from spvdiff.align.correspondence import MemberMaps
from spvdiff.align.sequences import Budget
from spvdiff.base.options import Options
from spvdiff.match.ballot import Ballot
from spvdiff.match.bodies import Body
from spvdiff.match.colour_refinement import break_ties
from spvdiff.match.declarations import (
    descend,
    pair_certain_globals,
    pair_remaining_globals,
    pair_undefined_ids,
)
from spvdiff.match.functions import Outlines, pair_certain_functions
from spvdiff.match.matching import Matching
from spvdiff.match.residual import FunctionSide, Labels
from spvdiff.match.side import ModuleSide
from spvdiff.match.unmoved import pair_in_place
from spvdiff.spirv.instruction import identity, operand_ids
from spvdiff.spirv.module import Function, Module

_MOST_TIE_ROUNDS = 24
_MOST_SIMILARITY_ROUNDS = 3
_MOST_ELECTIONS = 3


def match_modules(
    old: Module, new: Module, options: Options, budget: Budget
) -> tuple[dict[int, int], MemberMaps]:
    """A map from new ids to old ones, and one for the members of each edited struct."""
    ignored = set()
    if options.ignore_set_binding:
        ignored |= {"DescriptorSet", "Binding"}
    if options.ignore_location:
        ignored.add("Location")
    sides = {module: ModuleSide(module, frozenset(ignored)) for module in (old, new)}

    def run(*modules: Module) -> Matching:
        before, after = (sides.get(m) or ModuleSide(m, frozenset(ignored)) for m in modules)
        matching = Matching(before, after, budget)
        _Matcher(matching).run()
        return matching

    # What must be equal in two structs for their members to be the same, place by place.
    with_names = sides[old].has_member_names and sides[new].has_member_names
    before, after = (sides[module].struct_keys(with_names=with_names) for module in (old, new))
    common = set(before.values()) & set(after.values())
    edited = [[id_ for id_, key in side.items() if key not in common] for side in (before, after)]
    if not all(edited):
        matching = run(old, new)
        if all(after.get(matching.to_new.get(id_, 0), key) == key for id_, key in before.items()):
            return matching.to_old, {}
    from spvdiff.match.members import match_with_members

    matching, members = match_with_members(old, new, edited, run)
    return matching.to_old, members


class _Matcher:
    def __init__(self, matching: Matching) -> None:
        self.matching = matching
        self.outlines = Outlines(matching.old), Outlines(matching.new)
        self.bodies: dict[int, Body] = {}
        self.unchanged: dict[int, int] = {}  # functions that need no body, with a mark of the map

    def run(self) -> None:
        matching = self.matching
        pair_undefined_ids(matching)
        pair_certain_globals(matching)
        pair_certain_functions(matching, *self.outlines)
        self._match_new_bodies()
        self._break_ties()
        for _ in range(_MOST_SIMILARITY_ROUNDS):
            if not self._pair_similar_functions():
                break
            self._break_ties()
        if self._has_lone_functions():
            from spvdiff.match.moved_code import follow_extracted_code

            follow_extracted_code(matching, self.outlines, self.bodies, self._labels())
        pair_remaining_globals(matching)
        self._refine_outdated_bodies()
        for _ in range(_MOST_ELECTIONS):
            if not self._elect_globals():
                break
        for body in self.bodies.values():
            body.restore_unchanged()
            body.pair_blocks()
        for keeps_operations in (True, False):
            matching.keeps_operations = keeps_operations
            for body in self.bodies.values():
                body.pair_leftovers()
        if len(self.bodies) > 1 or self._has_lone_functions():
            from spvdiff.match.moved_code import pair_code_moved_between_functions

            pair_code_moved_between_functions(matching, self.outlines, self.bodies)
        for body in self.bodies.values():
            body.pair_debug_instructions()

    def _has_lone_functions(self) -> bool:
        matching = self.matching
        sides = (matching.old, matching.to_new), (matching.new, matching.to_old)
        return not all(side.functions.keys() <= paired.keys() for side, paired in sides)

    def _match_new_bodies(self) -> bool:
        """Match the insides of the functions that were paired since the last call, if any."""
        matching = self.matching
        paired = (id_ for id_ in matching.old.functions if id_ in matching.to_new)
        waiting = [id_ for id_ in paired if id_ not in self.bodies and id_ not in self.unchanged]
        if waiting:
            mark = matching.mark()
            labels = self._labels()
            for id_ in waiting:
                if pair_in_place(matching, *self._functions(id_)):
                    self.unchanged[id_] = matching.mark()
                else:
                    self._add_body(id_, labels).match()
            descend(matching, sorted(matching.changed_since(mark) & matching.old.globals.keys()))
        return bool(waiting)

    def _functions(self, old_id: int) -> tuple[Function, Function]:
        matching = self.matching
        return matching.old.functions[old_id], matching.new.functions[matching.to_new[old_id]]

    def _add_body(self, old_id: int, labels: Labels) -> Body:
        matching = self.matching
        old, new = self._functions(old_id)
        body = Body(
            matching, FunctionSide(matching.old, old), FunctionSide(matching.new, new), labels
        )
        self.bodies[old_id] = body
        return body

    def _labels(self) -> Labels:
        """Label the globals: a paired entity as its partner is, any other by its structure."""
        matching = self.matching
        old, new = dict(matching.old.shape), dict(matching.new.shape)
        for id_ in (*matching.old.globals, *matching.old.functions):
            if id_ in matching.to_new:
                old[id_] = new[matching.to_new[id_]] = id_
        return old | matching.old.values, new | matching.new.values

    def _break_ties(self) -> None:
        for _ in range(_MOST_TIE_ROUNDS):
            mark = self.matching.mark()
            break_ties(self.matching, *self.outlines)
            if self.matching.mark() == mark:
                return
            descend(self.matching, sorted(self.matching.changed_since(mark)))
            self._match_new_bodies()

    def _pair_similar_functions(self) -> bool:
        matching = self.matching
        if matching.old.functions.keys() <= matching.to_new.keys():
            return False
        from spvdiff.match.similarity import pair_similar_functions

        ballot = Ballot(matching)
        for body in self.bodies.values():
            body.vote(ballot)
        same_call_site = {pair: None for pair in ballot.votes if pair[0] in matching.old.functions}
        pair_similar_functions(matching, *self.outlines, same_call_site)
        return self._match_new_bodies()

    def _elect_globals(self) -> bool:
        """Let the whole module vote on the globals; say whether that changed anything."""
        matching = self.matching
        old, new = matching.old, matching.new
        ballot = Ballot(matching)
        for body in self.bodies.values():
            body.vote(ballot)
            body.vote_on_debug_instructions(ballot)
        matched = {function for body in self.bodies.values() for function in body.old.functions}
        for function in old.functions.values():
            if function not in matched and function.id not in self.unchanged:
                ballot.count_as_lost(function.instructions)
        for id_, before in old.globals.items():
            after = new.globals.get(matching.to_new.get(id_, 0))
            if not after or identity(before.form, id_, before.ids) != matching.as_old(after):
                ballot.count_as_lost([before])
                if after:
                    ballot.vote(before, after, in_place=False)
        mark = matching.mark()
        ballot.elect(lambda a, b: a in old.globals and b in new.globals)
        if matching.mark() == mark:
            return False
        descend(matching, sorted(matching.changed_since(mark)))
        pair_remaining_globals(matching)
        self._refine_outdated_bodies()
        return True

    def _refine_outdated_bodies(self) -> None:
        """Go over a body again if a global that it uses has changed partners since."""
        matching = self.matching
        changes = matching.last_changes(matching.old.globals.keys() | matching.old.functions.keys())
        marks = [*self.unchanged.values(), *(body.refined_at for body in self.bodies.values())]
        earliest = min(marks, default=0)
        recent = {id_ for id_, mark in changes.items() if mark >= earliest}
        latest = max(changes.values(), default=-1)

        def is_outdated(functions: Sequence[Function], mark: int) -> bool:
            if mark > latest:
                return False
            for function in functions:
                for id_ in recent.intersection(operand_ids(function.instructions)):
                    if changes[id_] >= mark:
                        return True
            return False

        unchanged = self.unchanged.items()
        outdated = [
            id_ for id_, mark in unchanged if is_outdated([matching.old.functions[id_]], mark)
        ]
        labels = self._labels() if outdated else ({}, {})
        for id_ in outdated:
            del self.unchanged[id_]
            self._add_body(id_, labels)
        for body in self.bodies.values():
            if is_outdated(body.old.functions, body.refined_at):
                body.refine()
