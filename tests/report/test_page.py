import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from fieldgen.bench.benchmark import Benchmark
from fieldgen.bench.measurement import Result
from fieldgen.bench.operating_point import operating_point
from fieldgen.bench.report.page import page
from fieldgen.commands.bench import bench
from fieldgen.interface.manifest import read_manifest
from fieldgen.support.errors import BadInput
from tests.support import fieldgen

SIGN = Result("p", "sign", 2_000_000, 900_000, 9000, 700, profile={"fg_p_fe_mul": 1_500_000, "fg_wipe": 500_000})


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.pieces += [data] * (self.lasttag != "style")


@pytest.fixture
def shown(pristine):
    def parsed(*results, point=(None,), target="msp430x-mpy32", directory="crypto"):
        manifest = read_manifest(pristine("msp430x-mpy32")).model_copy(update={"target": target})
        return Parsed(page(Benchmark(manifest, [*results], [], operating_point(*point)), Path(directory)))

    return parsed


def test_the_page_the_table_and_the_json_agree(emitted, tmp_path, capsys):
    options = "--clock", "1MHz", "--voltage", "2V", "--current", "500uA"  # a nanojoule for each cycle
    report = json.loads(fieldgen("bench", emitted, "--json", "--report", "b.html", *options, cwd=tmp_path).stdout)
    add = next(result for result in report["results"] if result["function"] == "fe_add")
    cycles, html = add["cycles"], (tmp_path / "b.html").read_text()
    assert (add["seconds"], add["joules"]) == pytest.approx((cycles / 1e6, cycles / 1e9))
    assert report["operating_point"]["amperes"] == pytest.approx(500e-6)
    assert re.search(rf"fe_add {cycles} {cycles}(\.0)? µs {cycles}(\.0)? nJ {add['flash']} ", Parsed(html).text)
    assert not re.search(r"<script|<link|src=|url\(|@import|https?:|href=\"[^#]", html)
    bench(emitted, False, "1MHz", voltage="2V", current="500uA")
    assert re.search(rf"fe_add +{cycles} +{cycles / 1000:.3f} +{cycles}(\.0)? nJ", capsys.readouterr().out)


def test_users_text_stays_text(shown):
    name = '"><script>alert(1)</script>'
    result = replace(SIGN, set=name, function=name, profile={name: 1}, ratio=0.5, baseline=1, baseline_source=name)
    parsed = shown(result, directory="<img src=x>&amp;")
    assert not {"script", "img"} & {tag for tag, _ in parsed.tags}
    assert name in parsed.text and "<img src=x>&amp;" in parsed.text


def test_a_miss_is_marked_in_the_chart_and_the_table(shown):
    met, missed = replace(SIGN, baseline=4_000_000, ratio=0.5), replace(SIGN, baseline=1_600_000, ratio=1.25)
    parsed = shown(met, missed)
    assert [tag for tag, given in parsed.tags if given.get("class") == "missed"] == ["strong", "g", "tr"]
    assert [given["width"] for _, given in parsed.tags if given.get("class") == "bar"] == ["40.0%", "100.0%"]
    assert (
        "Over it: 1 of 2" in parsed.text
        and re.search(r"1.250 [\d,]+ ▲ missed", parsed.text)
        and "▲" not in shown(met).text
    )


def test_a_figure_within_its_ceiling_is_a_miss_and_their_flash_is_stated(shown):
    parsed = shown(replace(SIGN, baseline=1_600_000, baseline_ceiling=2_100_000, baseline_flash="35.3 KB", ratio=1.25))
    assert [tag for tag, given in parsed.tags if given.get("class") == "missed"] == ["strong", "g", "tr"]
    assert "missed, within the ceiling of 2,100,000" in parsed.text and "their flash: 35.3 KB" in parsed.text


def test_it_says_how_to_get_what_it_lacks(shown):
    bare, full = shown(SIGN).text, shown(SIGN, point=("8MHz", "3V", "2mA")).text
    assert "--clock" in bare and "--voltage" in bare and not re.search(r"\d m[sJ]", bare)
    assert "--clock" not in full and "--voltage" not in full and "250 ms 1.50 mJ" in full
    assert "are simulated" in full and "fe_mul 1,500,000 75.0%" in full
    assert "are modelled" in shown(SIGN, target="cortex-m4").text


def test_instructions_have_no_time_or_energy(shown):
    text = shown(replace(SIGN, cycles=None), point=("1GHz", "1V", "100mA"), target="armv7-neon").text
    assert "Instructions Flash Stack sign 900,000 9,000 700" in text and "GHz" not in text


def test_a_target_with_no_counts_has_a_page(shown):
    assert "no figures" in shown(Result("p", "sign", None, None, None, None), target="c").text


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent/b.html", "there is no directory"),
        ("folder.html", "is not a file"),
        ("kept.html/b.html", "cannot be written"),
        ("x" * 300 + ".html", "cannot be written"),
        ("manifest.json", "does not end in .html"),
        ("kept.html", "manifest"),
        ("new.html", "manifest"),
    ],
)
def test_the_path_is_tried_first_and_left_as_it_was(tmp_path, name, cause):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "kept.html").write_text("old")
    with pytest.raises(BadInput, match=cause):
        bench(tmp_path, False, None, report=tmp_path / name)
    assert len([*tmp_path.iterdir()]) == 2 and (tmp_path / "kept.html").read_text() == "old"
