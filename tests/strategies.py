"""Values for property tests."""

from hypothesis import strategies as st

from reviews.domain.values import to_json


def nested(leaves, keys):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4), max_leaves=10
    )


_scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8)
python_values = nested(
    _scalars | st.decimals() | st.dates() | st.binary(max_size=4), st.text(max_size=4) | st.integers()
)
json_values = nested(_scalars, st.text(max_size=4)).map(to_json)
