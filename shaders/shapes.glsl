// Signed distances, for every fragment shader.

float box(vec2 p, vec2 half_size, float rounding) {
    vec2 outside = abs(p) - half_size + rounding;
    return length(max(outside, 0.0)) + min(max(outside.x, outside.y), 0.0) - rounding;
}
