"""A report as one HTML page that needs nothing else."""

import jinja2

from davsim.base.files import PathLike, write_atomically
from davsim.traces.recording import Recording
from davsim.traces.report import tables
from davsim.traces.report.model import Report
from davsim.traces.report.page import buffer_map, error_plot, roofline_plot, timeline_data
from davsim.traces.report.page.banner import banner_of
from davsim.traces.report.page.source import Source


def save(report: Report, recording: Recording, path: PathLike) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("davsim.traces.report.page", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests["verbatim"] = lambda cell: isinstance(cell, tables.Verbatim)
    environment.tests["place"] = lambda cell: isinstance(cell, tables.Place)
    environment.filters |= {"size": tables.size, "place": tables.place}
    memory_maps, unmapped = buffer_map.lay_out(report, recording)
    banner = banner_of(report, recording)
    source = Source(report, recording, banner.findings)
    page = environment.get_template("page.html").render(
        report=report,
        banner=banner,
        source=source,
        headline=tables.headline(report),
        sections=tables.tables(report),
        plot=roofline_plot.lay_out(report.roofline),
        error_plots=list(map(error_plot.lay_out, recording.verdict.error_maps if recording.verdict else ())),
        memory_maps=memory_maps,
        unmapped=unmapped,
        timeline=timeline_data.describe(report, recording, banner.findings, source),
    )
    write_atomically(path, page.encode(errors="replace"))
