// The atlas holds each glyph in red and its halo in green. All halos are drawn before any glyph.

uniform sampler2D atlas;
uniform vec4 halo;  // its alpha is 0 in the pass that draws the glyphs

in vec2 texel;
flat in vec4 colour;
out vec4 fragment;

void main() {
    vec2 coverage = textureLod(atlas, texel / vec2(textureSize(atlas, 0)), 0.0).rg;
    fragment = halo.a > 0.0 ? vec4(halo.rgb, halo.a * coverage.g * colour.a) : vec4(colour.rgb, coverage.r * colour.a);
}
