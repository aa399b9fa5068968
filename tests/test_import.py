import json
from datetime import date, datetime
from itertools import combinations

import pytest
from openpyxl import Workbook

from kg import instants
from kg.errors import Invalid, Unavailable
from kg.importing.claims_file import ClaimsFile
from kg.importing.precheck import fault_of
from kg.importing.table import Options
from kg_api.cli import importing, parser
from kg_api.cli.connection import Connection

CLEAN = 'subject,predicate,object,valid_from,valid_to\nClub,chair,"Roe, Zoë",1990,1994-05\nClub,chair,Bo,1994-05,\n'
CLAIMS = [
    {"subject": "Club", "predicate": "chair", "object": "Roe, Zoë", "valid_from": "1990", "valid_to": "1994-05"},
    {"subject": "Club", "predicate": "chair", "object": "Bo", "valid_from": "1994-05"},
]


def read_claims(path, **options):
    return list(ClaimsFile(path, Options(**options)).rows())


def workbook(tmp_path, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    return tmp_path / "a.xlsx"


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
        ("a.json", "\ufeff" + json.dumps(CLAIMS, indent=2)),
        ("a.json", json.dumps({"claims": CLAIMS})),
        ("a.csv", "sep=,\n" + CLEAN.replace("valid_from,valid_to", "Start Date,Until,Checked by")),
        ("a.csv", "```csv\n" + CLEAN.replace("1994-05,\n", "May 1994,present\n") + "```"),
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
    rows = read_claims(path)
    assert [(row.line, row.claim.get("subject")) for row in rows] == [(2, '"Big" Al'), (3, "B"), (5, None)]
    assert "under no column" in rows[2].fault


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("valid_to", "valid_untill"), "valid_untill"),
        (CLEAN.replace("valid_to", "valid_from"), "twice"),
        (CLEAN.partition("\n")[2], "header"),
        (CLEAN.replace('Zoë"', "Zoë"), "line 2: opens a quote"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, cause):
    with pytest.raises(Invalid, match=cause):
        read_claims(saved(tmp_path, "a.csv", text))


def column(tmp_path, name, cells, **options):
    text = f"subject;predicate;object;{name}\n" + "".join(f"A;p;;{cell}\n" for cell in cells)
    return [row.fault or row.claim.get(name) for row in read_claims(saved(tmp_path, "a.csv", text), **options)]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["3/4/2021", "31/1/2021"], {}, ["2021-04-03", "2021-01-31"]),
        (["3/4/2021", "1/31/2021 12:05 AM"], {}, ["2021-03-04", "2021-01-31T00:05"]),
        (["3.4.21", "3.4.68"], {"date_order": "dmy", "years_from": 1950}, ["2021-04-03", "1968-04-03"]),
        (["21/4/3"], {"date_order": "ymd", "years_from": 2000}, ["2021-04-03"]),
        (["2021/4/3", "3 Apr 2021", "Saturday, April 3rd, 2021", "20210403"], {}, ["2021-04-03"] * 4),
        (["Sept 2021", "9/2021", "2021-09-01 09:30:00+05:30"], {}, ["2021-09", "2021-09", "2021-09-01T09:30:00+05:30"]),
        (["44289", "44289.5"], {"serial_dates": 1900}, ["2021-04-03", "2021-04-03T12:00:00"]),
        (
            ["2020", "2020-12", "2020-02-28", "9999-12-31"],
            {"end_inclusive": True},
            ["2021", "2021-01", "2020-02-29", None],
        ),
    ],
)
def test_dates_are_read_by_the_column(tmp_path, cells, options, expected):
    assert column(tmp_path, "valid_to", cells, **options) == expected


