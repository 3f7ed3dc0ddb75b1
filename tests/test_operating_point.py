import pytest

from fieldgen.bench.operating_point import operating_point, with_unit
from fieldgen.support.errors import BadInput


@pytest.mark.parametrize(
    ("clock", "voltage", "current", "microjoules"),
    [
        ("8MHz", "3V", "2.2mA", 825),
        ("1MHz", "3.3", "400uA", 1320),
        ("1MHz", "1800mV", "400\N{MICRO SIGN}A", 720),
        ("1MHz", " 1.8 v", "400 \N{GREEK SMALL LETTER MU}A", 720),
        ("500kHz", "2V", ".001A", 4000),
        ("16MHz", "3V", "290uA/MHz", 870),
        (None, "3V", "0.29 mA / MHz", 870),
    ],
)
def test_the_energy_of_a_million_cycles(clock, voltage, current, microjoules):
    assert operating_point(clock, voltage, current).joules(10**6) == pytest.approx(microjoules / 1e6)


def test_nothing_is_assumed():
    nothing, clocked = operating_point(None), operating_point("4MHz")
    assert (nothing.seconds(8), nothing.joules(8), clocked.seconds(8), clocked.joules(8)) == (None, None, 2e-6, None)
    assert str(operating_point(None, "3", "290uA/MHz")) == "3 V, 290 µA/MHz"
    assert str(operating_point("7.3728MHz", "1800mV", "1mA/MHz")) == "7.3728 MHz, 1.8 V, 7.3728 mA"


@pytest.mark.parametrize(
    ("clock", "voltage", "current", "message"),
    [
        ("8MHz", "3V", None, "without --current"),
        ("8MHz", None, "2mA", "without --voltage"),
        (None, "3V", "2mA", "--clock 8MHz"),
        ("8MHz", "1800", "2mA", "volts or millivolts"),
        ("8MHz", "3V", "2.2", "has no unit"),
        *(("8MHz", text, "2mA", "not a voltage") for text in ("", "0", "-3V", "3,3V", "3V3", "3mA", "nan", "1e3")),
        *(("8MHz", "3V", text, "not a current") for text in ("", "0mA", "2m", "2mAh", "3V", "2/MHz", "2uA/8MHz")),
    ],
)
def test_a_bad_or_lone_value_is_refused(clock, voltage, current, message):
    with pytest.raises(BadInput, match=message):
        operating_point(clock, voltage, current)


def test_figures_get_three_digits():
    values = (None, 1.9e-3, 999.7e-6, 229.4e-9, 1, 12345.6, 2e-14)
    texts = ["", "1.90 mJ", "1.00 mJ", "229 nJ", "1.00 J", "12,300 J", "0.0200 pJ"]
    assert [with_unit(value, "J") for value in values] == texts
