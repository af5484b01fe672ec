"""Where facts come from: the files, series and resolvers that users supply."""
