"""From anomalies to findings. A finding is all the anomalies that one behaviour of the candidate explains.

1. `effects`: what happened in an anomaly, whichever guarantee noticed it.
2. `circumstances`: what was special about the calls that led to it.
3. `causes`: within a round, the anomaly that another merely follows from.
4. `explaining`: across rounds, the ways in which one symptom accounts for another.
5. `grouping`: across the run, the least that it took to bring each effect about. That gives a finding its id.
6. `assembly`: each finding with its words, its severity, and whether it is a bug or a gap.
"""
