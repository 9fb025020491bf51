"""Random modules, and copies of a module that differ only in ids and free order.

A module here is a list of token lists, so none of this leans on the code under test.
"""

import re

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;[^\n]*|[^\s]+|\n', re.DOTALL)
_SECTIONS = [
    r"OpCapability",
    r"OpExtension",
    r"OpExtInstImport",
    r"OpMemoryModel",
    r"OpEntryPoint",
    r"OpExecutionMode",
    r"OpString|OpSource",
    r"OpName|OpMemberName",
    r"OpDecorate|OpMemberDecorate",
    r"OpTypeForwardPointer",
    r"",
]


def parse(text):
    lines = [[]]
    for token in _TOKEN.findall(text):
        if token == "\n":
            lines.append([])
        elif token[0] != ";":
            lines[-1].append(token)
    return [line for line in lines if line]


def spell(module):
    return "".join(" ".join(line) + "\n" for line in module)


def opcode(line):
    return line[2] if line[1:2] == ["="] else line[0]


def without_names(module):
    return [line for line in module if opcode(line) not in ("OpName", "OpMemberName")]


def scramble(module, rng):
    """An id that has no definition is known by its name, and keeps it."""
    ids = sorted({line[0] for line in module if line[0][0] == "%"})
    taken = {token for line in module for token in line if token[0] == "%"} - set(ids)
    free = [n for n in range(1, 3 * len(ids) + len(taken)) if f"%{n}" not in taken]
    numbers = dict(zip(ids, rng.sample(free, len(ids)), strict=True))
    module = [[f"%{numbers[t]}" if t in numbers else t for t in line] for line in module]
    module = [_shuffle_operands(line, rng) for line in module]
    head, *functions = _cut_before(module, "OpFunction")
    rng.shuffle(head)
    head = _definitions_first(sorted(head, key=_section))
    rng.shuffle(functions)
    return head + [line for function in functions for line in _shuffle_function(function, rng)]


def _definitions_first(head):
    """Each declaration is preceded by those that it uses."""
    declared = {line[0]: line for line in head if line[0][0] == "%"}
    promised = {line[1] for line in head if opcode(line) == "OpTypeForwardPointer"}
    ordered = []

    def place(line):
        if line[0][0] == "%" or opcode(line) == "OpSource":
            for used in line[1:]:
                if used in declared and used not in promised:
                    place(declared.pop(used))
        ordered.append(line)

    for line in head:
        if line[0][0] != "%" or declared.pop(line[0], None):
            place(line)
    return ordered


def _in_a_legal_order(blocks, rng):
    """Each block after one that leads to it, and so after its dominators; then the unreachable."""
    left = {block[0][0]: block for block in blocks}
    ordered = []
    reached = list(left)[:1]
    while reached:
        if block := left.pop(reached.pop(rng.randrange(len(reached))), None):
            ordered.append(block)
            reached += [token for token in block[-1] if token in left]
    return ordered + list(left.values())


def _cut_before(lines, name):
    groups = [[]]
    for line in lines:
        if opcode(line) == name:
            groups.append([])
        groups[-1].append(line)
    return groups


def _shuffle_function(lines, rng):
    head, *blocks = _cut_before(lines[:-1], "OpLabel")
    blocks = _in_a_legal_order(blocks, rng)
    for block in blocks:
        count = sum(opcode(line) in ("OpVariable", "OpPhi") for line in block)
        block[1 : 1 + count] = rng.sample(block[1 : 1 + count], count)
    return head + [line for block in blocks for line in block] + lines[-1:]


def _shuffle_operands(line, rng):
    fixed, width = {"OpPhi": (4, 2), "OpSwitch": (3, 2), "OpEntryPoint": (4, 1)}.get(
        opcode(line), (len(line), 1)
    )
    groups = [line[n : n + width] for n in range(fixed, len(line), width)]
    return line[:fixed] + [token for group in rng.sample(groups, len(groups)) for token in group]


