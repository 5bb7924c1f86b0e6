"""What each step did, in sentences for a paper. A function has the name of its step."""

from __future__ import annotations

from collections.abc import Iterator

from sqlsplit.core.arguments import number
from sqlsplit.core.catalogue import PROTOCOLS
from sqlsplit.core.words import counted
from sqlsplit.features.recipes.wording import Wording, joined

Sentences = Iterator[str]
_ROUNDED = {"ceil": "up", "floor": "down", "round": "to the nearest whole number"}


def sentences_of(step: Wording) -> list[str]:
    """With no full stops."""
    name = step.call.name
    own = globals().get(name)
    sentences = list(own(step)) if own else [f"We applied {step.code(str(step.call))}"]
    if name in PROTOCOLS and step["copies"] == "keep":
        sentences.append("Exact copies of a held-out interaction were not removed")
    if name in PROTOCOLS and step["look_ahead"]:
        sentences.append("Later interactions were allowed to influence the training set")
    return sentences


def where(step: Wording) -> Sentences:
    yield f"We kept the interactions that satisfy {step.text('sql')}"


def derive(step: Wording) -> Sentences:
    columns = [f"{step.code(name)} as {step.text(name)}" for name in step.call.arguments]
    yield f"We defined {joined(columns or ['no new column'])}"


def dedup(step: Wording) -> Sentences:
    if step["by"]:
        same = joined(list(map(step.code, step["by"])))
        yield f"Of interactions with the same {same}, we kept only the {step['keep']}"
    else:
        yield f"We kept only the {step['keep']} interaction of each user with each item"


def drop_repeats(step: Wording) -> Sentences:
    yield "We removed interactions that repeated the user's previous item"


def k_core(step: Wording) -> Sentences:
    repeats = ", along with consecutive repeats of an item" if step["without_repeats"] else ""
    yield f"We removed {_rare(step, 'interaction')}{repeats}, {_rounds(step)}"


def sessionize(step: Wording) -> Sentences:
    yield f"We began a new session after each pause of more than {step.duration('gap')}"


def rekey(step: Wording) -> Sentences:
    keys = [f"{step.text(key)} as the {key}" for key in ("user", "item", "time") if step[key]]
    # The paragraph states the order of ties once, and how a time was spelled changes no row.
    if keys:
        yield f"From then on, we treated {joined(keys)}"


def leave_last_out(step: Wording) -> Sentences:
    unit, n = _unit(step), step["n"]
    last = unit if n == 1 else counted(n, unit)
    before = "one" if step["validation"] == 1 else step["validation"]
    validation = f", and the {before} before for validation" if step["validation"] else ""
    yield f"We held out each user's last {last} for testing{validation}"
    yield from _sessions(step)
    yield from _eligible(step)
    if step["eligible"]:
        yield "Users with too few of those stayed in the training set"
    else:
        yield from _short_users(step)


def user_ratio(step: Wording) -> Sentences:
    validation = f", and the {step.share('validation')} before for validation"
    yield (
        f"We held out the last {step.share('test')} of each user's {_unit(step)}s for testing"
        f"{validation * step.has('validation')}, rounded {_ROUNDED[step['rounding']]}"
    )
    yield from _sessions(step)
    yield from _short_users(step)


def last_window(step: Wording) -> Sentences:
    validation = ""
    if step.has("validation_duration"):
        validation = f", and the {step.duration('validation_duration')} before for validation"
    last = step.duration("duration")
    yield f"We held out the last {last} of each user's activity for testing{validation}"
    yield from _short_users(step)


def time_cut(step: Wording) -> Sentences:
    def window(name: str) -> str:
        is_share = number(step[name]) is not None
        return f"{step.share(name)} of the interactions" if is_share else step.duration(name)

    last = f"the last {window('test')}" if step.has("test") else "what followed"
    cut = step.cuts["test_cut"]
    yield f"We split the log globally at {cut}, and held out {last} for testing"
    if start := step.cuts.get("validation_cut"):
        size = "the interactions up to that cut"
        if step.has("validation"):
            size = f"the preceding {window('validation')}"
        if least := step["validation_min_rows"]:
            size += f" (counting only those before the test cut, of users with at least {least})"
        yield f"For validation we held out {size}, from {start}"
    if step["quantile"]:
        yield "Shares were turned into cuts as interpolated quantiles"
    yield from _windows(step, "test")
    if step["session"]:
        is_cut = step["straddle"] == "cut"
        fate = "lost its later interactions" if is_cut else "went whole to the later side"
        yield f"A session (by {step.text('session')}) that spanned a cut {fate}"


def rolling(step: Wording) -> Sentences:
    apart = step.duration("step" if step.has("step") else "horizon")
    yield (
        f"We evaluated on {counted(step['folds'], 'rolling test window')} of "
        f"{step.duration('horizon')}, {apart} apart"
    )
    reach = "everything"
    if step.has("train_window"):
        reach = f"the {step.duration('train_window')}"
    yield (
        f"This is window {step['fold'] + 1}, from {step.cuts['test_cut']} to "
        f"{step.cuts['test_end']}, for which we trained on {reach} before the held-out period"
    )
    if step.has("validation"):
        yield f"For validation we held out the {step.duration('validation')} before the window"
    yield from _windows(step, "train")


