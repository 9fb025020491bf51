#version 450
layout(set = 0, binding = 0) buffer Numbers { uint a, b, sum; };

void main() {
    sum = (a & b) + (a | b);
}
