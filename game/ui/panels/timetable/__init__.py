"""The planner's tools: the Timetable panel with its views, and the tabs for service, times and departures."""
