"""Workbooks that openpyxl writes."""

import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest


def write_sheet(frame, row=2, column=1, cells=None):
    with pd.ExcelWriter("d.xlsx") as book:
        frame.to_excel(book, sheet_name="Run 1", index=False, startrow=row, startcol=column)
        for name, value in (cells or {}).items():
            book.sheets["Run 1"][name] = value


def replace_part(name, change):
    with zipfile.ZipFile("d.xlsx") as old:
        parts = {part: old.read(part) for part in old.namelist()}
    parts[name] = change(parts[name])
    with zipfile.ZipFile("d.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
        for part, contents in parts.items():
            new.writestr(part, contents)


@pytest.mark.parametrize("seed", range(6))
def test_a_table_anywhere_on_a_sheet_trains_as_the_csv_does(train, frame, seed):
    random = np.random.default_rng(seed)
    frame.insert(1, "day", pd.date_range("2020-01-01", periods=len(frame)))
    frame["soil"] = frame.soil.cat.rename_categories({"dry": 'so "dry",\tyes'})
    frame.loc[random.integers(0, 300, 5), "speed"] = None
    frame.to_csv("d.csv", index=False)
    row, column = (2, 1) if seed == 0 else random.integers(2, 9, 2).tolist()
    extras = [
        {},
        {"A1": "Wear of\nbearings"},
        {"A1": "Operator:", "B1": "Bob", "Z20": "check this"},
    ]
    write_sheet(frame, row, column, extras[seed % 3])
    assert train("d.xlsx", "data.missing=drop") == train("d.csv", "data.missing=drop")


def test_sheets_are_chosen_by_name_and_errors_give_the_row(train, cli, frame):
    faulty = frame.astype({"speed": object})
    faulty.loc[250, "speed"] = "broken"
    with pd.ExcelWriter("d.xlsx") as book:
        book.book.create_sheet("Empty")
        faulty.to_excel(book, sheet_name="Run 1", index=False)
        frame[:50].to_excel(book, sheet_name="Run 2")
    assert "sheet 'Run 1':252: column 'speed' holds 'broken'" in train("d.xlsx", code=2)
    assert "50 rows" in cli("inspect", "d.xlsx", "--set", "data.sheet=Run 2")
    assert "It has 'Empty', 'Run 1'" in train("d.xlsx", "data.sheet=Tests", code=2)


def test_a_formula_needs_its_stored_value(train, frame):
    write_sheet(frame, cells={"E9": 0.5})
    model = train("d.xlsx")
    write_sheet(frame, cells={"E9": "=1/2"})
    assert "cell E9: its formula has no stored value" in train("d.xlsx", code=2)
    replace_part(
        "xl/worksheets/sheet1.xml",
        lambda xml: xml.replace(b"</f><v />", b"</f><v>0.5</v>").replace(
            b"</f><v></v>", b"</f><v>0.5</v>"
        ),
    )
    assert train("d.xlsx") == model


def test_damaged_encrypted_and_oversized_workbooks(train, frame):
    file = Path("d.xlsx")
    changes = {
        "cannot be read": lambda xml: xml[: len(xml) // 2],
        "beyond the end": lambda xml: xml.replace(b'<row r="9"', b'<row r="9000000000"'),
        "damaged": lambda xml: b'<!DOCTYPE a [<!ENTITY b "c">]>' + xml,
    }
    for message, change in changes.items():
        write_sheet(frame)
        replace_part("xl/worksheets/sheet1.xml", change)
        assert message in train(file, code=2)
    file.write_bytes(file.read_bytes()[:-300])
    assert "cut short" in train(file, code=2)
    file.write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600))
    assert "encrypted" in train(file, code=2)

    book = openpyxl.Workbook()
    for _ in range(9000):
        book.active.append(["x" * 32000])
    book.save(file)
    assert "unpacks to over" in train(file, code=2)


def test_summaries_a_cover_and_a_name_like_a_comment(train, frame):
    frame = frame.rename(columns={"speed": "# of turns"}).drop(columns="soil")
    frame.to_csv("d.csv", index=False, quoting=2)
    summaries = {"G3": "Largest", "H3": 1.5, "G4": "Least", "H4": 0.5, "A304": "Mean"}
    write_sheet(frame, cells=summaries | dict.fromkeys(["B304", "C304", "D304"], 0.25))
    book = openpyxl.load_workbook("d.xlsx")
    book.create_sheet("Cover", 0).append(["Report of", 2020])
    book.save("d.xlsx")
    assert train("d.xlsx") == train("d.csv")


def test_decimal_commas_in_text_cells(train, frame):
    frame.loc[7, "speed"] = 1.25
    write_sheet(frame)
    model = train("d.xlsx")
    write_sheet(frame, cells={"B11": "1,250"})
    assert "data.decimal" in train("d.xlsx", code=2)
    assert train("d.xlsx", "data.decimal=,") == model
