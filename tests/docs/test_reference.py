"""The reference pages that list what the code has."""

import re

from memaccept.inputs.plan import Plan
from memaccept.judge.guarantees import GUARANTEES
from memaccept.runner.flag_table import FLAGS
from support.running import ROOT


def test_each_flag_has_a_row_with_its_key_in_a_plan():
    page = (ROOT / "docs/running.md").read_text("utf-8")
    rows = re.findall(r"^\| `(--[\w-]+)=\S+` \| (?:`(\w+)` )?\|", page, re.MULTILINE)
    assert dict(rows) == {flag: key if key in Plan.model_fields else "" for flag, (key, _, _) in FLAGS.items()}


def test_each_guarantee_has_a_section_in_the_order_of_harm():
    page = (ROOT / "docs/guarantees.md").read_text("utf-8")
    sections = re.findall(r"^## ([a-z-]+)$", page, re.MULTILINE)
    assert sections == sorted(GUARANTEES, key=lambda name: GUARANTEES[name].rank)
