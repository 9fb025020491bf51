"""How release 2.0.0 worded the capabilities and extensions that newer tables word otherwise.

An id for `--allow` is a hash of a message, and those that users have stored must keep their effect.
"""

from spvdiff.interface.impact import UNSUPPORTED, Assessment

# The names that its grammar had, or the numbers where it had none.
_NAMES = {
    "WeakLinkageAMD": "!5181",
    "RayTracingOpacityMicromapKHR": "RayTracingOpacityMicromapEXT",
    "CooperativeMatrixConversionsEXT": "!5429",
    "CooperativeMatrixReductionsEXT": "CooperativeMatrixReductionsNV",
    "CooperativeMatrixPerElementOperationsEXT": "CooperativeMatrixPerElementOperationsNV",
    "CooperativeMatrixGetCoordinateEXT": "!5438",
    "CooperativeMatrixDecodeVectorNV": "!5447",
    "RayTracingOpacityMicromapExecutionModeKHR": "!6032",
    "SplitBarrierEXT": "SplitBarrierINTEL",
    "PredicatedIOINTEL": "!6257",
    "RoundedDivideSqrtINTEL": "!6265",
}
# What its table of Vulkan said, or None where that said nothing.
_NEEDS = {
    "RayTracingOpacityMicromapKHR": "VK_EXT_opacity_micromap",
    "SPV_EXT_opacity_micromap": "VK_EXT_opacity_micromap",
    "CooperativeMatrixConversionQCOM": None,
    "AbortKHR": None,
    "ConstantDataKHR": None,
    "CooperativeMatrixConversionsEXT": None,
    "CooperativeMatrixGetCoordinateEXT": None,
    "CooperativeMatrixDecodeVectorNV": None,
    "RayTracingOpacityMicromapExecutionModeKHR": None,
    "SplitBarrierEXT": None,
    "DotProductFloat16AccFloat32VALVE": None,
    "DotProductFloat16AccFloat16VALVE": None,
    "DotProductBFloat16AccVALVE": None,
    "DotProductFloat8AccFloat32VALVE": None,
    "SPV_EXT_cooperative_matrix_maintenance1": None,
    "SPV_EXT_ocp_microscaling_types": None,
    "SPV_EXT_split_barrier": None,
    "SPV_KHR_abort": None,
    "SPV_KHR_constant_data": None,
    "SPV_KHR_opacity_micromap": None,
    "SPV_NV_cooperative_matrix_decode_vector": None,
    "SPV_QCOM_cooperative_matrix_conversion": None,
    "SPV_QCOM_image_processing3": None,
    "SPV_QCOM_multiple_wait_queues": None,
    "SPV_VALVE_mixed_float_dot_product": None,
}


def released_message(noun: str, name: str, assessment: Assessment) -> str:
    """What it said of an added capability or extension; empty if that has not changed."""
    if name not in _NAMES and name not in _NEEDS:
        return ""
    consequence = assessment.consequence
    if name in _NEEDS and assessment != UNSUPPORTED:
        consequence = f"it needs {_NEEDS[name]}" if _NEEDS[name] else UNSUPPORTED.consequence
    return f"{noun} {_NAMES.get(name, name)} added; {consequence}"
