// One glyph, placed on whole pixels so that it stays sharp.

in ivec2 in_anchor;
in vec2 in_offset;  // pixels right and down, from the anchor to the glyph's top left
in vec4 in_cell;    // its place and size in the atlas, in texels
in vec4 in_colour;

out vec2 texel;
flat out vec4 colour;

void main() {
    vec2 within = quad_corner() * in_cell.zw;
    vec2 anchor = floor(to_pixels(in_anchor) + view_size / 2.0 + 0.5) - view_size / 2.0;
    gl_Position = to_clip(anchor + (in_offset + within) * vec2(1.0, -1.0));
    texel = in_cell.xy + within;
    colour = in_colour.bgra;
}
