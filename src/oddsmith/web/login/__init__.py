"""Who may come in: one gate before every route, the login page, and what the public may see."""
