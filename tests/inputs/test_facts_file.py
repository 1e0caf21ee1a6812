"""Reading the buyer's file of facts."""

import pytest

from memaccept.contract import InputError
from memaccept.inputs.facts_file import MAX_BYTES, MAX_ROWS, read_facts

CLEAN = (
    "text,question,correction\n"
    '"Herr Müller, the CFO, lives in Köln.",Where does he live?,He lives in Zürich.\n'
    '"Herr Müller, the CFO, lives in Köln.",Wo wohnt er?,\n'
    '"The fee is €40.\nIt’s due monthly.",,\n'
)
EXPECTED = [
    ("Herr Müller, the CFO, lives in Köln.", ("Where does he live?", "Wo wohnt er?"), "He lives in Zürich."),
    ("The fee is €40.\nIt’s due monthly.", (), ""),
]
SEMICOLONS = (
    "Our facts, 2026;;;\r\n;;;\r\nNo.; Question ;TEXT;Correction\r\n"
    "1;Where does he live?;Herr Müller, the CFO, lives in Köln.;He lives in Zürich.\r\n;;;\r\n"
    '2;Wo wohnt er?;Herr Müller, the CFO, lives in Köln. \r\n\r\n3;;"The fee is €40.\r\nIt’s due monthly.";\r\n'
)


def read(folder, content):
    (folder / "facts.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(fact.text, fact.questions, fact.correction) for fact in read_facts(folder / "facts.csv").facts]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", [CLEAN, SEMICOLONS, f"sep=,\n{CLEAN}", f"```csv\n{CLEAN}```\n", CLEAN.replace("\n", "\r"), CLEAN + CLEAN]
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(tmp_path, text.encode(encoding)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header was found"),
        ("fact,query\na,b\n", "no header was found"),
        ("text,question,Text\na,b,c\n", "line 1 names the column `text` twice"),
        ("text,question,corrections\na,b,c\n", "Name it `correction`"),
        ("text,question\nDana, the CFO,Who?\n", "line 2 has more cells than the header"),
        ('text,question\na,b\n"open,Who?\nc,d\n', "line 3 can't be read"),
        ("text,question\na,b\n,Who?\n", "line 3 has no `text`"),
        ("text,question\na,\n", "no row has a question"),
        ("text,question,correction\na,q,b\na,r,c\n", "lines 2 and 3 give one text two corrections"),
        ("text,question,correction\na,q,b\nb,r,\n", "the correction for line 2 is a text that line 3 has too"),
        (b"PK\x03\x04...", "this is a workbook"),
        pytest.param("text,question\n" + "a,b\n" * (MAX_ROWS + 1), "up to 1,000 rows", id="rows"),
        pytest.param("text,question\na," + "b" * MAX_BYTES, "up to 1 MB", id="bytes"),
    ],
)
def test_an_ambiguous_file_gets_a_message_that_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=r"facts\.csv: ") as error:
        read(tmp_path, content)
    assert cause in str(error.value)
