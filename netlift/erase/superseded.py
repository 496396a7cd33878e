"""Removes the copies of text that was published under other privacy settings."""

from netlift.erase.copies import remove_stale_copies
from netlift.erase.removal import finish_erasure
from netlift.facts.outcomes import publish_outcomes
from netlift.facts.republish import PUBLISHED_UNDER, is_published_under, privacy_version
from netlift.ingest.erasures import UNFINISHED
from netlift.lake.delegation import delegated
from netlift.lake.layout import RESTORED
from netlift.lake.run import Run
from netlift.lake.tables import EXPERIMENT_FRAME, OUTCOMES
from netlift.results.frame import publish_frame


def remove_superseded_text(run: Run) -> None:
    """Call it after a build has published. The digest is stored last, so the next build finishes what was stopped."""
    lake, privacy = run.lake, run.settings.privacy
    if lake.exists(RESTORED):  # tables from a backup can be older than an erasure or a rule
        lake.put(UNFINISHED, b"")
        lake.remove([PUBLISHED_UNDER, RESTORED])
        finish_erasure(run)
    with lake.locked():
        if is_published_under(lake, privacy):
            return
        if lake.has(OUTCOMES):
            delegated(publish_outcomes, run)
        if lake.has(EXPERIMENT_FRAME):
            delegated(lambda own: publish_frame(own.lake), run)
        remove_stale_copies(run)
        lake.put(PUBLISHED_UNDER, privacy_version(privacy).encode())
