"""Runs a compute shader on lavapipe, Mesa's Vulkan driver for the CPU."""

import os
from contextlib import ExitStack
from functools import cache

import pytest

_EXTENSIONS = ["VK_EXT_shader_atomic_float", "VK_EXT_shader_atomic_float2"]
_USAGE_DEVICE_ADDRESS, _ALLOCATE_DEVICE_ADDRESS = 0x20000, 0x2  # the package lacks these bits


@cache
def _opened():
    """The device, or why there is none."""
    try:
        import vulkan
    except (ImportError, OSError) as error:
        return str(error)
    application = vulkan.VkApplicationInfo(apiVersion=vulkan.VK_MAKE_VERSION(1, 3, 0))
    try:
        instance = vulkan.vkCreateInstance(
            vulkan.VkInstanceCreateInfo(pApplicationInfo=application), None
        )
        found = vulkan.vkEnumeratePhysicalDevices(instance)
    except vulkan.VkError as error:
        return repr(error)
    for physical in found:
        if "llvmpipe" in vulkan.vkGetPhysicalDeviceProperties(physical).deviceName:
            return Device(vulkan, physical)
    return "the Vulkan loader does not find it"


def lavapipe():
    """The device. Without one the test is skipped, except in CI, where it fails."""
    found = _opened()
    if isinstance(found, str):
        give_up = pytest.fail if os.environ.get("SPVDIFF_TEST_ALL") else pytest.skip
        give_up(f"needs lavapipe and the vulkan package: {found}")
    return found


class Device:
    """Has every feature enabled that the driver offers."""

    def __init__(self, vk, physical):
        self._vk = vk
        chain = [None]  # each link must outlive the calls that read it
        for name in (
            "ShaderAtomicFloat2FeaturesEXT",
            "ShaderAtomicFloatFeaturesEXT",
            "Vulkan13Features",
            "Vulkan12Features",
            "Vulkan11Features",
            "Features2",
        ):
            chain.append(getattr(vk, "VkPhysicalDevice" + name)(pNext=chain[-1]))
        vk.vkGetPhysicalDeviceFeatures2(physical, chain[-1])
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=chain[-1], pQueueCreateInfos=[queue], ppEnabledExtensionNames=_EXTENSIONS
        )
        self._device = vk.vkCreateDevice(physical, info, None)

    def buffer(self, data):
        return Buffer(self._vk, self._device, data)

    def run(self, code, buffers, *, uniform=(), push=b"", specialization=None):
        """Runs one workgroup, with the buffers at bindings 0, 1, ... of set 0.

        `uniform` lists the bindings that are uniform buffers. `specialization` has the bytes of
        each specialization constant, by its number.
        """
        vk, stage = self._vk, self._vk.VK_SHADER_STAGE_COMPUTE_BIT
        with ExitStack() as self._cleanup:
            set_layout, descriptors = self._descriptors(buffers, uniform)
            ranges = [vk.VkPushConstantRange(stage, 0, len(push))] if push else None
            layout = self._create(
                "PipelineLayout", pSetLayouts=[set_layout], pPushConstantRanges=ranges
            )
            pipeline = self._pipeline(code, layout, specialization or {})
            pool = self._create("CommandPool", queueFamilyIndex=0)
            request = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
            commands = vk.vkAllocateCommandBuffers(self._device, request)[0]
            compute = vk.VK_PIPELINE_BIND_POINT_COMPUTE
            vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
            vk.vkCmdBindPipeline(commands, compute, pipeline)
            vk.vkCmdBindDescriptorSets(commands, compute, layout, 0, 1, [descriptors], 0, None)
            if push:
                constants = vk.ffi.from_buffer(push)
                vk.vkCmdPushConstants(commands, layout, stage, 0, len(push), constants)
            vk.vkCmdDispatch(commands, 1, 1, 1)
            vk.vkEndCommandBuffer(commands)
            queue = vk.vkGetDeviceQueue(self._device, 0, 0)
            vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], None)
            vk.vkQueueWaitIdle(queue)

    def _create(self, kind, **fields):
        """An object that is destroyed at the end of the run."""
        vk = self._vk
        info = getattr(vk, f"Vk{kind}CreateInfo")(**fields)
        made = getattr(vk, f"vkCreate{kind}")(self._device, info, None)
        self._cleanup.callback(getattr(vk, f"vkDestroy{kind}"), self._device, made, None)
        return made

    def _descriptors(self, buffers, uniform):
        vk = self._vk
        kinds = [vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER] * len(buffers)
        for binding in uniform:
            kinds[binding] = vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
        bindings = [
            vk.VkDescriptorSetLayoutBinding(n, kind, 1, vk.VK_SHADER_STAGE_COMPUTE_BIT)
            for n, kind in enumerate(kinds)
        ]
        layout = self._create("DescriptorSetLayout", pBindings=bindings)
        sizes = [vk.VkDescriptorPoolSize(kind, 1) for kind in kinds]
        pool = self._create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
        request = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[layout])
        descriptors = vk.vkAllocateDescriptorSets(self._device, request)[0]
        for n, (kind, buffer) in enumerate(zip(kinds, buffers, strict=True)):
            write = vk.VkWriteDescriptorSet(
                dstSet=descriptors,
                dstBinding=n,
                descriptorCount=1,
                descriptorType=kind,
                pBufferInfo=[vk.VkDescriptorBufferInfo(buffer.handle, 0, len(buffer.bytes))],
            )
            vk.vkUpdateDescriptorSets(self._device, 1, [write], 0, None)
        return layout, descriptors

    def _pipeline(self, code, layout, specialization):
        vk, entries, data = self._vk, [], b""
        for number, value in specialization.items():
            entries.append(vk.VkSpecializationMapEntry(number, len(data), len(value)))
            data += value
        values = vk.VkSpecializationInfo(
            pMapEntries=entries or None, dataSize=len(data), pData=vk.ffi.from_buffer(data)
        )
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=vk.VK_SHADER_STAGE_COMPUTE_BIT,
            module=self._create("ShaderModule", codeSize=len(code), pCode=code),
            pName="main",
            pSpecializationInfo=values,
        )
        info = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        pipeline = vk.vkCreateComputePipelines(self._device, None, 1, [info], None)[0]
        self._cleanup.callback(vk.vkDestroyPipeline, self._device, pipeline, None)
        return pipeline


class Buffer:
    """`bytes` is its mapped memory, and `address` what a buffer reference to it holds."""

    def __init__(self, vk, device, data):
        usage = (
            vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT
            | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
            | _USAGE_DEVICE_ADDRESS
        )
        info = vk.VkBufferCreateInfo(size=len(data), usage=usage)
        self.handle = vk.vkCreateBuffer(device, info, None)
        flags = vk.VkMemoryAllocateFlagsInfo(flags=_ALLOCATE_DEVICE_ADDRESS)
        size = vk.vkGetBufferMemoryRequirements(device, self.handle).size
        request = vk.VkMemoryAllocateInfo(pNext=flags, allocationSize=size, memoryTypeIndex=0)
        memory = vk.vkAllocateMemory(device, request, None)
        vk.vkBindBufferMemory(device, self.handle, memory, 0)
        self.bytes = vk.vkMapMemory(device, memory, 0, len(data), 0)
        self.bytes[:] = data
        query = vk.VkBufferDeviceAddressInfo(buffer=self.handle)
        self.address = vk.lib.vkGetBufferDeviceAddress(device, vk.ffi.addressof(query))
