// Coverage is the distance to the capsule's edge, cut by the dash pattern.

in vec2 local;
flat in vec4 shape;
flat in vec4 colour;
out vec4 fragment;

const float DASH_SHARE = 0.62;

void main() {
    float beyond = local.x - clamp(local.x, 0.0, shape.x);
    float coverage = clamp(shape.y + 0.5 - length(vec2(beyond, local.y)), 0.0, 1.0);
    if (shape.w > 0.0) {
        float from_middle = abs(fract((local.x + shape.z) / shape.w) - 0.5) * shape.w;
        coverage *= clamp(shape.w * DASH_SHARE / 2.0 - from_middle + 0.5, 0.0, 1.0);
    }
    fragment = vec4(colour.rgb, colour.a * coverage);
}
