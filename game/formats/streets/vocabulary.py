"""What OpenStreetMap's words mean to the map. Both tile schemas take their words from its tags."""

from game.geo.tiles import Kind, NameKind


def _meaning(words_of_kind: dict[Kind, str]) -> dict[object, Kind]:
    return {word: kind for kind, words in words_of_kind.items() for word in words.split()}


GROUND = _meaning(
    {
        Kind.BUILT_UP: "residential commercial retail urban_area",
        Kind.INDUSTRY: "industrial railway garages quarry aerodrome airfield military construction",
        Kind.CAMPUS: "school college university hospital kindergarten",
        Kind.FARMLAND: "farmland orchard vineyard farmyard",
        Kind.WOOD: "wood forest scrub",
        Kind.PARK: "park garden grass grassland meadow village_green recreation_ground golf_course pitch "
        "playground cemetery allotments wetland heath dog_park zoo stadium nature_reserve",
        Kind.SAND: "sand beach",
        Kind.PAVED: "pedestrian apron runway taxiway",
        Kind.PIER: "pier breakwater dam",
    }
)
WAYS = _meaning(
    {
        Kind.MOTORWAY: "motorway highway",
        Kind.TRUNK_ROAD: "trunk primary",
        Kind.MAIN_ROAD: "secondary tertiary major_road motorway_link trunk_link primary_link",
        Kind.STREET: "residential unclassified living_street minor minor_road busway "
        "secondary_link tertiary_link",
        Kind.SERVICE_ROAD: "service pedestrian alley taxiway raceway",
        Kind.PATH: "path footway cycleway bridleway steps track pier",
        Kind.RUNWAY: "runway",
        Kind.RAILWAY: "rail narrow_gauge light_rail subway transit monorail",
        Kind.SIDING: "tram funicular preserved",
    }
)
WATERWAYS = _meaning({Kind.SMALL_RIVER: "river canal", Kind.STREAM: "stream"})
HIDDEN_WAYS = frozenset({"sidewalk", "crossing", "corridor", "platform", "disused", "abandoned"})

# The kind of each place, and the zoom from which it is named.
PLACES: dict[object, tuple[NameKind, float]] = {
    "city": (NameKind.CITY, 0),
    "town": (NameKind.TOWN, 9),
    "village": (NameKind.VILLAGE, 11),
    "hamlet": (NameKind.VILLAGE, 13.5),
    "borough": (NameKind.DISTRICT, 11),
    "suburb": (NameKind.DISTRICT, 12),
    "macrohood": (NameKind.DISTRICT, 13),
    "quarter": (NameKind.DISTRICT, 13),
    "neighbourhood": (NameKind.DISTRICT, 14),
}
NAMED_WATERS = frozenset({"lake", "bay", "water", "sea", "ocean", "strait"})
NAMED_PARKS = frozenset({"park", "cemetery", "zoo", "nature_reserve", "golf_course"})
STREET_NAME_ZOOMS = {
    Kind.MOTORWAY: 13,
    Kind.TRUNK_ROAD: 13.5,
    Kind.MAIN_ROAD: 14,
    Kind.STREET: 15,
    Kind.SERVICE_ROAD: 16,
}


def way_kind(general: object, detail: object, in_tunnel: bool, is_service: bool) -> Kind | None:
    kind = WAYS.get(detail) or WAYS.get(general)
    if kind is None or detail in HIDDEN_WAYS:
        return None
    if in_tunnel:
        return Kind.TUNNEL if Kind.STREET <= kind <= Kind.MOTORWAY else None
    return Kind.SIDING if kind == Kind.RAILWAY and is_service else kind


def point_name(general: object, detail: object) -> tuple[NameKind, float] | None:
    if general in NAMED_WATERS:
        return NameKind.WATER, 14 if general in ("lake", "water") else 0
    if general in NAMED_PARKS:
        return NameKind.PARK, 15.5
    return PLACES.get(detail) or PLACES.get(general)
