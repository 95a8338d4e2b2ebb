import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nonignorable import InputError, read_table
from nonignorable.analysis.columns.cells import as_numbers
from nonignorable.analysis.columns.reader import Columns
from nonignorable.names import find_column

FRAME = pd.DataFrame(
    {"y": [1.5, np.nan, -2034.25], "âge": [30, 41, 52], "town": ["Zürich", "a, b", "Besançon"]}
)
CLEAN = FRAME.to_csv(index=False)
EUROPEAN = FRAME.to_csv(index=False, sep=";", decimal=",")


def assert_reads_as_frame(path, **options):
    table = read_table(path, ["y ~ âge + town"], **options)
    np.testing.assert_array_equal(as_numbers(find_column(table, "y")), FRAME["y"])
    np.testing.assert_array_equal(as_numbers(find_column(table, "âge")), FRAME["âge"])
    assert Columns.of(table).labels("town").tolist() == FRAME["town"].tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("Zürich", "Zürich\0").encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
        EUROPEAN.replace("-2034", "-2.034").encode(),
        f"sep=;\n{EUROPEAN}".encode(),
        FRAME.to_csv(sep="\t", na_rep="NA").encode(),
        FRAME.to_csv(index=False, sep=" ", na_rep=".").encode(),
        FRAME.to_csv(index=False, decimal=",").encode(),
        CLEAN.replace("-2034.25", '"−2,034.25"').encode(),
        CLEAN.replace("y,âge,town", " Y , ÂGE ,Town").encode(),
        f"Survey of y by âge and town, 2020\n\n{CLEAN}\n,,\n".encode(),
        CLEAN.replace("\n", ",,\n\n").encode(),
    ],
    ids=range(15),
)
@pytest.mark.filterwarnings("ignore::nonignorable.ReadingWarning")
def test_text_files_as_people_save_them(content, tmp_path):
    (tmp_path / "data.csv").write_bytes(content)
    assert_reads_as_frame(tmp_path / "data.csv")


def test_other_formats(tmp_path):
    FRAME.set_index("town").to_parquet(tmp_path / "data.parquet")
    FRAME.astype({"town": "category"}).to_stata(tmp_path / "data.DTA", version=118)
    with pd.ExcelWriter(tmp_path / "data.xlsx") as workbook:
        pd.DataFrame({"Notes": ["none"]}).to_excel(workbook, sheet_name="about")
        FRAME.to_excel(workbook, sheet_name="data", startrow=3, startcol=1, index=False)
    for path in tmp_path.iterdir():
        assert_reads_as_frame(path)
    pyreadstat.write_xport(FRAME[["y", "town"]], tmp_path / "data.xpt")
    assert read_table(tmp_path / "data.xpt").reset_index(drop=True).equals(FRAME[["y", "town"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("y,x\n", "no rows"),
        ("y;x\n1,234;1\n2,500;2\n", "'1,234' .*line 2.*decimal="),
        ("y;x\n1.234;1\n", "decimal="),
        ('y,x,ticked\n"56,500",1,"1,3"\n', "decimal="),
        ("id,y,x\n1,2,3\nTotal (n=1),2,3\nSD,0,0\nMin,2,3\nMax,2,3\n", "Line 3 is labelled"),
        ("id,y,x\nNorth Total,2,3\n" + "1,2,3\n" * 20, "Line 2 is labelled"),
        ("y;x;version\n942;1;2.1\n1.018;2;2.1\n", "decimal="),
        ("y;x\n1,5;1\n2.5;2\n", "mixes decimal points"),
        ("y,x\n1,5,2\n", "Line 2 has 3 fields"),
        ("y,x,z\n1,5,2\n\n1,2\n", "Line 4 has 2 fields"),
        ('y,x\n1,2\n"3,4\n5,6\n', "Line 3 has a quotation mark"),
        ("id,y,x\n1,2,3\nTotal,2,3\n", "Line 3 is labelled 'Total'"),
        ("Title\ny,x\n1,2\n\nabout 3,2\n", r"'about 3'.*line 5"),
        ("y,x,y\n1,2,3\n", "2 columns are named 'y'"),
    ],
)
def test_doubtful_text_files_are_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        as_numbers(find_column(read_table(tmp_path / "data.csv", ["y", "x"]), "y"))


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.234), (".", 1234)])
def test_the_decimal_option_settles_an_ambiguous_number(decimal, value, tmp_path):
    (tmp_path / "data.csv").write_text("y;x\n1,234;1\n")
    assert as_numbers(read_table(tmp_path / "data.csv", ["y"], decimal=decimal)["y"]) == [value]


def test_a_labelled_stata_code_is_not_taken_for_a_value(tmp_path):
    path = tmp_path / "data.dta"
    labels = {"y": {-9: "refused", -8: "refused"}}
    pd.DataFrame({"y": [3, -9, 5]}).to_stata(path, value_labels=labels)
    with pytest.raises(InputError, match=r"labelled 'refused'.*missing_codes=\['-9'\]"):
        Columns.of(read_table(path)).outcomes("y")
    read = Columns.of(read_table(path), "refused").outcomes("y")
    np.testing.assert_array_equal(read[:, 0], [3, np.nan, 5])
    assert read_table(path, value_labels=False)["y"].tolist() == [3, -9, 5]


def test_dots_and_digits_in_a_formula_do_not_make_a_data_row_the_header(tmp_path):
    (tmp_path / "data.csv").write_text("Q5_1;a;b\n.;1;0,5\n")
    table = read_table(tmp_path / "data.csv", ["Q5_1 ~ . - 1"])
    assert table.to_dict("records") == [{"Q5_1": ".", "a": "1", "b": "0.5"}]


def test_workbooks_with_rival_sheets_or_error_cells(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as workbook:
        FRAME.assign(y=[1, "#DIV/0!", "#N/A"]).to_excel(workbook, sheet_name="old")
        FRAME.to_excel(workbook, sheet_name="new")
    with pytest.raises(InputError, match=r"sheets old, new.*`sheet`"):
        assert_reads_as_frame(path)
    with pytest.raises(InputError, match=r"'#DIV/0!'.*\(row 3\)"):
        assert_reads_as_frame(path, sheet="old")
    assert_reads_as_frame(path, sheet="New")


@pytest.mark.parametrize("ending", ["xlsx", "xls", "parquet", "dta", "sas7bdat", "xpt"])
def test_a_damaged_file_is_an_input_error(ending, tmp_path):
    (tmp_path / f"data.{ending}").write_text(CLEAN)
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / f"data.{ending}")


@given(
    values=st.lists(st.floats(-1e100, 1e100) | st.just(np.nan), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
)
def test_any_numbers_survive_any_separator_exactly(values, separator, decimal, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    pd.DataFrame({"y": values, "x": 0.5}).to_csv(path, sep=separator, decimal=decimal)
    np.testing.assert_array_equal(as_numbers(read_table(path, ["y", "x"])["y"]), values)
