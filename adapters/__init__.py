"""Each file here is one candidate, named as `--adapter` takes it. The subfolders hold what they share."""