def random_module(rng):
    """Full of look-alikes: twin types, duplicate constants, equal functions, dead code."""
    lines = ["%void = OpTypeVoid", "%fn = OpTypeFunction %void", "%uint = OpTypeInt 32 0"]
    lines += ["%bool = OpTypeBool", "%true = OpConstantTrue %bool"]
    lines += ["%private = OpTypePointer Private %uint", "%local = OpTypePointer Function %uint"]
    notes = ['%file = OpString "a.comp"', '%std = OpExtInstImport "GLSL.std.450"']
    types = ["%uint"]
    for n in range(rng.randint(0, 5)):
        members = " ".join(rng.choices(types, k=rng.randint(1, 2)))
        lines += [f"%s{n} = OpTypeStruct {members}", f"%ps{n} = OpTypePointer Uniform %s{n}"]
        types.append(f"%s{n}")
        for k in range(rng.randint(0, 2)):
            lines.append(f"%b{n}_{k} = OpVariable %ps{n} Uniform")
            notes.append(f"OpDecorate %b{n}_{k} Binding {rng.randint(0, 1)}")
    constants = [f"%c{n}" for n in range(rng.randint(2, 5))]
    lines += [f"{id_} = OpConstant %uint {rng.randint(0, 2)}" for id_ in constants]
    variables = [f"%g{n}" for n in range(rng.randint(1, 4))]
    lines += [f"{id_} = OpVariable %private Private" for id_ in variables]
    functions = [f"%f{n}" for n in range(rng.randint(1, 6))]
    for n, id_ in enumerate(functions):
        lines += _random_function(rng, id_, constants, variables, functions[n + 1 :])
    results = [line.split()[0] for line in lines if line[0] == "%"]
    for id_ in rng.sample(results, len(results) // 4):
        notes.append(f'OpName {id_} "{rng.choice(["a", "b", "tmp", "tmp_1", id_[1:]])}"')
    entry = " ".join(['OpEntryPoint GLCompute %f0 "main"', *variables[:-1]])
    return _in_sections(parse("\n".join(["OpCapability Shader", entry, *notes])), lines)


def _in_sections(head, rest):
    return sorted(head, key=_section) + parse("\n".join(rest))


def _section(line):
    return next(n for n, section in enumerate(_SECTIONS) if re.match(section, opcode(line)))


def _random_function(rng, id_, constants, variables, callees):
    labels = [f"{id_}_l{n}" for n in range(rng.choice([1, 1, 3, 6]))]
    own = [f"{id_}_v{n}" for n in range(rng.randint(0, 3))]
    lines = [f"{id_} = OpFunction %void None %fn"]
    values = list(constants)
    for label in labels:
        lines.append(f"{label} = OpLabel")
        if label == labels[0]:
            lines += [f"{variable} = OpVariable %local Function" for variable in own]
        else:
            for n in range(rng.randint(0, 2)):
                pairs = " ".join(f"{rng.choice(values)} {block}" for block in rng.sample(labels, 2))
                lines.append(f"{label}_p{n} = OpPhi %uint {pairs}")
                values.append(f"{label}_p{n}")
        for n in range(rng.randint(0, 5)):
            result, variable = f"{label}_{n}", rng.choice(variables + own)
            a, b = rng.choices(values, k=2)
            choices = [f"{result} = OpLoad %uint {variable}", f"{result} = OpISub %uint {a} {b}"]
            choices += [f"OpStore {variable} {a}", f"OpLine %file {rng.randint(1, 3)} 0"]
            choices += [f"{result} = OpExtInst %uint %std {rng.choice(['UMin', 'UMax'])} {a} {b}"]
            choices += [f"{result} = OpFunctionCall %void {callee}" for callee in callees[:2]]
            lines.append(rng.choice(choices))
            if "%uint" in lines[-1]:
                values.append(result)
        a, b, c = rng.choices(labels[1:] or labels, k=3)
        ends = [f"OpBranch {a}", f"OpBranchConditional %true {a} {b}"]
        ends += [f"OpSwitch {constants[0]} {a} 1 {b} 20 {c}"]
        lines.append(rng.choice(["OpReturn", *ends]) if len(labels) > 1 else "OpReturn")
    return [*lines, "OpFunctionEnd"]


def mutate(module, rng):
    """A few random edits, which need not leave it valid."""
    module = [list(line) for line in module]
    for n in range(rng.randint(1, 4)):
        edit, opcodes = rng.choice(_EDITS)
        if places := [at for at, line in enumerate(module) if opcode(line) in opcodes]:
            edit(module, rng.choice(places), rng, n)
    return module


def _delete(module, at, rng, n):
    del module[at]


def _any_id(module, rng):
    return rng.choice([line[0] for line in module if line[0][0] == "%"])


def _change_operand(module, at, rng, n):
    module[at][-1] = _any_id(module, rng)


def _insert(module, at, rng, n):
    module.insert(at, [f"%made{n}", "=", "OpUndef", _any_id(module, rng)])


def _move(module, at, rng, n):
    line = module.pop(at)
    places = [to for to, other in enumerate(module) if opcode(other) in _CODE]
    module.insert(rng.choice(places) if places else at, line)


def _change_number(module, at, rng, n):
    place = -2 if opcode(module[at]) == "OpLine" else -1
    if module[at][place].isdigit():
        module[at][place] = str(int(module[at][place]) + rng.randint(1, 2))


def _decorate(module, at, rng, n):
    module.insert(at, ["OpDecorate", _any_id(module, rng), "RelaxedPrecision"])


def _change_extended(module, at, rng, n):
    module[at][5] = {"UMin": "UMax", "UMax": "UMin", "Sin": "Cos"}.get(module[at][5], module[at][5])


_CODE = ("OpLoad", "OpISub", "OpStore", "OpBranch", "OpExtInst")
_EDITS = [
    (_delete, (*_CODE, "OpLine")),
    (_change_operand, _CODE),
    (_insert, _CODE),
    (_move, (*_CODE, "OpLine")),
    (_change_number, ("OpConstant",)),
    (_change_number, ("OpLine",)),
    (_change_number, ("OpDecorate", "OpMemberDecorate")),
    (_delete, ("OpDecorate", "OpMemberDecorate")),
    (_decorate, ("OpDecorate",)),
    (_change_extended, ("OpExtInst",)),
]
