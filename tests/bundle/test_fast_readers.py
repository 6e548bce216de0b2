"""The fast Markdown and YAML readers agree with the reference ones."""

import inputs
from fast_readers import assert_same_outline, assert_same_values, assert_share
from hypothesis import given, settings

from okf.util import text


def test_the_markdown_readers_agree():
    accepted = []

    @settings(max_examples=1000)
    @given(inputs.plain_bodies | inputs.bodies.map(text.normalize))
    def check(body):
        accepted.append(assert_same_outline(body))

    check()
    assert_share(accepted, 0.3)


def test_the_yaml_readers_agree():
    accepted = []

    @settings(max_examples=500)
    @given(inputs.frontmatters)
    def check(source):
        accepted.append(assert_same_values(source))

    check()
    assert_share(accepted, 0.12)
