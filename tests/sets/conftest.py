from pathlib import Path

import pytest

from fieldgen.sets import load_set
from fieldgen.support.errors import BadInput
from fieldgen.support.locations import PARAMS


@pytest.fixture
def load(tmp_path):
    """Loads the text of a parameter file."""

    def load(text, name="mine.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_set(name, tmp_path)

    return load


@pytest.fixture
def refusal(load):
    """The message with which a text is refused, checked to name the file and a line."""

    def refusal(text, name="mine.yaml"):
        with pytest.raises(BadInput) as caught:
            load(text, name)
        assert f"{name}, line " in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture
def edited():
    """The text of a bundled set, with one piece replaced."""

    def edited(name, old, new):
        text = (PARAMS / f"{name}.yaml").read_text()
        assert text.count(old) == 1
        return text.replace(old, new)

    return edited


@pytest.fixture(scope="session")
def shared():
    directory = Path(__file__).parents[3] / "shared"
    if not directory.is_dir():
        pytest.skip("the reference material is not beside this checkout, in ../shared")
    return directory
