// ImGui's vertices are in points, from the top left of the window.

uniform vec2 display_size;

in vec2 position;
in vec2 uv;
in vec4 colour;

out vec2 texel;
out vec4 tint;

void main() {
    texel = uv;
    tint = colour;
    gl_Position = vec4(vec2(2.0, -2.0) * position / display_size + vec2(-1.0, 1.0), 0.0, 1.0);
}
