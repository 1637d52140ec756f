// Tints the font atlas, or a picture. Plain shapes sample a white texel of the atlas.

uniform sampler2D picture;

in vec2 texel;
in vec4 tint;

out vec4 fragment;

void main() {
    fragment = tint * texture(picture, texel);
}
