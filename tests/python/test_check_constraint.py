"""`check` says which texts a model could write under a constraint. pydantic is the judge."""

import datetime
import enum
import json
import random
import subprocess
from typing import Annotated, Literal

import pydantic
import pytest

from programs import DECODER, TRAINER, trainer

LANGUAGE_MODEL = """model {
  layer { name: "text" type: "data" data { INPUT } }
  layer { name: "targets" type: "data" data { shifted: "text" } }
  layer { name: "table" type: "lookup" input: "text" size: 4 }
  layer { name: "logits" type: "fc" input: "table" }
  layer { name: "loss" type: "softmax_cross_entropy" input: ["logits", "targets"] }
  layer { name: "probabilities" type: "softmax" input: "logits" }
  layer { name: "next" type: "sampling_id" input: "probabilities" }
  generation { from: "next" feed: "text" }
}
num_passes: 1"""


class Colour(enum.Enum):
    RED = "red"
    GREEN = "grün"


class Cat(pydantic.BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = pydantic.Field(ge=1, lt=10)


class Dog(pydantic.BaseModel):
    kind: Literal["dog"] = "dog"
    weight: float = pydantic.Field(gt=0.5, le=80)


class Owner(pydantic.BaseModel, extra="forbid"):
    name: str = pydantic.Field(min_length=2, max_length=4, pattern="^[A-Z]")
    born: datetime.date
    colours: set[Colour]
    place: tuple[int, bool]
    pets: list[Annotated[Cat | Dog, pydantic.Field(discriminator="kind")]]
    scores: dict[str, int] = pydantic.Field(max_length=1)
    heir: "Owner | None" = None


def judge(model, flag, texts):
    rows = [{"text": text} for text in texts]
    [answer] = trainer("check", f"--model={model}", flag, "--input=-", "--json", rows=rows)
    assert answer["mask_us"] >= 0
    return answer["accepted"]


def is_owner(text):
    try:
        Owner.model_validate_json(text, strict=True)
    except pydantic.ValidationError:
        return False
    return True


def test_no_text_is_accepted_that_pydantic_rejects(trained, tmp_path):
    owner = Owner(
        name="Zoë",
        born=datetime.date(2024, 2, 29),
        colours={Colour.GREEN},
        place=(-3, True),
        pets=[Cat(lives=9), Dog(weight=79.5)],
        scores={'a"b': 1},
    )
    valid = [owner.model_dump_json(), owner.model_copy(update={"heir": owner}).model_dump_json()]
    valid.append(json.dumps(json.loads(valid[1]), ensure_ascii=False))
    chance = random.Random(1)
    changed = []
    for _ in range(1000):
        at = chance.randrange(len(valid[0]))
        piece = chance.choice(["", *'0139.-ae",:]}\\'])
        changed.append(valid[0][:at] + piece + valid[0][at + chance.randrange(2) :])
    config = LANGUAGE_MODEL.replace("INPUT", "subwords { vocab_size: 300 }")
    model = trained(config, "text\n" + 20 * "name born colours place pets kind lives weight\n")
    (tmp_path / "schema.json").write_text(json.dumps(Owner.model_json_schema()))

    verdicts = judge(model, f"--json_schema={tmp_path}/schema.json", valid + changed)
    assert all(verdicts[: len(valid)])
    accepted = [text for text, verdict in zip(valid + changed, verdicts, strict=True) if verdict]
    assert 50 < len(accepted) < 500
    assert [text for text in accepted if not is_owner(text)] == []


def test_a_model_of_words_writes_only_its_own_words_and_spaces(trained):
    config = LANGUAGE_MODEL.replace("INPUT", "tokens { unit: WORDS }")
    model = trained(config, "text\n" + 20 * "the cat (a pet) sat.\n")
    texts = ["the cat (the pet).", "the ( cat", "thecat", "the dog", "a cat"]
    assert judge(model, "--regex=the.*", texts) == [True, False, False, False, False]


def test_choices_and_a_schema_that_nothing_fits():
    assert judge(DECODER, "--choices=the cat,at", ["at", "the", ""]) == [True, False, False]
    assert judge(DECODER, "--regex=(at)?", ["at", " at", ""]) == [True, False, True]
    assert judge(DECODER, "--json_schema=false", ["at"]) == [False]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "check needs --config"),
        ([f"--model={DECODER}", "--input=-"], "exactly one of json_schema, regex and choices"),
        (["--regex=a", "--input=-"], "check needs --model"),
        ([f"--model={DECODER}", "--regex=a"], "check needs --input"),
        (['--json_schema={"not": {"format": "date"}}'], "json_schema: #/not: not cannot be"),
    ],
)
def test_refusals(flags, message):
    done = subprocess.run([TRAINER, "check", *flags], input="", capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr
