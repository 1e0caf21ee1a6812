"""`-o` replaces the kit's own earlier output, and no other file."""

from pathlib import Path

import pytest

from memaccept.reports import output, stamp
from support.signoffs import desk_fixture  # noqa: F401

FORMATS = [".md", ".html", ".json", pytest.param(".pdf", marks=pytest.mark.slow)]
VERBS = ["report", "compare"]


def someone_elses(suffix):
    if suffix == ".pdf":
        return output.pdf("<title>Notes on memaccept</title><p>Mine.")
    return {
        ".md": b"# Acceptance report: my notes\n\nWe ran memaccept on Monday.\n",
        ".html": b"<!doctype html>\n<title>Notes on memaccept</title>\n",
        ".json": b'{"format": 1, "runs": ["memaccept"]}\n',
    }[suffix]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("verb", VERBS)
def test_a_file_that_the_kit_did_not_write_is_left_as_it_is(desk, verb, suffix):
    notes, content = Path(f"notes{suffix}"), someone_elses(suffix)
    notes.write_bytes(content)
    run = desk(verb, desk.bundle(), "-o", notes)
    assert (run.code, notes.read_bytes()) == (4, content)
    assert f"notes{suffix} exists" in run.output


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_kits_own_output_is_replaced_whichever_verb_wrote_it(desk, suffix):
    bundle, page, written = desk.bundle(), Path(f"out{suffix}"), []
    page.touch()
    for verb in ("report", "compare", "report"):
        assert desk(verb, bundle, "-o", page).code == 0
        written.append(page.read_bytes())
    assert written[0] != written[1] != written[2]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("verb", VERBS)
def test_output_that_someone_added_to_is_left_as_it_is(desk, verb, suffix):
    bundle, page = desk.bundle(), Path(f"out{suffix}")
    desk(verb, bundle, "-o", page)
    edited = page.read_bytes() + b"Ask the vendor about this.\n"
    page.write_bytes(edited)
    assert (desk(verb, bundle, "-o", page).code, page.read_bytes()) == (4, edited)


def test_converted_line_ends_are_no_edit():
    data = stamp.stamped(b"# A report\n\nIts text.\n", ".md")
    assert stamp.is_own_output(data.replace(b"\n", b"\r\n"))
    assert not stamp.is_own_output(data.replace(b"Its", b"My"))


def test_neither_the_default_name_nor_a_link_leads_to_someone_elses_file(desk):
    notes = Path("met-acceptance.html")
    notes.write_text("Mine.")
    Path("link.html").symlink_to(notes)
    bundle = desk.bundle()
    assert [desk("report", bundle).code, desk("report", bundle, "-o", "link.html").code] == [4, 4]
    assert notes.read_text() == "Mine."
