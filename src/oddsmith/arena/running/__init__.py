"""Running the live arena: its jobs, their timetable, its lineup and its administration."""
