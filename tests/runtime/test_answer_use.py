"""How a node uses its answer, read from real functions in real files."""

import asyncio
import inspect
import sys
import textwrap

import pytest

from reviews.runner.guard.answer_use import accepts, answer_schema, is_tested_for_truth

HEADER = """\
import asyncio, functools, logging, os, typing
from typing import cast
logger = logging.getLogger("node")
APPROVE = "approve"
REFUSALS = ("no", "n")
MUTABLE = ["no"]
COMPUTED = os.sep
CHANGING = "a"
def change():
    global CHANGING
    CHANGING = "b"
def act(*values): pass
"""
BOOLEAN = {"type": "boolean"}
ANY = {"x-any": True}


class Paused(Exception):
    pass


def interrupt(question=None):
    frame = sys._getframe(1)
    raise Paused(answer_schema(frame), is_tested_for_truth(frame))


def one_of(*choices):
    return {"enum": list(choices)}


def keys(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def load(file, text, ask=interrupt):
    file.write_text(text, encoding="utf-8")
    names = {"interrupt": ask, "__name__": "agent"}
    exec(compile(text, str(file), "exec"), names)
    return names["node"]


def pause(node):
    with pytest.raises(Paused) as paused:
        asyncio.run(node()) if inspect.iscoroutinefunction(node) else node()
    return paused.value.args


def as_module(source):
    if "def node" not in source and "node =" not in source:
        if "interrupt(" not in source:
            source = "a = interrupt()\n" + source
        source = "def node():\n" + textwrap.indent(source, "    ")
    return HEADER + source + "\n"


@pytest.fixture
def read(tmp_path):
    """Takes a module with a `node`, the body of one, or just what it does with the answer `a`."""
    return lambda source: pause(load(tmp_path / "agent.py", as_module(source)))


@pytest.mark.parametrize(
    "source",
    [
        "if interrupt('Pay?'): act()",
        "while not interrupt(): act()",
        "assert interrupt()",
        "return {'paid': bool(interrupt())}",
        "return 'paid' if interrupt() else 'kept'",
        "if act() or (True and interrupt()): act()",
        "interrupt() and act()",
        "if interrupt() is True: act()",
        "if a == False: act()",
        "if a is None: return\nif a: act()",
        "if (a := interrupt()): print(a)",
        "a: bool = interrupt()\nif a: act()",
        "a: bool\na = interrupt()\nif a: act()",
        "a = cast(bool, interrupt())\nb = a\nif b: act()",
        "a = typing.cast('bool', interrupt())\nreturn not a",
        "logger.info('got %s', a)\nprint(f'got {a!r}', str(a))\nlogging.warning('%s' % a)\nif a: act()",
        "return [payee for payee in 'AB' if interrupt(payee)]",
        "return list(payee for payee in 'AB' if interrupt(payee))",
        "match a:\n    case True: act()\n    case False: pass",
        "é = 'Hoàn tiền'; return é == 'x' or (1 if interrupt('Hoàn tiền?') else 0)",
        "node = lambda: 1 if interrupt() else 0",
        "async def node():\n    await asyncio.sleep(0)\n    if interrupt(): act()",
        "class A:\n    def run(self):\n        if interrupt(): act()\nnode = A().run",
    ],
)
def test_an_answer_tested_for_truth_is_a_boolean(read, source):
    assert read(source)[0] == BOOLEAN


@pytest.mark.parametrize(
    ("source", "choices"),
    [
        ("if interrupt() != 'reject': act()", ["reject", "approve"]),
        ("if a == 'yes': act()", ["yes", "no"]),
        ("if 'Accept' == a: act()", ["Accept", "Decline"]),
        ("if a.strip().upper() == 'STOP': act()", ["STOP", "CONTINUE"]),
        ("if str(a).casefold() in ('no', 'n'): act()", ["no", "n", "yes"]),
        ("if a not in {'send', 'post'}: act()", ["send", "post", "other"]),
        ("if a == 'other': act()", ["other", "something else"]),
        ("if a == 'no' or a == 'n': return", ["no", "n", "yes"]),
        ("if a != 'no' and not a == 'never': act()", ["no", "never", "yes"]),
        ("if a in ['yes', 'no']: act()", ["yes", "no", "other"]),
        ("if a == 'approve': act()\nelif a == 'reject': pass", ["approve", "reject"]),
        ("if a == 'red': act()\nelif a == 'blue': pass", ["red", "blue"]),
        ("if a == 'edit': return 1\nif a == 'reject': return 2\nact()", ["edit", "reject", "approve"]),
        ("if a == 1: act()\nelif a == -2: pass", [1, -2]),
        ("if a in (True, 'yes'): act()", [True, "yes", "no"]),
        ("if a == APPROVE: act()", ["approve", "reject"]),
        ("if a in REFUSALS: return", ["no", "n", "yes"]),
        ("if a and a.lower() == 'yes': act()", ["yes", "no"]),
        ("return {'paid': (a or '').lower() == 'yes'}", ["yes", "no"]),
        ("a = (interrupt()\n    .strip()\n    .lower())\nif a == 'y': act()", ["y", "n"]),
        ("match a:\n    case 'go' | 'run': act()\n    case 'wait': pass", ["go", "run", "wait"]),
        ("match a.lower():\n    case 'approve': act()\n    case _: pass", ["approve", "reject"]),
        ("return [interrupt() == 'yes', interrupt() == 'red']", ["yes", "no"]),
        ("while True:\n    a = interrupt()\n    if a in ('b', 'c'): break\nreturn a == 'c'", ["b", "c"]),
    ],
)
def test_an_answer_compared_with_literals_is_a_choice(read, source, choices):
    schema = read(source)[0]
    assert schema == one_of(*choices)
    assert [type(choice) for choice in schema["enum"]] == [type(choice) for choice in choices]


@pytest.mark.parametrize(
    ("source", "schema"),
    [
        ("return [a['who'], a['when'], a.get('edits')]", keys("who", "when", who=ANY, when=ANY, edits=ANY)),
        ("return 'paid' if interrupt()['approve'] else 'kept'", keys("approve", approve=BOOLEAN)),
        ("if a.get('do', 'reject') == 'approve': act()", keys(do=one_of("approve", "reject"))),
        ("b = a['do']\nif b == 'x': act()\nif a['do'] == 'y': act()", keys("do", do=one_of("x", "y"))),
        ("if a['ok']: act(a['ok'])", keys("ok", ok=ANY)),
        ("if a['limits']['raise']: act()", keys("limits", limits=keys("raise", **{"raise": BOOLEAN}))),
        ("if isinstance(a, dict) and a.get('ok'): act()", keys(ok=BOOLEAN)),
        ("if a and a.get('ok'): act()", keys(ok=BOOLEAN)),
        ("if (a or {}).get('ok'): act()", keys(ok=BOOLEAN)),
        ("if isinstance(a, dict) and 'ok' in a: act()", keys(ok=ANY)),
        ("act(a[APPROVE])", keys("approve", approve=ANY)),
        ("if a['ok']: act(a['note'])", keys("ok", "note", ok=BOOLEAN, note=ANY)),
        ("if 'note' in a: act(a['note'])", keys(note=ANY)),
        ("if 'note' in a: pass\nelse: act(a['note'])", keys("note", note=ANY)),
        ("if 'note' in a or act(): act(a['note'])", keys("note", note=ANY)),
        ("if 'x' in a: act(a['note'])", keys("note", x=ANY, note=ANY)),
        ("if a.get('note'): act(a['note'])", keys(note=ANY)),
        ("if a.get('note', 1): act(a['note'])", keys("note", note=ANY)),
        ("if a.get('note') is not None: act(a['note'])", keys(note=ANY)),
        ("act(a['note'] if 'note' in a else '')", keys(note=ANY)),
        ("if 'note' not in a: return\nact(a['note'])", keys(note=ANY)),
        ("if 'note' not in a: raise ValueError\nact(a['note'])", keys("note", note=ANY)),
        ("if 'ok' in a and a['ok']: act()", keys(ok=BOOLEAN)),
        ("try: act(a['note'])\nexcept KeyError: pass", keys(note=ANY)),
        ("if a.get('do').lower() == 'go': act()", keys("do", do=one_of("go", "stop"))),
        ("if a.get('do', '').lower() == 'go': act()", keys(do=one_of("go", "stop"))),
        ("act(a.get('b').get('c'))", keys("b", b=keys(c=ANY))),
        ("act(a.get('b', {}).get('c'))", keys(b=keys(c=ANY))),
        ("act(a.get('b', {})['c'])", keys("b", b=keys("c", c=ANY))),
    ],
)
def test_an_answer_read_by_keys_has_those_fields(read, source, schema):
    found = read(source)[0]
    assert found == schema
    assert list(found["properties"]) == list(schema["properties"])


@pytest.mark.parametrize(
    "source",
    [
        "interrupt()",
        "print(a)",
        "return interrupt()",
        "if a: return {'said': a}",
        "if a == 'yes': act(a)",
        "if a == 'yes': return f'said {a}'",
        "if a: print(a, file=open('log', 'w'))",
        "if a: print(a.upper())",
        "logger = act\nif a: logger.info(a)",
        "bool = act\nreturn bool(interrupt())",
        "if a: return lambda: a == 'x'",
        "if a: return locals()",
        "global a\na = interrupt()\nif a: act()",
        "act.last = a = interrupt()\nif a: act()",
        "a, b = interrupt()\nif a: act()",
        "a = interrupt()\nif act(): a = 'yes'\nif a == 'yes': act()",
        "a = interrupt()\nif a == 'yes': act()\na = interrupt()\nif a == 'red': act()",
        "return a or 'nothing'",
        "if 'yes' in a: act()",
        "if a in 'yes': act()",
        "if a.startswith('y'): act()",
        "if a.strip(): act()",
        "if a != '': act()",
        "if a is None: act()",
        "if a > 5: act()",
        "if a == 1.5: act()",
        "if a == 'x' == act(): act()",
        "if a.lower() == 'Yes': act()",
        "if a.lower() == 'yes' or a is True: act()",
        "if not a: return\nif a == 'edit': act()",
        "if a == 'yes': act()\nelse: act(a['why'])",
        "if isinstance(a, str) and a == 'x': act()",
        "if a == COMPUTED: act()",
        "if a == CHANGING: act()",
        "if a in MUTABLE: act()",
        "APPROVE = act()\nif interrupt() == APPROVE: act()",
        "act(a[0])",
        "act(a['x'], a[act()])",
        "a['x'] = a['y']",
        "act(a['x'], **a)",
        "act(a['x'], a.items())",
        "match a:\n    case 'go': act()\n    case said: act(said)",
        "return [interrupt(payee) for payee in 'AB']",
        "if list(map(interrupt, 'AB')): act()  # interrupt()",
    ],
)
def test_any_other_use_leaves_the_answer_free_form(read, source):
    assert read(source)[0] is None


@pytest.mark.parametrize(
    ("source", "schema"),
    [
        ("def ask(): return interrupt()\ndef node():\n    if ask(): act()", BOOLEAN),
        ("ask = lambda: interrupt()\ndef node(): return ask() == 'yes'", one_of("yes", "no")),
        ("def ask(): return interrupt()['ok']\ndef node(): return not ask()", keys("ok", ok=BOOLEAN)),
        ("def one(): return interrupt()\ndef two(): return one()\ndef node(): return not two()", BOOLEAN),
        ("def node():\n    def ask(): return interrupt()\n    return not ask()", BOOLEAN),
        ("def ask(q): return interrupt(q)\nq = functools.partial(ask, 1)\ndef node(): return not q()", BOOLEAN),
        ("async def ask(): return interrupt()\nasync def node(): return not await ask()", BOOLEAN),
        (
            "class A:\n    def ask(self): return interrupt()\n    def run(self): return not self.ask()\nnode = A().run",
            BOOLEAN,
        ),
        ("def ask(): return interrupt()\ndef node(): return {'said': ask()}", None),
        ("def ask(q): return interrupt()\ndef node(): return not sorted('AB', key=ask)", None),
        ("async def ask(): return interrupt()\nasync def node(): return not await asyncio.gather(ask())", None),
        ("class A:\n    @property\n    def ask(self): return interrupt()\ndef node(): return not A().ask()", None),
    ],
)
def test_an_answer_that_a_helper_returns_is_followed_into_its_direct_caller(read, source, schema):
    assert read(source)[0] == schema


@pytest.mark.parametrize("answers", [[], ["maybe"]])
def test_each_question_of_a_retry_loop_has_the_same_choices(tmp_path, answers):
    waiting = list(answers)

    def ask(question=None):
        if waiting:
            return waiting.pop()
        raise Paused(answer_schema(sys._getframe(1)))

    source = "a = interrupt()\nwhile a not in ('yes', 'no'):\n    a = interrupt('Again')\nif a == 'yes': act()"
    assert pause(load(tmp_path / "agent.py", as_module(source), ask)) == (one_of("yes", "no"),)


@pytest.mark.parametrize(
    ("source", "is_tested"),
    [
        ("if a: act()", True),
        ("if a: return {'said': a}", True),
        ("if not a: return\na = act(a)", True),
        ("def ask(): return interrupt()\ndef node():\n    if (a := ask()): act(a)", True),
        ("a = act(a)\nif a: act()", False),
        ("if a is True: act(a)", False),
        ("if a['ok']: act(a)", False),
        ("if a and a == 'yes': act(a)", False),
        ("return a or 'nothing'", False),
    ],
)
def test_a_test_for_truth_is_noticed_beside_other_uses(read, source, is_tested):
    assert read(source)[1] is is_tested


@pytest.mark.parametrize("now", ["def node():\n    return interrupt() == 'no!'\n", "def node(:\n", "", None])
def test_a_file_that_no_longer_matches_the_running_code_says_nothing(tmp_path, now):
    file = tmp_path / "agent.py"
    node = load(file, "def node():\n    return interrupt() == 'yes'\n")
    if now is None:
        file.unlink()
    else:
        file.write_text(now)
    assert pause(node) == (None, False)


def test_a_file_that_was_changed_and_loaded_again_is_read_again(read):
    assert read("return a == 'yes'")[0] == one_of("yes", "no")
    assert read("return a == 'approve'")[0] == one_of("approve", "reject")


def test_the_call_is_still_found_once_the_interpreter_has_specialised_it(tmp_path):
    node = load(tmp_path / "agent.py", as_module("def ask(): return interrupt()\ndef node(): return not ask()"))
    assert [pause(node)[0] for _ in range(100)] == [BOOLEAN] * 100


FORM = keys("ok", ok=BOOLEAN, note=ANY, more=keys(size=one_of(1, 2)))


@pytest.mark.parametrize(
    ("schema", "value", "is_accepted"),
    [
        (BOOLEAN, False, True),
        (BOOLEAN, 1, False),
        (BOOLEAN, "No, do not pay", False),
        (BOOLEAN, None, False),
        (one_of("yes", 1), 1, True),
        (one_of("yes", 1), True, False),
        (one_of("yes", 1), 1.0, False),
        (one_of("yes", True), 1, False),
        (one_of("yes"), "Yes", False),
        (one_of("yes"), ["yes"], False),
        (FORM, {"ok": True}, True),
        (FORM, {"ok": True, "note": [None], "more": {"size": 2}}, True),
        (FORM, {"note": "x"}, False),
        (FORM, {"ok": "no"}, False),
        (FORM, {"ok": True, "extra": 1}, False),
        (FORM, {"ok": True, "more": {"size": 3}}, False),
        (FORM, "ok", False),
    ],
)
def test_only_an_answer_that_fits_is_accepted(schema, value, is_accepted):
    assert accepts(schema, value) is is_accepted