def holdout_users(step: Wording) -> Sentences:
    yield from _held_out(step, "users")
    share, units = step.share("fold_in"), f"{_unit(step)}s"
    given = f"the earliest {share}"
    if step["fold_in_by"] == "random":
        given = f"a random {share} (seed {step['seed']})"
    if step.has("fold_in"):
        yield (
            f"Of each such user's {units}, {given}, rounded down, served as the model's input, and "
            "the rest were scored; users with no input were removed"
        )
    yield from _sessions(step)
    yield from _eligible(step)


def holdout_items(step: Wording) -> Sentences:
    yield from _held_out(step, "items")


def random_split(step: Wording) -> Sentences:
    whose = "each user's" if step["per_user"] else "all"
    yield from _held_out(step, f"{_unit(step)}s", whose)
    yield from _sessions(step)


def k_fold(step: Wording) -> Sentences:
    dealt = "users" if step["by"] == "user" else "interactions"
    yield (
        f"We dealt the {dealt} into {step['k']} folds at random (seed {step['seed']}), "
        f"and held out fold {step['fold'] + 1} for testing"
    )


def from_parts(step: Wording) -> Sentences:
    yield "We took the split as it was given"
    yield from _drawn_context(step)


def from_column(step: Wording) -> Sentences:
    yield f"We took each interaction's part from the column {step.text('column')}"
    yield from _drawn_context(step)


def refit(step: Wording) -> Sentences:
    yield "For the final fit, we returned the validation data to the training set"


def drop_cold(step: Wording) -> Sentences:
    kinds = ["whose user had no training or context interaction"] * step["users"]
    kinds += ["whose item did not occur in the training set"] * step["items"]
    if kinds:
        yield f"We removed held-out interactions {', and those '.join(kinds)}"
    if step["history"]:
        yield "We took items that did not occur in the training set out of every history"


def drop_seen(step: Wording) -> Sentences:
    when = "before the cut" if step["frozen"] else "in training or earlier in their history"
    yield f"We removed held-out interactions with an item that the user had seen {when}"


def train_k_core(step: Wording) -> Sentences:
    rare = _rare(step, "training interaction")
    yield f"From the training set alone, we removed {rare}, {_rounds(step)}"


def pick_targets(step: Wording) -> Sentences:
    scored = "each user's held-out interactions"
    if step["min_history"]:
        scored += f" that followed at least {counted(step['min_history'], 'other')}"
    if step["share"] is not None:
        scored = f"a random {step.share('share')} (seed {step['seed']}, rounded down) of {scored}"
    if step["target"] != "all":
        scored = f"only the {step['target']} of {scored}"
    yield f"We scored {scored}"


def encode(step: Wording) -> Sentences:
    which = "the remaining" if step["ids"] == "cleaned" else "all"
    order = ", in order of first appearance" if step["order"] == "first_seen" else ""
    yield f"We numbered {which} users and items from {step['start']}{order}"


def _drawn_context(step: Wording) -> Sentences:
    if step["drawn_context"]:
        yield "Context interactions counted as a user's history whenever they happened"


def _unit(step: Wording) -> str:
    return "session" if step["session"] else "interaction"


def _sessions(step: Wording) -> Sentences:
    if step["session"]:
        yield f"Sessions were identified by {step.text('session')}"


def _eligible(step: Wording) -> Sentences:
    if step["eligible"]:
        yield f"Only interactions for which {step.text('eligible')} is true could be scored"


def _short_users(step: Wording) -> Sentences:
    fate = "were removed" if step["short_users"] == "drop" else "were used for training alone"
    yield f"Users who would have had no training interaction {fate}"


def _rare(step: Wording, noun: str) -> str:
    users, items = (step[f"min_{kind}_rows"] or step["k"] for kind in ("user", "item"))
    least = {"users and items": users} if users == items else {"users": users, "items": items}
    return joined([f"{who} with fewer than {counted(n, noun)}" for who, n in least.items() if n])


def _rounds(step: Wording) -> str:
    if step["rounds"] is None:
        return "repeatedly until none was left"
    return "in a single pass" if step["rounds"] == 1 else f"in at most {step['rounds']} passes"


def _windows(step: Wording, boundary: str) -> Sentences:
    """What `time_cut` and `rolling` share. `boundary` is the step's default."""
    side = "later" if (step["boundary"] or boundary) == "test" else "earlier"
    gap = ""
    if step.has("gap"):
        gap = f", and those in the {step.duration('gap')} before it were removed"
    yield f"Interactions exactly at a cut went to the {side} side{gap}"
    if step["target"] != "all":
        which, _, unit = step["target"].partition("_")
        scored = f"the {which} {unit or 'interaction'}"
        if which == "random":
            scored = f"one random interaction (seed {step['seed']})"
        yield (
            f"In each held-out period we scored only {scored} of each user, "
            "with their earlier ones as context"
        )
    yield from _eligible(step)


def _held_out(step: Wording, what: str, whose: str = "the") -> Sentences:
    def size(name: str) -> str:
        count = number(step[name]) or 0
        return f"{int(count):,}" if count > 1 else step.share(name)

    validation = f" and {size('validation')} for validation" if step.has("validation") else ""
    how = f"drawn at random (seed {step['seed']})"
    if step["by"] == "newest":
        how = "taking those that appeared last"
    elif step["stable"]:
        how = f"each by its own random draw (seed {step['seed']}), so that sizes are approximate"
    yield f"We held out {size('test')} of {whose} {what} for testing{validation}, {how}"
