"""One search for every model, with guidance and constraints as parts."""
