// One glyph. Level text lies on whole pixels, so that it stays sharp.

in ivec2 in_anchor;
in vec2 in_offset;  // pixels right and down, from the anchor to the glyph's top left
in vec2 in_axis;    // the direction of the text
in vec4 in_cell;    // its place and size in the atlas, in texels
in vec4 in_colour;

out vec2 texel;
flat out vec4 colour;

void main() {
    vec2 within = quad_corner() * in_cell.zw;
    vec2 anchor = floor(to_pixels(in_anchor) + view_size / 2.0 + 0.5) - view_size / 2.0;
    vec2 offset = in_offset + within;
    gl_Position = to_clip(anchor + in_axis * offset.x + vec2(in_axis.y, -in_axis.x) * offset.y);
    texel = in_cell.xy + within;
    colour = in_colour.bgra;
}
