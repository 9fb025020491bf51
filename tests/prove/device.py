"""Runs a compute shader on lavapipe, Mesa's Vulkan driver for the CPU."""

import os
from contextlib import ExitStack
from functools import cache
from typing import NamedTuple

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


class Texture(NamedTuple):
    """An image with a sampler. One with a single channel is of depths, and is compared."""

    view: str  # as in `VK_IMAGE_VIEW_TYPE_2D_ARRAY`
    levels: list  # arrays of singles, by layer, z, y, x and channel
    is_nearest: bool = False
    repeats: bool = False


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

    def run(
        self, code, buffers, *, uniform=(), push=b"", specialization=None, workgroups=(1, 1, 1)
    ):
        """Runs a dispatch, with the buffers and textures at bindings 0, 1, ... of set 0.

        `uniform` lists the bindings that are uniform buffers. `specialization` has the bytes of
        each specialization constant, by its number.
        """
        vk, stage = self._vk, self._vk.VK_SHADER_STAGE_COMPUTE_BIT
        with ExitStack() as self._cleanup:
            pool = self._create("CommandPool", queueFamilyIndex=0)
            request = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
            commands = vk.vkAllocateCommandBuffers(self._device, request)[0]
            vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
            set_layout, descriptors = self._descriptors(commands, buffers, uniform)
            ranges = [vk.VkPushConstantRange(stage, 0, len(push))] if push else None
            layout = self._create(
                "PipelineLayout", pSetLayouts=[set_layout], pPushConstantRanges=ranges
            )
            pipeline = self._pipeline(code, layout, specialization or {})
            compute = vk.VK_PIPELINE_BIND_POINT_COMPUTE
            vk.vkCmdBindPipeline(commands, compute, pipeline)
            vk.vkCmdBindDescriptorSets(commands, compute, layout, 0, 1, [descriptors], 0, None)
            if push:
                constants = vk.ffi.from_buffer(push)
                vk.vkCmdPushConstants(commands, layout, stage, 0, len(push), constants)
            vk.vkCmdDispatch(commands, *workgroups)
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

    def _descriptors(self, commands, buffers, uniform):
        vk = self._vk
        kinds = [
            vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
            if isinstance(each, Texture)
            else vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
            for each in buffers
        ]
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
            if isinstance(buffer, Texture):
                info = {"pImageInfo": [self._texture(commands, buffer)]}
            else:
                info = {
                    "pBufferInfo": [vk.VkDescriptorBufferInfo(buffer.handle, 0, len(buffer.bytes))]
                }
            write = vk.VkWriteDescriptorSet(
                dstSet=descriptors, dstBinding=n, descriptorCount=1, descriptorType=kind, **info
            )
            vk.vkUpdateDescriptorSets(self._device, 1, [write], 0, None)
        return layout, descriptors

    def _texture(self, commands, texture):
        """Makes an image and a sampler. lavapipe needs no barriers, and has only one layout."""
        vk, general = self._vk, self._vk.VK_IMAGE_LAYOUT_GENERAL
        layers, *size, channels = texture.levels[0].shape
        is_cube, is_depth = texture.view.startswith("CUBE"), channels == 1
        form = vk.VK_FORMAT_D32_SFLOAT if is_depth else vk.VK_FORMAT_R32G32B32A32_SFLOAT
        aspect = vk.VK_IMAGE_ASPECT_DEPTH_BIT if is_depth else vk.VK_IMAGE_ASPECT_COLOR_BIT
        image = self._create(
            "Image",
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * is_cube,
            imageType=getattr(vk, "VK_IMAGE_TYPE_" + ("2D" if is_cube else texture.view[:2])),
            format=form,
            extent=vk.VkExtent3D(*size[::-1]),
            mipLevels=len(texture.levels),
            arrayLayers=layers,
            samples=1,
            usage=vk.VK_IMAGE_USAGE_SAMPLED_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        needed = vk.vkGetImageMemoryRequirements(self._device, image).size
        request = vk.VkMemoryAllocateInfo(allocationSize=needed, memoryTypeIndex=0)
        memory = vk.vkAllocateMemory(self._device, request, None)
        vk.vkBindImageMemory(self._device, image, memory, 0)
        for number, level in enumerate(texture.levels):
            copy = vk.VkBufferImageCopy(
                imageSubresource=vk.VkImageSubresourceLayers(aspect, number, 0, layers),
                imageExtent=vk.VkExtent3D(*level.shape[3:0:-1]),
            )
            source = self.buffer(level.tobytes()).handle
            vk.vkCmdCopyBufferToImage(commands, source, image, general, 1, [copy])
        view = self._create(
            "ImageView",
            image=image,
            viewType=getattr(vk, "VK_IMAGE_VIEW_TYPE_" + texture.view),
            format=form,
            subresourceRange=vk.VkImageSubresourceRange(aspect, 0, len(texture.levels), 0, layers),
        )
        wrap = getattr(
            vk, "VK_SAMPLER_ADDRESS_MODE_" + ("REPEAT" if texture.repeats else "CLAMP_TO_EDGE")
        )
        sampler = self._create(
            "Sampler",
            **dict.fromkeys(("magFilter", "minFilter", "mipmapMode"), int(not texture.is_nearest)),
            **dict.fromkeys(("addressModeU", "addressModeV", "addressModeW"), wrap),
            compareEnable=is_depth,
            compareOp=vk.VK_COMPARE_OP_LESS_OR_EQUAL,
            maxLod=1000,
        )
        return vk.VkDescriptorImageInfo(sampler, view, general)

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
