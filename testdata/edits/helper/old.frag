#version 450

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 albedo;
layout(location = 0) out vec4 color;

layout(push_constant) uniform Haze {
    vec3 tint;
    float density;
} haze;

void main() {
    vec3 lit = albedo * max(normalize(position).y, 0.2);
    float depth = length(position);
    float amount = 1.0 - exp(-depth * depth * haze.density);
    lit = mix(lit, haze.tint, clamp(amount, 0.0, 1.0));
    color = vec4(lit, 1.0);
}