@pytest.mark.parametrize(
    ("name", "cells", "cause"),
    [
        ("valid_to", ["3/4/2021"], "line 2.*'3/4/2021'.*--date-order"),
        ("valid_to", ["13/4/2021", "4/13/2021"], "both orders.*line 2.*line 3"),
        ("valid_to", ["3/4/21"], "--date-order.*--years-from"),
        ("valid_to", ["3-Apr-21"], "--years-from"),
        ("valid_to", ["44289"], "--serial-dates"),
        ("value", ["1,234"], "--decimal"),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(tmp_path, name, cells, cause):
    with pytest.raises(Invalid, match=cause):
        column(tmp_path, name, cells)


def test_numbers_follow_the_decimal_mark(tmp_path):
    assert column(tmp_path, "value", ["1.234,50", "1.234", "007"], decimal="comma") == [1234.5, 1234, "007"]
    assert column(tmp_path, "value", ["1,234.50", "1.234"], decimal="point") == [1234.5, 1.234]
    assert column(tmp_path, "value", ["1,234", "42"], text_values=True) == ["1,234", "42"]


def test_an_inclusive_end_before_the_start_is_still_refused(tmp_path):
    path = saved(tmp_path, "a.csv", "subject,predicate,object,from,to\nA,p,B,2021,2020\n")
    assert "before" in read_claims(path, end_inclusive=True)[0].fault


def test_flags_map_columns_templates_and_constants(tmp_path):
    path = saved(tmp_path, "a.csv", "Crew list\nNo,First,Last,Boat,Joined\n7,Ines,Roe,Tern,1990\n8,Bo,,Tern,\n")
    mapping = {"subject": "{first} {last}", "subject_key": "crew:{no}", "predicate": "boat", "object": "Boat"}
    first, second = read_claims(path, mapping=mapping | {"valid_from": "joined"})
    assert first.claim == {
        "subject": {"key": "crew:7", "name": "Ines Roe"},
        "predicate": "boat",
        "object": "Tern",
        "valid_from": "1990",
    }
    assert second.fault == "valid_from: column joined is empty"
    with pytest.raises(Invalid, match="const:boats"):
        read_claims(path, mapping=mapping | {"object": "boats"})


def test_what_is_probably_a_slip_is_loaded_as_written_and_noted(tmp_path):
    file = ClaimsFile(saved(tmp_path, "a.csv", "subject,predicate,value,by\nClub,p,n/a\nClub.,p,3.10\n"), Options())
    assert [row.claim["subject"] for row in file.rows()] == ["Club", "Club."]
    assert file.notes.keys() == {"unread", "twins", "placeholders", "numbers", "undated"}


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    table = [
        ["Budgets"],
        [None, "Subject", "Predicate", "Value", "From"],
        [None, "Club", "budget", 12.0, date(2020, 1, 2)],
        [None, 1990, "budget", 0, datetime.fromisoformat("2020-01-02T09:30")],
        [None, "Club", "budget", "#REF!", 2021],
    ]
    rows = read_claims(workbook(tmp_path, Notes=[["Subject"], ["Read me"]], Data=table))
    assert [(row.line, *row.claim.values(), row.fault) for row in rows] == [
        (3, "Club", "budget", 12, "2020-01-02", None),
        (4, "1990", "budget", 0, "2020-01-02T09:30:00", None),
        (5, "value: holds the spreadsheet error #REF!"),
    ]
    path = workbook(tmp_path, Old=table, New=table[:3])
    assert len(read_claims(path, sheet="new")) == 1
    with pytest.raises(Invalid, match="Old, New; choose one with --sheet"):
        read_claims(path)


def test_an_import_is_tried_rolled_back_and_loaded_again(kg, tmp_path):
    path = saved(tmp_path, "a.csv", CLEAN)
    assert "Would load 2 of 2" in kg("import", path, "--dry-run").stdout
    assert kg.space not in kg("spaces").stdout
    import_id = kg.json("import", path)["import_id"]
    assert kg.json("import", path, "--end-inclusive", "--dry-run")["import_id"] != import_id
    kg("undo", import_id)
    assert kg.json("timeline")["items"] == []
    assert kg.json("import", path)["loaded"] == 2
    assert len(kg.json("timeline")["items"]) == 2


def test_a_backfill_is_recorded_in_order_with_its_declarations(kg, tmp_path):
    text = """subject,predicate,object,from,cardinality,noted
Club,cox,Bo,2019,,2022-05-01
Club,cox,Ines,2018,,2020-01-01
,cox,,,one,2020-01-01
Club,boat,Tern,2018,,2020-01-01
"""
    backfill = ("import", saved(tmp_path, "a.csv", text), "--recorded-at", "noted")
    report = kg.json(*backfill)
    assert report["loaded"] == 4

    def known(at):
        return sorted(item["object"] for item in kg.json("asof", "--at", "2021", "--known-at", at)["items"])

    assert [known(at) for at in ("2019", "2020-01-01", "2023")] == [[], ["Ines", "Tern"], ["Bo", "Tern"]]
    assert kg.json(*backfill)["loaded_before"] == 4
    kg("undo", report["import_id"])
    assert "new space" in kg(*backfill, code=1).stderr


def test_lineage_leads_to_the_row(kg, tmp_path):
    assert "Loaded 2 of 2" in kg("import", saved(tmp_path, "chairs.csv", CLEAN)).stdout
    assert "Roe, Zoë" in kg("asof", "Club", "chair", "--valid-at", "1994-04-30").stdout
    assert "chairs.csv line 3: Club,chair,Bo,1994-05," in kg("lineage", "Club", "chair").stdout
    assert kg.json("import", saved(tmp_path, "a copy.csv", CLEAN))["loaded"] == 0


def test_invalid_rows_are_all_listed_and_load_nothing_unless_skipped(kg, tmp_path):
    rows = [f"Person {n},likes,Tea,2020,,observe" for n in range(1500)]
    rows[3], rows[4], rows[1400] = "A,likes,Tea,2020,2019,", "A,likes,Tea,2020,,guess", "A,likes,Tea,soon,,"
    path = saved(tmp_path, "a.csv", "\n".join(["subject,predicate,object,valid_from,valid_to,mode", *rows]))
    lines = kg("import", path, code=1).stderr.splitlines()
    assert [line.split(":")[:2] for line in lines[:-1]] == [
        ["line 5", " valid_to"],
        ["line 6", " mode"],
        ["line 1402", " valid_from"],
    ]
    assert kg.space not in kg("spaces").stdout
    kg("spaces", "create", kg.space)
    assert [line.split(":")[0] for line in kg("import", path, code=1).stderr.splitlines()[:-1]] == [
        "line 5",
        "line 6",
        "line 1402",
    ]
    assert kg.json("timeline")["items"] == []
    skipping = ("import", path, "--skip-invalid", "--refused", tmp_path / "refused.csv")
    report = kg.json(*skipping)
    assert (tmp_path / "refused.csv").read_text().splitlines()[1:] == [rows[3], rows[4], rows[1400]]
    assert (report["loaded"], len(report["invalid"])) == (1497, 3)
    assert len(kg.json("asof", "--limit", "5000")["items"]) == 1497
    again = kg.json(*skipping)
    assert (again["loaded"], again["invalid_rows"]) == (0, 3)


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


def test_a_row_that_holds_the_constants_is_not_taken_for_the_header(tmp_path):
    path = saved(tmp_path, "a.csv", "name,role,boat\nInes,cox,Tern\nBo,cox,Tern\n")
    rows = read_claims(path, mapping={"subject": "name", "predicate": "cox", "object": "Tern"})
    assert [row.claim["subject"] for row in rows] == ["Ines", "Bo"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "subject,predicate,object,from,to\nClub,chair,Bo,1990.0,19940501.0\n"),
        ("a.jsonl", '{"subject": "Club", "predicate": "chair", "object": "Bo", "from": 1990.0, "to": 19940501.0}'),
    ],
)
def test_dates_that_were_saved_as_floats(tmp_path, name, text):
    [row] = read_claims(saved(tmp_path, name, text))
    assert (row.claim["valid_from"], row.claim["valid_to"]) == ("1990", "1994-05-01")


