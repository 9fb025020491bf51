"""Families of opcodes, by their main names in the grammar.

A rule that needs a little more or less than a family says so: `BRANCHES | {"OpLabel"}`.
"""

# Functions. A graph of SPV_ARM_graph is laid out like one.
FUNCTION_STARTS = frozenset(("OpFunction", "OpGraphARM"))
FUNCTION_ENDS = frozenset(("OpFunctionEnd", "OpGraphEndARM"))
FUNCTION_HEAD = frozenset(("OpFunction", "OpFunctionParameter"))
FUNCTION_FRAME = FUNCTION_HEAD | {"OpLabel", "OpFunctionEnd"}

# Control flow.
MERGES = frozenset(("OpSelectionMerge", "OpLoopMerge"))
CONDITIONAL_BRANCHES = frozenset(("OpBranchConditional", "OpSwitch"))
BRANCHES = CONDITIONAL_BRANCHES | {"OpBranch"}
RETURNS = frozenset(("OpReturn", "OpReturnValue"))
DISCARDS = frozenset(("OpKill", "OpTerminateInvocation"))
ANY_HIT_EXITS = frozenset(("OpIgnoreIntersectionKHR", "OpTerminateRayKHR"))
# These end their block and the invocation.
INVOCATION_EXITS = DISCARDS | ANY_HIT_EXITS | {"OpEmitMeshTasksEXT", "OpUnreachable"}

# Memory.
VARIABLES = frozenset(("OpVariable", "OpUntypedVariableKHR"))
LOAD_AND_STORE = frozenset(("OpLoad", "OpStore"))
MEMORY_COPIES = frozenset(("OpCopyMemory", "OpCopyMemorySized"))
COOPERATIVE_MATRIX_ACCESSES = frozenset(
    ("OpCooperativeMatrixLoadKHR", "OpCooperativeMatrixStoreKHR")
)

# Access chains. In a pointer chain, the first index steps over whole objects.
PLAIN_ACCESS_CHAINS = frozenset(("OpAccessChain", "OpInBoundsAccessChain"))
TYPED_ACCESS_CHAINS = PLAIN_ACCESS_CHAINS | {"OpPtrAccessChain", "OpInBoundsPtrAccessChain"}
ACCESS_CHAINS = TYPED_ACCESS_CHAINS | {
    "OpUntypedAccessChainKHR",
    "OpUntypedInBoundsAccessChainKHR",
    "OpUntypedPtrAccessChainKHR",
    "OpUntypedInBoundsPtrAccessChainKHR",
}

# Instructions that only carry a value, and compute nothing.
COPIES = frozenset(("OpCopyObject", "OpCopyLogical"))
VALUE_CARRIERS = COPIES | {"OpLoad", "OpPhi"}
SELECTIONS = PLAIN_ACCESS_CHAINS | {"OpCompositeExtract"}  # a part of the first operand
REARRANGEMENTS = frozenset(("OpCompositeExtract", "OpCompositeConstruct", "OpVectorShuffle"))
POINTER_CARRIERS = frozenset(("OpCopyObject", "OpImageTexelPointer"))  # into the same variable
IMAGE_WRAPPERS = frozenset(("OpSampledImage", "OpImage"))  # add a sampler, or take it away
IMAGE_CARRIERS = IMAGE_WRAPPERS | {"OpLoad", "OpCopyObject"}

# Stages and groups.
VERTEX_EMITS = frozenset(("OpEmitVertex", "OpEmitStreamVertex"))
BARRIERS = frozenset(("OpControlBarrier", "OpMemoryBarrier"))

# Global instructions.
NAMES = frozenset(("OpName", "OpMemberName"))
EXTENDED_INSTRUCTIONS = frozenset(("OpExtInst", "OpExtInstWithForwardRefsKHR"))


# The families below are known by their prefix, so they also hold the opcodes of a newer grammar.


def is_spec_constant(opcode: str) -> bool:
    """Whether it declares a constant that the application may specialize, or one made of such."""
    return opcode.startswith("OpSpec")


def is_execution_mode(opcode: str) -> bool:
    return opcode.startswith("OpExecutionMode")


def is_atomic(opcode: str) -> bool:
    return opcode.startswith("OpAtomic")
