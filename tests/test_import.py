import json

import pytest

from kg.errors import Invalid, Unavailable
from kg.importing.claims_file import read_claims
from kg_api.cli import importing, parser
from kg_api.cli.connection import Connection

CLEAN = 'subject,predicate,object,valid_from,valid_to\nClub,chair,"Roe, Zoë",1990,1994-05\nClub,chair,Bo,1994-05,\n'
CLAIMS = [
    {"subject": "Club", "predicate": "chair", "object": "Roe, Zoë", "valid_from": "1990", "valid_to": "1994-05"},
    {"subject": "Club", "predicate": "chair", "object": "Bo", "valid_from": "1994-05"},
]


def saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r")),
        ("a.csv", "Chairs of the club\n\n" + CLEAN.replace("\n", ",,\n,,,,\n")),
        (
            "a.csv",
            "Subject;Predicate;Object;Valid From;validTo\nClub ; chair;Roe, Zoë;1990;1994-05\nClub;chair;Bo;1994-05",
        ),
        (
            "a.tsv",
            "object\tsubject\tpredicate\tvalid_from\tvalid_to\nRoe, Zoë\tClub\tchair\t1990\t1994-05\n"
            "Bo\tClub\tchair\t1994-05\t\n",
        ),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, CLAIMS))),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, name, text):
    assert [row.claim for row in read_claims(saved(tmp_path, name, text))] == CLAIMS


def test_a_cell_is_a_number_only_if_nothing_is_lost(tmp_path):
    cells = ["42", "-1.5", "TRUE", "007", "3.10", "1e3", "NaN", "null", "[1]", "9" * 30]
    path = saved(tmp_path, "a.csv", "subject,predicate,value\n" + "".join(f"A,p,{cell}\n" for cell in cells))
    assert [row.claim["value"] for row in read_claims(path)] == [42, -1.5, True, *cells[3:8], [1], "9" * 30]


def test_rows_keep_their_line_and_their_quotes(tmp_path):
    path = saved(tmp_path, "a.tsv", 'subject\tpredicate\tvalue\n"Big" Al\tp\t1\nB\tp\t"two\nlines"\nC\tp\t3\tspare\n')
    rows = list(read_claims(path))
    assert [(row.line, row.claim.get("subject")) for row in rows] == [(2, '"Big" Al'), (3, "B"), (5, None)]
    assert "under no column" in rows[2].fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("cp1252"), "UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("valid_to", "valid_untill"), "valid_untill"),
        (CLEAN.replace("valid_to", "valid_from"), "twice"),
        (CLEAN.partition("\n")[2], "header"),
        (CLEAN.replace('Zoë"', "Zoë"), "line 2: opens a quote"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, cause):
    with pytest.raises(Invalid, match=cause):
        list(read_claims(saved(tmp_path, "a.csv", text)))


def test_lineage_leads_to_the_row(kg, tmp_path):
    assert "Loaded 2 of 2" in kg("import", saved(tmp_path, "chairs.csv", CLEAN)).stdout
    assert "Roe, Zoë" in kg("asof", "Club", "chair", "--valid-at", "1994-04-30").stdout
    assert "chairs.csv line 3: Club,chair,Bo,1994-05," in kg("lineage", "Club", "chair").stdout
    assert kg.json("import", saved(tmp_path, "a copy.csv", CLEAN))["loaded"] == 0


def test_invalid_rows_are_all_listed_and_load_nothing_unless_skipped(kg, tmp_path):
    rows = [f"Person {n},likes,Tea,2020,,observe" for n in range(1500)]
    rows[3], rows[4], rows[1400] = "A,likes,Tea,2020,2019,", "A,likes,Tea,2020,,guess", "A,likes,Tea,3/4/21,,"
    path = saved(tmp_path, "a.csv", "\n".join(["subject,predicate,object,valid_from,valid_to,mode", *rows]))
    lines = kg("import", path, code=1).stderr.splitlines()
    assert [line.split(":")[:2] for line in lines[:-1]] == [
        ["line 5", " valid_to"],
        ["line 6", " mode"],
        ["line 1402", " valid_from"],
    ]
    assert kg.json("timeline")["items"] == []
    report = kg.json("import", path, "--skip-invalid")
    assert (report["loaded"], len(report["invalid"])) == (1497, 3)
    assert len(kg.json("asof", "--limit", "5000")["items"]) == 1497
    assert kg.json("import", path, "--skip-invalid")["loaded"] == 0


def test_an_interrupted_import_resumes_and_repeats_nothing(kg, tmp_path, monkeypatch):
    path = saved(tmp_path, "a.csv", "subject,predicate,object\n" + "".join(f"P{n},likes,Tea\n" for n in range(2500)))

    class LosesAReply(Connection):
        def call(self, method, path, body=None, **query):
            reply = super().call(method, path, body, **query)
            if method == "POST" and not body["dry_run"] and reply["change"]["seq"] == 2:
                raise Unavailable("the connection dropped")
            return reply

    for name, value in kg.settings.items():
        monkeypatch.setenv(name, value)
    arguments = parser.build().parse_args(["import", str(path)])
    with pytest.raises(Unavailable):
        importing.run(LosesAReply(arguments), arguments, {})
    report = kg.json("import", path)
    assert (report["loaded_before"], report["loaded"]) == (2000, 500)
    changes = Connection(arguments).call("GET", "/changes")["items"]
    assert [(len(change["ids"]), change["cause"]) for change in changes] == [
        (1000, "import"),
        (1000, "import"),
        (500, "import"),
    ]
