#version 450

layout(local_size_x = 64) in;
layout(set = 0, binding = 0) readonly buffer Samples { float values[]; } samples;
layout(set = 0, binding = 1) buffer Sums { float totals[]; } sums;
shared float partial[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    partial[lane] = abs(samples.values[gl_GlobalInvocationID.x]);
    barrier();
    for (uint stride = 32u; stride > 0u; stride >>= 1) {
        if (lane < stride) {
            partial[lane] += partial[lane + stride];
        }
        barrier();
    }
    if (lane == 0u && partial[0] > 0.5) {
        sums.totals[gl_WorkGroupID.x] = partial[0];
    }
}
