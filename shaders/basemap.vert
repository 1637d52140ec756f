// One rectangle of a painted tile of the base map.

uniform vec4 target;  // left, top, width and height, in pixels from the top left of the screen
uniform vec4 source;  // the same in the picture, from 0 to 1

out vec2 place;

void main() {
    vec2 corner = quad_corner();
    place = source.xy + corner * source.zw;
    gl_Position = to_clip((target.xy + corner * target.zw - view_size / 2.0) * vec2(1.0, -1.0));
}
