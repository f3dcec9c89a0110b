import json
from pathlib import Path

import pytest

from reviews.domain.errors import Invalid
from reviews.runtime.configfiles import read_env, read_project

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
    config = read_project(tmp_path)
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
        read_project(tmp_path)


def test_a_config_may_name_a_dot_env_that_a_fresh_clone_lacks(tmp_path):
    (tmp_path / "langgraph.json").write_text(CONFIG, "utf-8")
    assert read_project(tmp_path).env == {}


@pytest.mark.parametrize(("content", "cause"), [(b'A=1\n\nB="open\n', "line 3: expected"), (b"A=1\nB=\xe9", "line 2")])
def test_a_broken_env_file_names_its_line(tmp_path, content, cause):
    (tmp_path / ".env").write_bytes(content)
    with pytest.raises(Invalid, match=cause):
        read_env(tmp_path / ".env")


def project(tmp_path, text, encoding="utf-8"):
    (tmp_path / "langgraph.json").write_text(CONFIG, "utf-8")
    (tmp_path / "merehaven.json").write_text(text, encoding, newline="\r\n")
    return {graph.name: graph.settings for graph in read_project(tmp_path).graphs}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_projects_file_gives_each_graph_its_own_settings(tmp_path, encoding):
    text = '{\n// Reads only.\n"agents": {"fees": {"repeatable": [" look_up ", "café",]},},\n}'
    settings = project(tmp_path, text, encoding)
    assert (settings["fees"].repeatable, settings["cards"].repeatable) == (("look_up", "café"), ())


def test_the_documented_projects_file_is_read(tmp_path):
    docs = (Path(__file__).parents[2] / "docs/reference/project-files.md").read_text()
    text = docs.split('title="merehaven.json"')[1].split("```")[0]
    (mapping,) = project(tmp_path, text.replace("payables", "fees"))["fees"].answer_mappings
    assert mapping.fits({"question": "Pay?", "quote": {"total": 5}})


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"Agents": {}}, "the file has an unknown key, “Agents”. The nearest is “agents”"),
        ({"agents": {"fee": {}}}, "no graph “fee”. The nearest is “fees”"),
        ({"agents": {"fees": {"repeatible": []}}}, "agents.fees has .* The nearest is “repeatable”"),
        ({"agents": {"fees": {"repeatable": "pay"}}}, "agents.fees.repeatable must be a list"),
        ({"agents": {"fees": {"repeatable": [1]}}}, "repeatable.0 must be text"),
        ({"agents": {"fees": {"answer_mappings": [{"answer": {}}]}}}, "The nearest is “answers”"),
        ({"agents": {"fees": {"answer_mappings": [{"answers": {"accept": 1}}]}}}, "unknown key, “accept”"),
        ({"agents": {"fees": {"answer_mappings": [{"answers": {"approve": 1, "reject": 1}}]}}}, "the same answer"),
        ({"agents": {"fees": {"answer_mappings": [{"answers": {"approve": "$reviwer"}}]}}}, r"nearest is “\$reviewer”"),
        ({"agents": {"fees": {"runs_at_once": True}}}, "runs_at_once is wrong: it must be a whole number"),
        ({"agents": {"fees": {"rules": []}}}, "unknown key, “rules”"),
        ([], "the file must be an object"),
    ],
)
def test_a_broken_projects_file_names_its_fault(tmp_path, document, cause):
    with pytest.raises(Invalid, match=rf"merehaven\.json: .*{cause}"):
        project(tmp_path, json.dumps(document))
