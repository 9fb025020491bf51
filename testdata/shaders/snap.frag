#version 450

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

// Adding 1.5 * 2^23 pushes the fraction out of the mantissa.
float nearest(float x) {
    return (x + 12582912.0) - 12582912.0;
}

void main() {
    float cell = nearest(uv.x * uv.y);
    color = vec4(cell, uv, 1.0);
}
