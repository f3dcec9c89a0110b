"""Short ways to write the rules that the sandbox's policies share."""

from reviews.rules.terms import Rule


def rule(action: str, *conditions: str, **terms: object) -> Rule:
    """Build a rule. Each condition is a fact, an operator and a value, with spaces between. `.name` is an argument."""
    when = []
    for condition in (f"action is {action}", *conditions):
        fact, operator, value = condition.split(maxsplit=2)
        about = {"fact": "argument", "argument": fact[1:]} if fact.startswith(".") else {"fact": fact}
        when.append(about | {"operator": operator, "value": value})
    return Rule.model_validate({"when": when, "then": "review"} | terms)


def deny_sanctioned(action: str) -> Rule:
    return rule(action, "signals include sanctions_match", then="deny", message="The name matches the sanctions list.")


def questions_rule(action: str) -> Rule:
    """A rule that gives the Questions checklist to all but this action, since the agent's own fits nothing else."""
    when = {"fact": "action", "operator": "is_not", "value": action}
    return Rule.model_validate({"when": [when], "then": "review", "checklist": "Questions"})
