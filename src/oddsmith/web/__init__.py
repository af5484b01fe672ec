"""The web app and the HTTP APIs: thin doors over the library."""
