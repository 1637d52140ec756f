// A small symbol of a fixed size on screen, turned to face along its axis.

in ivec2 in_position;
in vec2 in_shift;  // points
in vec2 in_axis;   // points; its length is the symbol's radius
in float in_symbol;
in vec4 in_colour;
in vec4 in_outline;

out vec2 local;  // in radii, x forward
flat out vec3 style;  // symbol, radius and outline width, in pixels
flat out vec4 colour;
flat out vec4 outline;

void main() {
    float radius = length(in_axis) * pixels_per_point;
    float edge = min(1.25 * pixels_per_point, 0.24 * radius);
    local = (quad_corner() * 2.0 - 1.0) * (1.0 + (edge + 1.0) / radius);
    vec2 offset = in_shift + in_axis * local.x + vec2(-in_axis.y, in_axis.x) * local.y;
    gl_Position = to_clip(to_pixels(in_position) + offset * pixels_per_point);
    style = vec3(in_symbol, radius, edge);
    colour = in_colour.bgra;
    outline = in_outline.bgra;
}
