// A car from above: a body in the train's colour, with a roof, vents and a windscreen that fade in as it grows.
// A car with a picture shows that, inside a rim of the train's colour.

uniform sampler2DArray pictures;
uniform vec4 outline;

in vec2 local;
flat in vec3 size;
flat in vec4 build;
flat in vec4 colour;
out vec4 fragment;

float inside(float pixels) {
    return clamp(0.5 - pixels, 0.0, 1.0);
}

vec3 livery(float body, float nose) {
    float w = size.y;
    float detail = smoothstep(2.5, 5.0, w / size.z);
    vec3 paint = colour.rgb * (1.0 - 0.22 * detail * smoothstep(0.5, 1.0, abs(local.y) / w));
    float to_end = size.x - abs(local.x);
    float roof = max(abs(local.y) - 0.52 * w, mix(0.35, 2.0, nose) * w - to_end);
    vec3 roof_colour = mix(vec3(0.87, 0.89, 0.92), vec3(0.27, 0.29, 0.33), build.y);
    paint = mix(paint, roof_colour, inside(roof) * detail);
    float vents = box(vec2(abs(local.x) - 0.42 * size.x, local.y), vec2(0.11 * size.x, 0.33 * w), 0.1 * w);
    paint = mix(paint, vec3(0.56, 0.6, 0.66), inside(vents) * detail);
    float collector = abs((abs(local.x) * 0.5 + abs(local.y)) - 0.4 * w) - 0.04 * w;
    paint = mix(paint, vec3(0.42, 0.44, 0.5), inside(collector) * build.z * smoothstep(11.0, 15.0, w));
    float bow = to_end - 0.45 * local.y * local.y / w;
    float windscreen = max(abs(bow - 0.95 * w) - 0.36 * w, body + 0.2 * w);
    return mix(paint, vec3(0.07, 0.1, 0.15), inside(windscreen) * nose * detail);
}

void main() {
    float nose = max(build.x * step(0.0, local.x), build.y);
    float rounding = min(mix(0.25, mix(0.9, 0.55, build.y), nose) * size.y, size.x);
    float body = box(local, size.xy, rounding);
    vec3 paint = livery(body, nose);
    vec4 rim = outline;
    vec4 picture = texture(pictures, vec3(0.5 + vec2(0.5, -0.5) * local / size.xy, max(build.w, 0.0)));
    if (build.w >= 0.0) {
        paint = mix(colour.rgb, picture.rgb, picture.a);
        rim = vec4(colour.rgb, 1.0);
    }
    fragment = vec4(mix(rim.rgb, paint, inside(body)), inside(body - size.z) * colour.a);
}
