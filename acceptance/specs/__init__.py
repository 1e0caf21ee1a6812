"""What a fixture may say, one module a scenario.

A scenario called `some-name` is three modules called `some_name`: its `Fixture` here, its `run` in
`memaccept.scenarios`, and its `Judge` in `memaccept.judge.checks`.
"""