def test_ignored_columns_and_passwords_stay_out_of_the_stored_row(kg, tmp_path):
    path = saved(tmp_path, "a.csv", "name,team,Password,SSN,note\nAnn,Blue,Hunter22x,123-45-6789,new\nBo,Red,,,old\n")
    kg("import", path, "--subject", "name", "--predicate", "member_of", "--object", "team", "--ignore", "SSN")
    assert 'a.csv line 2: {"name": "Ann", "team": "Blue", "note": "new"}\n' in kg("lineage", "Ann", "member_of").stdout
    assert "a.csv line 3: Bo,Red,,,old\n" in kg("lineage", "Bo", "member_of").stdout


@pytest.mark.parametrize("mode", ["observe", "end", "correct", "void"])
def test_a_row_is_refused_for_the_same_field_with_a_space_and_without(space, mode):
    fields = {"object": "Bo", "value": 1, "valid_from": "1970", "valid_to": "1994"}
    for names in (each for count in range(5) for each in combinations(fields, count)):
        claim = {"subject": "Club", "predicate": "chair", "mode": mode} | {name: fields[name] for name in names}
        try:
            space.say(claim, dry_run=True)
            refused = ""
        except Invalid as error:
            refused = error.faults[0].field.removeprefix("claims[0].")
        assert (fault_of(claim, instants.now(), "UTC") or "").partition(":")[0] == refused, claim


def test_the_secrets_that_were_redacted_are_counted(kg, tmp_path):
    rows = "subject,predicate,value\n{0},wifi_password,Hunter22x\n{0},floor,3\n{0},admin_password,Zebra77qx\n"
    assert "; 2 secrets redacted." in kg("import", saved(tmp_path, "a.csv", rows.format("Office"))).stdout
    other = saved(tmp_path, "b.csv", rows.format("Depot"))
    assert [kg.json("import", other, *flags)["redacted"] for flags in (["--dry-run"], [], [])] == [2, 2, 0]
