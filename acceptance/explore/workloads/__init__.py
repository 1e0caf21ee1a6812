"""The workloads that generate their programs. They are found like those in `memaccept.workloads`."""
