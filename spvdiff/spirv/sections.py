"""The sections of a module's layout, and which global instructions may be reordered freely."""

from functools import lru_cache

from spvdiff.spirv.instruction import FORMS_KEPT, UNKNOWN_CATEGORY, Form
from spvdiff.spirv.opcodes import VARIABLES, is_spec_constant

DECLARATIONS = "types and globals"
FUNCTIONS = "functions"
# In layout order, each with the opcodes that the grammar's classes do not place.
_SECTIONS = {
    "capabilities": "OpCapability OpConditionalCapabilityINTEL",
    "extensions": "OpExtension OpConditionalExtensionINTEL",
    "imports": "OpExtInstImport",
    "memory model": "OpMemoryModel OpSamplerImageAddressingModeNV",
    "entry points": "OpEntryPoint OpConditionalEntryPointINTEL",
    "execution modes": "OpExecutionMode OpExecutionModeId",
    "source": "OpString OpSource OpSourceContinued OpSourceExtension",
    "names": "OpName OpMemberName",
    "processes": "OpModuleProcessed",
    "decorations": "",
    DECLARATIONS: "",
    FUNCTIONS: "",
}
RANKS = {section: rank for rank, section in enumerate(_SECTIONS)}
_SECTION_OF = {name: section for section, names in _SECTIONS.items() for name in names.split()}
_VALUE_TYPES = frozenset(
    "OpType" + name for name in ("Void", "Bool", "Int", "Float", "Vector", "Matrix")
)


@lru_cache(FORMS_KEPT)
def section_of(form: Form) -> str:
    """The section that an instruction outside any function belongs in."""
    default = "decorations" if form.category == "Annotation" else DECLARATIONS
    return _SECTION_OF.get(form.name, default)


def is_type(form: Form) -> bool:
    return form.name.startswith("OpType")


def is_constant(form: Form) -> bool:
    is_named_so = form.name.startswith(("OpConstant", "OpSpecConstant")) or form.name == "OpUndef"
    return is_named_so and form.category != UNKNOWN_CATEGORY  # which may not have a type


def is_value(form: Form) -> bool:
    """Whether it declares something that is nothing but what it equals, such as `2.0` or `vec3`.

    Anything else is an entity, which keeps its identity through an edit.
    """
    if form.name in _VALUE_TYPES or form.name == "OpExtInstImport":
        return True
    return is_constant(form) and not is_spec_constant(form.name)


def matters_only_where_used(form: Form) -> bool:
    """Whether it declares a type, or a constant that cannot be specialized."""
    return form.name.startswith(("OpType", "OpConstant"))


def continues(form: Form) -> bool:
    """Whether this carries on the instruction before it, as `OpSourceContinued` does."""
    return "Continued" in form.operation


@lru_cache(FORMS_KEPT)
def has_free_order(form: Form) -> bool:
    """Whether a global instruction can be reordered freely. When in doubt, it cannot."""
    if section_of(form) != DECLARATIONS:
        return form.name != "OpModuleProcessed"
    if form.extended:
        return form.is_debug or not form.unknown
    return is_type(form) or is_constant(form) or form.name in VARIABLES
