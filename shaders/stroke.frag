// Coverage is the distance to the capsule's edge, cut by the dash pattern.

in vec2 local;
flat in vec4 shape;
flat in vec4 colour;
flat in vec2 style;
out vec4 fragment;

void main() {
    float beyond = local.x - clamp(local.x, 0.0, shape.x);
    float coverage = clamp(shape.y + 0.5 - length(vec2(beyond, local.y)), 0.0, 1.0);
    coverage *= clamp(1.5 - abs(beyond) * style.x, 0.0, 1.0);  // square ends overlap a little, to hide the join
    if (shape.w > 0.0) {
        float from_middle = abs(fract((local.x + shape.z) / shape.w) - 0.5) * shape.w;
        coverage *= clamp(shape.w * style.y / 2.0 - from_middle + 0.5, 0.0, 1.0);
    }
    fragment = vec4(colour.rgb, colour.a * coverage);
}
