import base64
import json
import random

import pytest

from spicectl._line import LongLine, as_sent, decode

PICTURE = random.Random(1).randbytes(60_001)
TEXT = base64.b64encode(PICTURE).decode()


def reply(picture):
    return '{"id":1,"result":{"width":1,"data_base64":"' + picture + '","height":2}}'


def read(line, step):
    whole = LongLine()
    for start in range(0, len(line), step):
        whole.add(line[start : start + step].encode())
    return whole.message()


STEPS = pytest.mark.parametrize("step", [1, 7, 4096, 20_001, 10**6])


@STEPS
@pytest.mark.parametrize("size", [60_001, 60_000, 59_999])
def test_a_picture_is_lifted(size, step):
    result = read(reply(base64.b64encode(PICTURE[:size]).decode()), step)["result"]
    assert result == {"width": 1, "data_base64": PICTURE[:size], "height": 2}


@STEPS
@pytest.mark.parametrize(
    "line",
    [
        reply(TEXT),
        reply(TEXT.replace("/", "\\/")),
        reply(TEXT[:50_001] + "\\u0041" + TEXT[50_002:]),
        reply(TEXT[:50_000] + "AA==" + TEXT[50_000:]),
        reply(TEXT[:50_000] + '\\"' + TEXT[50_000:]),
        reply(TEXT[:-1]),
        reply("").replace("height", TEXT),
        '{"result":{"inner":{"data_base64":"' + TEXT + '"}}}',
        '{"result":{},"event":"x","data":{"data_base64":"' + TEXT + '"}}',
    ],
    ids=range(9),
)
def test_any_line_reads_as_json_reads_it(line, step):
    message = read(line, step)
    assert message | {"result": as_sent(message["result"])} == json.loads(line)


def test_a_picture_that_stayed_text_is_decoded():
    assert decode(read(reply(TEXT.replace("/", "\\/")), 999)["result"]["data_base64"]) == PICTURE


def test_a_line_that_ends_in_its_picture_is_malformed():
    with pytest.raises(ValueError, match="Unterminated"):
        read(reply(TEXT)[:70_000], 999)
