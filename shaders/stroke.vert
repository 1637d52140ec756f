// One segment of a line, as a quad round a capsule. Round ends make the joins.
// The quad is cut to the screen, so a long segment costs no more than a short one.

in ivec2 in_start;
in ivec2 in_end;
in vec4 in_shift;   // points, added to the start (xy) and the end (zw)
in vec2 in_width;   // in points and in map units; the wider counts
in vec3 in_dash;    // map units from the start of the line; the period in points, or 0; the share inked
in float in_square; // 1 for square ends
in vec4 in_colour;

uniform float point_scale;  // multiplies widths and shifts that are given in points
uniform float dash_scale;
uniform float grow;         // points added on each side
uniform vec4 tint;          // its alpha is how far it replaces the stroke's own colour

out vec2 local;  // pixels along and across the segment
flat out vec4 shape;  // length, half width, dash phase and dash period, in pixels
flat out vec4 colour;
flat out vec2 style;  // square ends, and the share of a dash's period that is inked

void main() {
    float point = pixels_per_point * point_scale;
    vec2 start = to_pixels(in_start) + in_shift.xy * point;
    vec2 span = vec2(in_end - in_start) * pixels_per_step + (in_shift.zw - in_shift.xy) * point;
    float span_length = length(span);
    vec2 along = span_length > 1e-4 ? span / span_length : vec2(1.0, 0.0);
    float width = max(in_width.x * point, in_width.y * pixels_per_unit) + 2.0 * grow * pixels_per_point;
    float half_width = max(width, 1.0) / 2.0;
    float reach = half_width + 0.5;

    float nearest = -dot(start, along);
    float screen = length(view_size) / 2.0 + reach;
    vec2 corner = quad_corner();
    local.x = clamp(mix(-reach, span_length + reach, corner.x), nearest - screen, nearest + screen);
    local.y = mix(-reach, reach, corner.y);
    gl_Position = to_clip(start + along * local.x + vec2(-along.y, along.x) * local.y);

    float period = in_dash.y * pixels_per_point * dash_scale;
    style = vec2(in_square, in_dash.z);
    shape = vec4(span_length, half_width, period > 0.0 ? mod(in_dash.x * pixels_per_unit, period) : 0.0, period);
    // A line thinner than a pixel is drawn a pixel wide and fainter.
    colour = vec4(mix(in_colour.bgr, tint.rgb, tint.a), in_colour.a * min(width, 1.0));
}
