"""Retrieval by keywords, and with the real embedding model."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agents.chat import Misconfigured
from agents.credit_memo.analysis import POLICY
from agents.library import citing, embeddings, passages
from agents.library.retrieval import retrieve
from agents.library.search import ranked, search

from .sandbox import play, proposal, write

MODEL = "Xenova/all-MiniLM-L6-v2"
IN_OTHER_WORDS = {
    "A thief took my wallet on the bus": "3.2",
    "The cafe billed me two times for one lunch": "3.5",
    "I got married and have a different surname now": "5.2",
    "Is my teenage son too young to bank with you?": "5.2",
    "How many yen will I get for a pound?": "2.2",
}


@pytest.fixture(autouse=True)
def keywords_alone(monkeypatch):
    monkeypatch.delenv(embeddings.SETTING, raising=False)


@pytest.fixture
def embedding_model(monkeypatch, keywords_alone):
    monkeypatch.setenv(embeddings.SETTING, MODEL)
    try:
        embeddings.check()
    except Misconfigured as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs the embedding model. {error}")


@pytest.fixture(params=["keywords_alone", "embedding_model"])
def either_way(request):
    request.getfixturevalue(request.param)


def first_section(question):
    return next((each.section for each in search(question)), None)


def test_with_no_setting_none_of_the_extra_is_imported():
    code = (
        "import sys; from agents.library.search import search; print(search('My card was stolen')[0].section, "
        "*{'onnxruntime', 'huggingface_hub', 'tokenizers'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2], text=True)
    assert printed.split() == ["3.2"]


def test_a_sentence_is_matched_and_its_whole_passage_is_given_without_what_it_covers(either_way):
    found = search("The ATM swallowed it")[0]
    assert (found.citation, "swallowed" in found.covers) == ("Payments policy, section 3.4", True)
    assert found.text.startswith("You can take out £500 a day.")
    assert "swallowed" not in found.text


def test_a_reviewer_sees_the_rest_of_a_cited_section_once():
    sources = citing.sources_for("poor service telephone", "payment delay caused", "stress case")
    service, delay, stress = citing.as_evidence(sources)
    assert service.text == "Poor service on the telephone or in a branch earns £40."
    assert [f"Paragraph {number}" in delay.text for number in (1, 2, 3, 4)] == [True, False, False, True]
    assert delay.text.startswith(sources[1]["text"])
    assert stress.text == sources[2]["text"]


def test_a_source_read_from_an_earlier_version_is_not_given_todays_section():
    (evidence,) = citing.as_evidence([citing.look_up("payment delay caused") | {"version": "8"}])
    assert (evidence.version, "Also in this section" in evidence.text) == ("8", False)


def test_a_superseded_version_is_never_ranked(either_way):
    (old,) = [each for each in passages.every_version() if "£3,000,000" in each.text]
    found = [each.passage for each in ranked(old.text, ["policy"])]
    assert (found[0].citation, found[0].version) == (old.citation, "7")
    assert not any(each.superseded_by for each in found)


@pytest.mark.parametrize("question", ["", "?", "Good evening", "Who painted the Mona Lisa?", "\ud800\x00", "z " * 500])
def test_what_the_library_does_not_cover_finds_nothing(either_way, question):
    assert (search(question), retrieve(question)) == ([], None)


def test_embeddings_find_questions_in_other_words_that_keywords_miss(embedding_model, monkeypatch):
    assert {question: first_section(question) for question in IN_OTHER_WORDS} == IN_OTHER_WORDS
    monkeypatch.delenv(embeddings.SETTING)
    assert sum(first_section(question) == section for question, section in IN_OTHER_WORDS.items()) <= 2


def test_embeddings_do_not_change_what_an_agents_own_queries_find(embedding_model, monkeypatch):
    queries = [*POLICY, "overdraft increase ratios", "mortgage stressed rate", "fee charged in error"]
    found = [retrieve(query).citation for query in queries]
    monkeypatch.delenv(embeddings.SETTING)
    assert [retrieve(query).citation for query in queries] == found


def test_research_finds_a_source_by_meaning_and_still_says_when_there_is_none(bank, embedding_model):
    asked = proposal(bank, write(bank, "research", None, "How much of an annual bonus do we include?"))
    assert "Count half of a bonus" in asked.action.args["briefing"]
    assert "average profit" in proposal(bank, play(bank, "two_part_question")).action.args["briefing"]
    assert "no sources" in play(bank, "no_sources").values["reply"]


def test_a_tampered_passage_is_withheld_with_embeddings_too(bank, embedding_model):
    assert "looks wrong" in play(bank, "passage").values["reply"]
    question = "Is there a discount for early settlement of a supplier’s invoice?"
    assert "no sources" in write(bank, "research", None, question).values["reply"]


def test_a_folder_can_hold_the_model(embedding_model, monkeypatch):
    from huggingface_hub import try_to_load_from_cache

    monkeypatch.setenv(embeddings.SETTING, str(Path(try_to_load_from_cache(MODEL, "tokenizer.json")).parent))
    assert first_section("A thief took my wallet on the bus") == "3.2"


def test_a_folder_that_cannot_be_used_is_refused_with_the_cause(embedding_model, monkeypatch, tmp_path):
    def refusal(setting):
        monkeypatch.setenv(embeddings.SETTING, str(setting))
        with pytest.raises(Misconfigured, match=f"^{embeddings.SETTING} is “{setting}”") as raised:
            search("My card was stolen")
        return str(raised.value)

    assert "There is no such folder." in refusal(tmp_path / "missing")
    assert "That folder has no tokenizer.json." in refusal(tmp_path)
    assert "Repo id must" in refusal("not a name")


def test_a_missing_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv(embeddings.SETTING, str(tmp_path))
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(Misconfigured, match=r"onnxruntime is not installed.*“embeddings” extra"):
        embeddings.check()
