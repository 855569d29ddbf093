"""Tables that are not UTF-8."""

import csv
import zipfile
from pathlib import Path

import pytest
from converting import convert
from shell import FORMATS, sh

import reductions_cli
from reductions_cli.errors import DataError
from reductions_cli.formats.model_file import load_model


def table(words, rows=60, numbers=20):
    """A few categories among many numbers, which is what misleads a detector."""
    header = ",".join(["city", *(f"x{at}" for at in range(numbers)), "y"])
    lines = [header]
    for row in range(rows):
        cells = [f"{(row * 37 + at * 11) % 100 / 7:.2f}" for at in range(numbers)]
        lines.append(",".join([words[row % len(words)], *cells, "pq"[row % 2]]))
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize(
    ("code_page", "named", "words"),
    [
        ("cp1251", "Windows-1251", "Москва Казань Самара Омск"),
        ("cp1253", "Windows-1253", "Αθήνα Πάτρα Λάρισα Βόλος"),
        ("cp1254", "Windows-1254", "İstanbul Muğla Eskişehir Aydın"),  # noqa: RUF001
        ("cp1255", "Windows-1255", "ירושלים חיפה אילת נתניה"),
        ("cp1256", "Windows-1256", "القاهرة الرياض دبي بيروت"),
        ("cp874", "cp874", "กรุงเทพ เชียงใหม่ ภูเก็ต ขอนแก่น"),
        ("shift_jis", "cp932", "東京 名古屋 さいたま 横浜"),
        ("euc_kr", "cp949", "서울 부산 인천 대구"),
        ("gbk", "gb18030", "北京 上海 女 小"),  # the last two are also valid UTF-8
        ("gbk", "gb18030", "男 女"),
        ("big5", "big5hkscs", "台北 高雄 台中 新竹"),
    ],
)
def test_a_code_page_is_detected_and_named(code_page, named, words):
    text = table(words.split())
    done = convert(text.encode(code_page), "--label y")
    assert f"read as {named}:" in done.err
    assert done.lines == convert(text, "--label y").lines
    assert done.lines == convert(text.encode(code_page), f"--label y --encoding {named}").lines


@pytest.mark.parametrize("rows", [2, 60])
@pytest.mark.parametrize(
    "words",
    ["£5 x", "25°C µg", "Århus Œuvre", "AÇÚCAR é", "m² ½", "à où", "Þórshöfn Ísafjörður", "“a” …"],
)
def test_a_few_western_signs_are_not_taken_for_another_script(words, rows):
    text = table(words.split(), rows)
    options = "--label y --text city"
    assert convert(text.encode("cp1252"), options).lines == convert(text, options).lines


@pytest.mark.parametrize(("code_page", "words"), [("cp1251", "Москва Омск"), ("gbk", "北京 上海")])
def test_a_file_may_be_joined_from_utf8_and_a_code_page(code_page, words):
    text = table(words.split(), rows=3000, numbers=5)
    joined = text.encode() + text.encode(code_page) + text.encode()
    assert convert(joined, "--label y").lines == convert(text, "--label y").lines * 3


def test_a_model_knows_its_categories_in_utf8_and_in_a_row_too_short_to_detect():
    text = table(["Москва", "я", "Казань", "Самара"], numbers=0)
    Path("train.csv").write_bytes(text.encode("cp1251"))
    sh("reductions train train.csv --label y --learner default:linear -o m")
    assert sh("predict m", stdin=text).out.split() == ["p", "q"] * 30
    for city, answer in [("я", "q"), ("Москва", "p")]:
        done = sh("predict m", stdin=f"city\n{city}\n".encode("cp1251"))
        assert done.out.split() == [answer]
        assert "Windows-1251" in done.err


def test_a_released_model_reads_the_code_page_that_it_was_trained_with():
    path = FORMATS / "examples/v4.table.model"
    assert b"code-page" not in zipfile.ZipFile(path).read("manifest.yaml")
    assert load_model(str(path)).featurizer.schema.notation.code_page == "cp1252"


def test_a_long_cell_is_read_whatever_limit_the_caller_gave_to_csv():
    Path("t.csv").write_text(f'a,y\n"{"x " * 100}",p\nb,q\n')
    original = csv.field_size_limit(50)
    try:
        reductions_cli.train("t.csv", label="y", learner="default:linear")
        assert csv.field_size_limit() == 50
    finally:
        csv.field_size_limit(original)


def test_a_cell_of_many_lines_is_bounded_by_the_limit_on_a_line():
    text = 'a,y\n"' + "word\n" * 100 + '",p\nb,q\n'
    assert len(convert(text, "--label y").lines) == 2
    with pytest.raises(DataError, match=r"in\.txt:2: a quote opens"):
        convert(text, "--label y --limit line-bytes=200")
