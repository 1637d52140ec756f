// One car, as a quad from its back to its front.

in ivec2 in_back;
in ivec2 in_front;
in float in_width;  // map units
in vec4 in_build;   // 1 or 0 for a cab at the front, a locomotive and a motor car; then its picture, or -1
in vec4 in_colour;

const float LEAST_WIDTH = 4.5;  // points

out vec2 local;  // pixels from the middle, x forward
flat out vec3 size;  // half length, half width and outline width, in pixels
flat out vec4 build;
flat out vec4 colour;

void main() {
    vec2 span = vec2(in_front - in_back) * pixels_per_step;
    vec2 along = span / max(length(span), 1e-4);
    float half_width = max(in_width * pixels_per_unit, LEAST_WIDTH * pixels_per_point) / 2.0;
    size = vec3(length(span) / 2.0, half_width, pixels_per_point);
    local = (quad_corner() * 2.0 - 1.0) * (size.xy + size.z + 1.0);
    gl_Position = to_clip(to_pixels(in_back) + span / 2.0 + along * local.x + vec2(-along.y, along.x) * local.y);
    build = in_build;
    colour = in_colour.bgra;
}
