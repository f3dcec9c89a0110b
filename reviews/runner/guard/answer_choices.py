"""The choices to offer for an answer that a node compares with literals."""

import ast
from collections.abc import Iterator, Sequence

from .answer_flow import Use

_PAIRS = (
    ("yes", "no"),
    ("y", "n"),
    ("approve", "reject"),
    ("approved", "rejected"),
    ("accept", "decline"),
    ("accepted", "declined"),
    ("continue", "stop"),
    ("confirm", "cancel"),
    ("confirmed", "cancelled"),
    ("allow", "deny"),
    ("allowed", "denied"),
    ("proceed", "abort"),
    ("true", "false"),
    ("ok", "cancel"),
    ("go", "stop"),
)
_REFUSAL_OF = dict(_PAIRS)
_CONSENT_OF = {refusal: consent for consent, refusal in reversed(_PAIRS)}
_CHANGE_WORDS = ("edit", "revise", "modify", "change")


def choices_for(comparisons: Sequence[Use]) -> list[object] | None:
    """List the literals in source order, with one more if the other branch needs it. None if that is not certain."""
    typed = dict.fromkeys((type(literal), literal) for use in comparisons for literal in use.literals)
    choices = [literal for _, literal in typed]
    if choices == [""]:  # It only checks that something was written.
        return None
    needs_text = any(use.value.changes and use.value.changes[0] != "str" for use in comparisons)
    if needs_text and not all(isinstance(choice, str) for choice in choices):
        return None
    if not all(_changed(use, literal) == literal for use in comparisons for literal in use.literals):
        return None
    if len({_way(comparisons, choice) for choice in choices}) > 1 and not _lacks_consent(choices):
        return choices
    for extra in (*_opposites(choices), "other", "something else"):
        if not any(_matches(use, extra) for use in comparisons):
            return [*choices, extra]
    return None


def _changed(use: Use, answer: object) -> object:
    for change in use.value.changes:
        answer = str(answer) if change == "str" else getattr(answer, change)()
    return answer


def _matches(use: Use, answer: object) -> bool:
    return _changed(use, answer) in use.literals


def whole_test(use: Use) -> ast.AST:
    """The outermost `and`, `or` or `not` that the use is an operand of, or else the use itself."""
    test = use.node
    for above in use.value.site.source.ancestors(test):
        if not isinstance(above, ast.BoolOp | ast.UnaryOp | ast.NamedExpr):
            break
        test = above
    return test


def _way(comparisons: Sequence[Use], answer: object) -> tuple[object, ...]:
    """What each test comes to for an answer. Two answers with the same result lead the same way."""
    known = {use.node: _matches(use, answer) != use.is_negated for use in comparisons}
    return tuple(_outcome(whole_test(use), known) for use in comparisons)


def _outcome(test: ast.AST, known: dict[ast.AST, bool]) -> object:
    """True or False, or else what is left of the test once the known comparisons are filled in."""
    match test:
        case ast.NamedExpr(value=inner):
            return _outcome(inner, known)
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            outcome = _outcome(inner, known)
            return not outcome if isinstance(outcome, bool) else ("not", outcome)
        case ast.BoolOp(op=operator, values=operands):
            deciding = isinstance(operator, ast.Or)
            outcomes = [_outcome(operand, known) for operand in operands]
            if deciding in outcomes:
                return deciding
            return tuple(outcome for outcome in outcomes if not isinstance(outcome, bool)) or not deciding
    return known.get(test, test)


def _lacks_consent(choices: Sequence[object]) -> bool:
    """Whether every choice refuses or asks for a change, so that going ahead is the branch with no literal."""
    words = {str(choice).lower() for choice in choices}.difference(_CHANGE_WORDS)
    return bool(words) and words <= _CONSENT_OF.keys()


def _opposites(choices: Sequence[object]) -> Iterator[str]:
    words = [choice for choice in choices if isinstance(choice, str)]
    consents = [word for word in words if word.lower() in _REFUSAL_OF]
    refusals = [word for word in words if word.lower() in _CONSENT_OF]
    if consents and refusals:  # The opposite of either would read as the same as the other.
        return
    for word in consents or refusals:
        opposite = (_REFUSAL_OF if consents else _CONSENT_OF)[word.lower()]
        if word.isupper():
            yield opposite.upper()
        else:
            yield opposite.capitalize() if word.istitle() else opposite
