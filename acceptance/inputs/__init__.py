"""The YAML files that users write: how they are read, and the plan."""
