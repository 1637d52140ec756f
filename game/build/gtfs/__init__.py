"""Build a railway that can work a GTFS feed's timetable. `importer.import_gtfs` is the way in.

The stages, each in its own module, are: `courses` (where each pattern goes), `stock` (which train works it),
`sites` (where platforms stand), `corridors` (the shared ways between sites), `shifts` (which train works which
run), `lanes` and `platforms` (how many tracks the traffic needs), `trackwork` and `services` (the entities).
"""
