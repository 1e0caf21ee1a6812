"""The bundle, and every way in which a result is shown."""
