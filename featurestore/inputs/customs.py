"""Choose among the forms that fit a column, by what the rest of the file shows: its day order and its decimal mark."""

from collections.abc import Mapping, Sequence

from featurestore.definitions.catalog import DATE
from featurestore.errors import Error
from featurestore.inputs.forms import COMMA, DAY_FIRST, MONTH_FIRST, POINT, Form

Fitting = Mapping[str, Sequence[Form]]


class Ambiguous(Error):
    pass


def choose_forms(fitting: Fitting, examples: Mapping[str, str], point_is_usual: bool) -> dict[str, Form]:
    """A column that no form fits is left out. If the `point_is_usual`, 1.234 is a decimal unless the file says not."""
    customs = {
        name: {form.custom for form in forms if form.custom}
        for name, forms in fitting.items()
        if forms and forms[0].custom
    }
    shown = {custom: name for name, own in customs.items() if len(own) == 1 for custom in own}
    if DAY_FIRST in shown and MONTH_FIRST in shown:
        cause = f"`{shown[DAY_FIRST]}` puts the day first, and `{shown[MONTH_FIRST]}` the month"
        raise Ambiguous(f"{cause}. Read one as text with `types`, and convert it in the source with `strptime`.")
    chosen: dict[str, Form] = {}
    for name, forms in fitting.items():
        possible = customs.get(name, set())
        if len(possible) < 2 or _only_gaps(forms):
            chosen |= {name: forms[0]} if forms else {}
        elif len(agreed := possible & set(shown)) == 1:
            chosen[name] = next(form for form in forms if form.custom in agreed)
        elif not agreed and point_is_usual and forms[0].type == "DOUBLE":
            chosen[name] = forms[0]
        else:
            raise Ambiguous(_question(name, examples[name], forms[0]))
    return chosen


def _only_gaps(forms: Sequence[Form]) -> bool:
    """1 234 is the same whole number whatever the decimal mark."""
    return {form.custom for form in forms if form.type == "BIGINT"} == {POINT, COMMA}


def _question(name: str, example: str, form: Form) -> str:
    if form.custom in (POINT, COMMA):
        cause = f"`{name}` has numbers such as {example}, and nothing tells whether that marks decimals or thousands"
        return f'{cause}. Say which mark is the decimal one, with `decimal="."` or `decimal=","`.'
    cause = f"`{name}` has dates such as {example}, and nothing in the file tells whether the day or the month is first"
    option = "dateformat" if form.type == DATE or example.count(":") != 1 else "timestampformat"
    time = " %H:%M" * (option != "dateformat")
    return f'{cause}. Say which, with `{option}="%d/%m/%Y{time}"` or `{option}="%m/%d/%Y{time}"`.'
