"""The graph, its dominators, its constructs and what is live in it."""

from spvdiff.analysis.calls import CallGraph
from spvdiff.analysis.cfg import Cfg, JumpKind, immediate_dominators
from spvdiff.analysis.constructs import Constructs, Copies, If, Loop
from spvdiff.analysis.liveness import Liveness
from tests.effects import shader
from tests.support import module, parsed

LOOP = parsed(
    module("""OpBranch %head
%exit = OpLabel
%last = OpIAdd %uint %i %u1
OpReturn
%head = OpLabel
%i = OpPhi %uint %u1 %entry %next %step
OpLoopMerge %exit %step None
OpBranchConditional %true %body %exit
%body = OpLabel
%early = OpIMul %uint %i %u2
OpSelectionMerge %join None
OpBranchConditional %true %step %join
%join = OpLabel
%late = OpIAdd %uint %early %u1
OpBranch %step
%step = OpLabel
%next = OpIAdd %uint %i %u1
OpBranch %head
%dead = OpLabel""")
)
NAMES = LOOP.id_spellings
ID = {name: id_ for id_, name in NAMES.items()}
CFG = Cfg(LOOP.functions[0])


def test_blocks_are_in_structured_order_with_the_unreachable_last():
    assert " ".join(map(NAMES.get, CFG.order)) == "entry head body join step exit dead"


def test_edges_and_the_copies_on_them():
    assert CFG.predecessors[ID["step"]] == {ID["body"], ID["join"]}
    assert [value for _, value in CFG.copies(ID["step"], ID["head"])] == [ID["next"]]
    assert CFG.copies(ID["head"], ID["exit"]) == []
    assert list(filter(CFG.is_loop_header, CFG.order)) == [ID["head"]]


def test_dominators():
    found = {NAMES[a]: NAMES[b] for a, b in immediate_dominators(CFG.exits).items()}
    assert found == {
        "head": "entry",
        "body": "head",
        "exit": "head",
        "join": "body",
        "step": "body",
    }


def test_constructs_nest():
    constructs = Constructs(CFG, LOOP.constants)
    copies, loop, *_ = constructs.elements
    assert isinstance(copies, Copies) and isinstance(loop, Loop)
    test, inner = (element for element in loop.arms[0] if isinstance(element, If))
    assert [jump.kind for jump in test.arms[1]] == [JumpKind.BREAK]
    assert [jump.kind for jump in inner.arms[0]] == [JumpKind.CONTINUE]
    assert constructs.continued == {ID["step"]}


def test_liveness():
    liveness = Liveness(CFG)
    liveness.watch([ID[name] for name in ("i", "next", "early", "late")], {})
    live = {n for n in ("i", "next", "early") if liveness.is_live_at_end(ID[n], ID["body"])}
    assert live == {"i", "early"}
    assert liveness.overlap(ID["i"], ID["early"])
    assert not liveness.overlap(ID["i"], ID["next"])
    assert not liveness.overlap(ID["early"], ID["late"])


def test_a_value_may_be_kept_alive_by_another():
    liveness = Liveness(CFG)
    liveness.watch([ID["early"], ID["late"]], {ID["i"]: [ID["early"]]})
    assert liveness.overlap(ID["early"], ID["late"])


def test_the_call_graph():
    found = parsed(shader("%c = OpFunctionCall %void %viaSetsA\n%d = OpFunctionCall %void %idle"))
    calls, roots = CallGraph(found), [found.entry_points[0].function]
    names = found.id_spellings.get
    assert [*map(names, calls.reachable(roots))] == ["main", "viaSetsA", "setsA", "idle"]
    assert [*map(names, calls.callees_first(roots))] == ["setsA", "viaSetsA", "idle", "main"]
