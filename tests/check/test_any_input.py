"""No input causes a traceback."""

import inputs
from hypothesis import given, settings
from hypothesis import strategies as st

from okf.bundle import documents


@settings(max_examples=300)
@given(
    inputs.pages.map(str.encode) | st.binary(max_size=40),
    st.sampled_from(inputs.PATHS),
    st.sampled_from(documents.KNOWN_VERSIONS),
)
def test_no_input_causes_a_traceback(data, path, version):
    inputs.exercise(data, path, version)
