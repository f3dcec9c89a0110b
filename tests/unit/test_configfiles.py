import pytest

from reviews.domain.configfiles import read_env, read_graph_config
from reviews.domain.errors import Invalid

CONFIG = """{
  // Ours.
  "graphs": {"fees": ".\\\\src\\\\fees.py:graph", "cards": {"path": "cards:make", "description": "See a//b, café"},},
  "env": ".env", /* beside this file */
}"""
ENV = '# Keys\n\nexport MODEL = small # for now\nGREETING="Café #1"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_are_read_however_an_editor_saved_them(tmp_path, encoding, newline):
    (tmp_path / "langgraph.json").write_text(CONFIG, encoding, newline=newline)
    (tmp_path / ".env").write_text(ENV, encoding, newline=newline)
    config = read_graph_config(tmp_path)
    assert [(graph.name, graph.target, graph.description) for graph in config.graphs] == [
        ("fees", "./src/fees.py:graph", ""),
        ("cards", "cards:make", "See a//b, café"),
    ]
    assert config.env == {"MODEL": "small", "GREETING": "Café #1"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('/*\n*/{"graphs" 1}', "not valid JSON: .* line 2"),
        ("[]", 'needs "graphs"'),
        ('{"graphs": {"a": 1}}', "graph “a” needs a path"),
        ('{"graphs": {"a": "a:g", "a": "b:g"}}', "“a” appears twice"),
        ('{"graphs": {"a": "a:g"}, "env": "live.env"}', "live.env: no such file"),
        ('{"graphs": {"a": "a:g"}, "env": ["A"]}', '"env" must be'),
    ],
)
def test_a_broken_config_names_its_fault(tmp_path, text, cause):
    (tmp_path / "langgraph.json").write_text(text)
    with pytest.raises(Invalid, match=cause):
        read_graph_config(tmp_path)


def test_a_config_may_name_a_dot_env_that_a_fresh_clone_lacks(tmp_path):
    (tmp_path / "langgraph.json").write_text(CONFIG, "utf-8")
    assert read_graph_config(tmp_path).env == {}


@pytest.mark.parametrize(("content", "cause"), [(b'A=1\n\nB="open\n', "line 3: expected"), (b"A=1\nB=\xe9", "line 2")])
def test_a_broken_env_file_names_its_line(tmp_path, content, cause):
    (tmp_path / ".env").write_bytes(content)
    with pytest.raises(Invalid, match=cause):
        read_env(tmp_path / ".env")
