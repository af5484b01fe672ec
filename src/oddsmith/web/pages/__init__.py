"""One module for each part of the app, with a `router` and its own templates."""
