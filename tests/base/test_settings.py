"""Schemas: the marks on their keys, and errors that name the key."""

from typing import Annotated

import pytest

from rlcli.base.errors import UsageError
from rlcli.base.settings import FractionSchedule, Mark, PositiveSchedule, Settings, Size, validate


class Motor(Settings):
    speed: Annotated[Size, Mark.ADJUSTABLE, Mark.MACHINE]
    gears: Size = 3


class Car(Settings):
    front: Motor
    back: Annotated[Motor, Mark.ADJUSTABLE]
    rate: Annotated[PositiveSchedule | None, Mark.ADJUSTABLE]
    share: FractionSchedule


CAR = {"front": {"speed": 1}, "back": {"speed": 2}, "rate": None, "share": 0.5}


def test_a_mark_is_found_in_sections_and_a_marked_section_stands_for_its_keys():
    assert Car.keys_marked(Mark.ADJUSTABLE) == ["front.speed", "back", "rate"]
    assert Car.keys_marked(Mark.MACHINE) == ["front.speed", "back.speed"]
    assert Car.keys_marked(Mark.OPEN) == []


def test_a_subclass_inherits_marks_except_on_a_key_that_it_declares_again():
    class Turbo(Motor):
        boost: Annotated[Size, Mark.ADJUSTABLE]

    class Governed(Turbo):
        speed: Size

    assert Turbo.keys_marked(Mark.ADJUSTABLE) == ["speed", "boost"]
    assert Governed.keys_marked(Mark.ADJUSTABLE) == ["boost"]


def test_later_keys_are_those_with_defaults():
    assert Car.later_keys() == {"front": {"gears": 3}, "back": {"gears": 3}}


def test_values_are_read_from_their_written_form_and_dumped_in_it():
    car = validate(Car, CAR | {"front": {"speed": "1e3"}, "rate": "exponential(4,1)"})
    assert (car.front.speed, car.rate.at(0.5)) == (1000, 2)
    assert car.model_dump()["rate"] == "exponential(4.0, 1.0)"
    assert validate(Car, car.model_dump()) == car


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"front": {"speed": 1, "gear": 2}}, r"^Unknown key car\.front\.gear\. Did you mean gears\?$"),
        ({"front": {}}, r"^car\.front\.speed needs a value\.$"),
        ({"front": {"speed": 0}}, r"^car\.front\.speed=0: should be greater than or equal to 1\.$"),
        ({"front": {"speed": True}}, r"^car\.front\.speed=True: should be a whole number\.$"),
        ({"rate": 0}, r"^car\.rate=0: should be above 0\.$"),
        ({"rate": "exponential(1,0)"}, r"^car\.rate='exponential\(1,0\)': should have a START and an END above 0"),
        ({"share": "linear(0,2)"}, r"^car\.share='linear\(0,2\)': should be at least 0 and at most 1\.$"),
        ({"rate": -1, "share": 2}, r"^car\.rate=-1: .*\ncar\.share=2: "),
    ],
)
def test_each_mistake_gets_a_sentence_that_names_its_key(change, message):
    with pytest.raises(UsageError, match=message):
        validate(Car, CAR | change, "car")
