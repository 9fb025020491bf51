#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

layout(set = 0, binding = 0) uniform Camera {
    mat4 view;
    vec4 tint;
    float exposure;
    float gamma;
    vec2 jitter;
} camera;
layout(set = 0, binding = 1) uniform sampler2D frame;

void main() {
    vec3 light = texture(frame, uv + camera.jitter).rgb * camera.tint.rgb;
    vec3 mapped = vec3(1.0) - exp(-light * camera.exposure);
    color = vec4(pow(mapped, vec3(1.0 / camera.gamma)), 1.0);
}
