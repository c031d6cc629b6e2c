"""The page's sections: the summary, the timeline, the sites and the findings."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from jaxlint.engine.anchors import Documents
from jaxlint.engine.spans import in_order
from jaxlint.findings import Finding
from jaxlint.report import compiles
from jaxlint.report.html.elements import Content, excerpt, prose, tag
from jaxlint.report.html.timeline import PHASES, timeline
from jaxlint.report.text import counted, place
from jaxlint.verify.recording import Build
from jaxlint.verify.table import Profile, Row
from jaxlint.version import __version__

_SHOWN_DIFFERENCES, _MOST_DIFFERENCES = 4, 100
_COLUMNS = ("#", "at", "tracing", "lowering", "XLA", "equations", "difference in the cache key")


def page(profile: Profile, findings: Sequence[Finding], documents: Documents, title: str) -> str:
    documents = lru_cache(64)(documents)
    style, script = _asset("style", "page.css"), _asset("script", "page.js")
    digest = base64.b64encode(hashlib.sha256((script.text or "").encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"jaxlint: {title}"),
        style,
    )
    sections = [timeline(profile), _sites(profile, documents)] if profile.rows else []
    body = tag("body", _header(profile, findings, title), sections, _findings(findings, documents))
    body.append(script)
    return f"<!doctype html>\n{tostring(tag('html', head, body, lang='en'), 'unicode', 'html')}\n"


def _asset(name: str, filename: str) -> Element:
    element = Element(name)
    element.text = files("jaxlint.report.html").joinpath(filename).read_text(encoding="utf-8")
    return element


def _header(profile: Profile, findings: Sequence[Finding], title: str) -> Element:
    about = [f"JAX {profile.jax_version}"] * bool(profile.jax_version)
    about += [f"on {compiles.backend_of(profile)}"] * bool(profile.backend)
    hits = f", {profile.cache_hits:,} loaded from the cache" * bool(profile.cache_hits)
    tiles = (
        ("", f"{profile.wall_seconds:,.1f} s", "wall time"),
        ("", f"{profile.share:.0%}", "tracing and compiling"),
        (
            ".bad" * profile.is_wasteful,
            f"{profile.avoidable_share:.0%}",
            f"avoidable ({profile.avoidable_seconds:,.1f} s)",
        ),
        ("", f"{profile.compiles:,}", f"compiles at {counted(len(profile.rows), 'site')}{hits}"),
        (
            "",
            f"{len(findings):,}",
            tag("a", f"finding{'s' * (len(findings) != 1)}", href="#findings"),
        ),
    )
    legend = (
        tag("span", tag(f"i.swatch.{phase}"), f"{name} {seconds:,.2f} s")
        for phase, name in PHASES.items()
        if (seconds := profile.seconds_in(phase))
    )
    return tag(
        "header",
        tag("h1", "Where the time went"),
        tag(
            "p.about",
            tag("code", title),
            " · ".join(["", " ".join(about), f"jaxlint {__version__}"]),
        ),
        tag(
            "div.tiles", (tag(f"div.card{s}", tag("b", big), tag("span", t)) for s, big, t in tiles)
        ),
        tag("p.legend", legend),
    )


def _sites(profile: Profile, documents: Documents) -> Element:
    search = tag(
        "input", type="search", id="filter", placeholder="Filter", aria_label="Filter sites"
    )
    sites = (_site(n, row, profile, documents) for n, row in enumerate(profile.rows, 1))
    return tag("section", tag("h2", "Call sites, the costliest first", search), sites)


def _site(number: int, row: Row, profile: Profile, documents: Documents) -> Element:
    longest = profile.rows[0].seconds or 1
    bar = (tag(f"i.{p}", style=f"width:{row.seconds_in(p) / longest:.2%}") for p in PHASES)
    calls = f" in {row.calls:,} call{'s' * (row.calls != 1)}" if row.calls else ""
    summary = tag(
        "summary",
        tag("b.seconds", f"{row.seconds:,.2f} s"),
        tag("span.bar", bar),
        tag(
            "span.what",
            prose(compiles.function_of(row)),
            " ",
            tag("small", compiles.site_of(row.span)),
            (tag("span.code", code) for code in row.codes),
        ),
        tag("span.count", f"{row.compiles:,} compile{'s' * (row.compiles != 1)}{calls}"),
    )
    said = [
        (tag("dt", title), tag("dd", prose(text))) for title, text in compiles.explanations(row)
    ]
    repeats = set(map(id, row.repeats))
    builds = (
        _build(n, each, id(each) in repeats, row, profile) for n, each in enumerate(row.builds, 1)
    )
    table = tag(
        "table", tag("thead", tag("tr", (tag("th", c) for c in _COLUMNS))), tag("tbody", builds)
    )
    return tag(
        "details.card.site",
        summary,
        tag("dl", *said) if said else None,
        row.span and excerpt(row.span, documents, context=2),
        tag("div.builds", table),
        id=f"site-{number}",
        **({"open": ""} if number == 1 else {}),
    )


def _build(number: int, build: Build, is_repeat: bool, row: Row, profile: Profile) -> Element:
    start, end = build.events[0].start - profile.started, build.events[-1].end - profile.started
    in_xla = build.seconds_in("compile", "cache-hit")
    seconds = build.seconds_in("trace"), build.seconds_in("lower"), in_xla
    return tag(
        "tr.again" if is_repeat else "tr",
        tag("td", f"{number:,}"),
        tag("td", f"{start:,.2f} s"),
        (tag("td", f"{each * 1000:,.0f} ms") for each in seconds),
        tag("td", f"{build.program.equations:,}" if build.program else ""),
        tag("td", _differences(build, is_repeat, row.is_operations)),
        data_start=f"{start:.4f}",
        data_end=f"{end:.4f}",
    )


def _differences(build: Build, is_repeat: bool, is_operation: bool) -> Iterator[Content]:
    notes = [build.origin.function] * is_operation + [build.origin.test] * bool(build.origin.test)
    notes += ["from the persistent cache"] * build.count("cache-hit")
    if not (build.causes or is_operation):
        notes.append("another program of the same call" if is_repeat else "first seen")
    lines = [tag("div", prose(str(each))) for each in build.causes[:_MOST_DIFFERENCES]]
    yield from lines[:_SHOWN_DIFFERENCES]
    if more := build.causes[_SHOWN_DIFFERENCES:]:
        cut = "..." * (len(build.causes) > _MOST_DIFFERENCES)
        yield tag(
            "details", tag("summary", f"and {len(more):,} more"), lines[_SHOWN_DIFFERENCES:], cut
        )
    yield tag("small", ", ".join(notes)) if notes else None


def _findings(findings: Sequence[Finding], documents: Documents) -> Element:
    articles = [_finding(each, documents) for each in sorted(findings, key=in_order)]
    return tag("section", tag("h2", "Findings"), articles or tag("p.card", "None."), id="findings")


def _finding(finding: Finding, documents: Documents) -> Element:
    said = [(tag("dt", "help"), tag("dd", prose(finding.help)))] if finding.help else []
    if judged := finding.verification:
        said.append((tag(f"dt.{judged.verdict}", judged.verdict), tag("dd", prose(judged.reason))))
    marks = [(finding.span, finding.label, 1), *((*each, 0) for each in finding.related)]
    sources = [
        (
            tag("small", place(span))
            if context or span.filename != finding.span.filename
            else None,
            excerpt(span, documents, context, label.replace("`", "")),
        )
        for span, label, context in marks
    ]
    heading = tag(
        "h3", tag(f"span.code.{finding.severity}", finding.code), " ", prose(finding.message)
    )
    return tag("article.card", heading, *sources, tag("dl", *said))
