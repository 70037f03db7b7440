import pytest

from proxy.feed import copier
from proxy.routes import Route


@pytest.mark.parametrize(
    ("source", "to"),
    [("", "/openai/v1"), ("/openai/v1", ""), ("/v1beta/openai", "/v1"), ("/gateway", ""), ("/v2", "/v2")],
)
def test_a_copy_goes_below_its_own_upstreams_path(source, to):
    source, to = (Route(name="r", upstream=f"http://127.0.0.1{path}") for path in (source, to))
    path = "/v1/chat/completions"
    assert to.upstream_path(copier._rebased(source.upstream_path(path), source, to)) == to.upstream_path(path)
