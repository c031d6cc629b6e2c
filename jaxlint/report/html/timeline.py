"""The run from start to end, with a lane for each of the costliest sites."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from jaxlint.report.compiles import site_of
from jaxlint.report.html.elements import Content, tag
from jaxlint.verify.agent.events import Event, Phase
from jaxlint.verify.recording import Build
from jaxlint.verify.table import Profile, Row

PHASES: dict[Phase, str] = {
    "trace": "tracing",
    "lower": "lowering",
    "compile": "XLA",
    "cache-hit": "persistent cache",
}
_LANES = 10
_TICKS = 5


def timeline(profile: Profile) -> Element:
    rows = profile.rows
    everything = [build for row in rows for build in row.builds]
    repeats = [build for row in rows for build in row.repeats]
    lanes = [
        _lane(profile, tag("b", "Whole run"), everything, range(len(rows))),
        _lane(profile, tag("b", "Avoidable"), repeats, range(len(rows)), "again"),
        *(_lane(profile, _link(n, row), row.builds, [n]) for n, row in enumerate(rows[:_LANES])),
    ]
    if rest := rows[_LANES:]:
        builds = [build for row in rest for build in row.builds]
        lanes.append(_lane(profile, f"{len(rest):,} more", builds, range(_LANES, len(rows))))
    ticks = (f"{profile.wall_seconds * n / (_TICKS - 1):.1f} s" for n in range(_TICKS))
    hint = "Point at a mark to see what it is, and click to go to it. Drag to zoom."
    return tag(
        "section",
        tag("h2", "Timeline", tag("button", "Whole run", id="unzoom", hidden="", type="button")),
        tag(
            "div.card",
            tag("div", lanes, tag("div", id="selection", hidden=""), id="lanes"),
            tag("div.lane", tag("span"), tag("div.axis", (tag("span", each) for each in ticks))),
            tag("p", hint, id="pointed"),
            id="timeline",
            data_seconds=f"{profile.wall_seconds:.4f}",
        ),
    )


def _link(index: int, row: Row) -> Element:
    place = site_of(row.span)
    name = "eager" if row.is_operations else row.functions[0]
    text = tag("code", name), " ", tag("small", place.rpartition("/")[2])
    return tag("a", text, href=f"#site-{index + 1}", title=f"{name} at {place}")


def _lane(
    profile: Profile, label: Content, builds: list[Build], rows: Sequence[int], style: str = ""
) -> Element:
    events = [event for build in builds for event in build.events]
    marks = (
        tag(f"path.{style or phase}", d=outline)
        for phase in reversed(PHASES)
        if (outline := _outline((each for each in events if each.phase == phase), profile.started))
    )
    drawing = tag("svg", marks, preserveAspectRatio="none", role="presentation")
    drawing.set("viewBox", f"0 0 {profile.wall_seconds:.4f} 1")
    sites = {"data_first": str(rows[0] + 1), "data_last": str(rows[-1] + 1)} if rows else {}
    return tag("div.lane", tag("span.name", label), drawing, **sites)


def _outline(events: Iterable[Event], started: float) -> str:
    """One path for any number of marks, which keeps the page light."""
    return "".join(
        f"M{each.start - started:.4f} 0V1H{each.end - started:.4f}V0Z" for each in events
    )
