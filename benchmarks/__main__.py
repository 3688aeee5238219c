from typer import Typer

from benchmarks import (
    agreement,
    browser,
    commands,
    disk,
    duplicates,
    families,
    filters,
    gpu,
    growth,
    guests,
    imported,
    paper,
    people,
    search,
    speed,
    upkeep,
    video,
    watching,
    writer,
)

app = Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
for benchmark in (
    speed.speed,
    disk.disk,
    upkeep.upkeep,
    video.video,
    watching.watching,
    commands.commands,
    writer.writer,
    gpu.gpu,
    agreement.agreement,
    search.search,
    filters.filters,
    guests.guests,
    imported.imported,
    people.people,
    people.grouping,
    families.families,
    duplicates.duplicates,
    duplicates.scale,
    growth.growth,
    browser.page,
    paper.paper,
):
    app.command()(benchmark)

if __name__ == "__main__":
    app(prog_name="python -m benchmarks")
