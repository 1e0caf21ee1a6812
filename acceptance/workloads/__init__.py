"""What the sessions do. A workload judges nothing, and never sees the policy.

Each is one module, named after its `scenario`. Its `Fixture` has the keys of its files and lists its cases, each
with the guarantees that it is there to try. Its `run(stage, fixture, case)` has the steps. It may also have
`prepare(fixture, tools)`, which raises `InputError` before the run starts. A case that `waits` is run by
`run_around_waits` in place of `run`, and one that generates its programs by `search`.

Unless its steps depend on results, its `Fixture` is a `Scenario`, which gives each case's program, and its `run`
is `run_programs`.
"""
