// The camera, for every vertex shader. Pixels here are measured from the middle of the screen, y up.

uniform ivec2 view_centre;    // in fixed-point steps
uniform vec2 view_remainder;  // the fraction of a step that view_centre leaves out
uniform float pixels_per_step;
uniform float pixels_per_unit;
uniform float pixels_per_point;
uniform vec2 view_size;

// Integer subtraction is exact, and wraps at longitude 180. Latitude must not wrap, so it is halved first.
vec2 to_pixels(ivec2 position) {
    float north = 2.0 * float((position.y >> 1) - (view_centre.y >> 1)) + float((position.y & 1) - (view_centre.y & 1));
    return (vec2(float(position.x - view_centre.x), north) - view_remainder) * pixels_per_step;
}

vec4 to_clip(vec2 pixels) {
    return vec4(2.0 * pixels / view_size, 0.0, 1.0);
}

// Which corner of an instanced quad this vertex is: each component is 0 or 1.
vec2 quad_corner() {
    return vec2(gl_VertexID >> 1, gl_VertexID & 1);
}
