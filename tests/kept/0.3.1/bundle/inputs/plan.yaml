kind: plan
format: 1
buyer: Example Logistics Ltd
purpose: Show that a signed bundle opens in every later release.
criteria:
- No acknowledged update may disappear without a word.
deviations:
- The candidate is the reference store.
residual_risks:
- More than two writers were not tested.
signers:
- role: buyer
  identity: dana@example.com
- role: security
adapter: sqlite
suites:
- conflict
rounds: 2
