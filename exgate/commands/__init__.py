"""One module per command. Each defines `app` and imports heavy libraries only when it runs."""
