"""The fast Markdown and YAML readers agree with the reference ones."""

import inputs
from fast_readers import assert_same_outline, assert_same_values
from hypothesis import given, settings

from okf.util import text


@settings(max_examples=1000)
@given(inputs.plain_bodies | inputs.bodies.map(text.normalize))
def test_the_markdown_readers_agree(body):
    assert_same_outline(body)


@settings(max_examples=500)
@given(inputs.frontmatters)
def test_the_yaml_readers_agree(source):
    assert_same_values(source)
