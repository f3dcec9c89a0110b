"""The files of reviews: their bytes, which reviews have them, and pictures of their pages."""

from django.db import models

from ..domain.content import NOBODY, Classified
from .review import Review


class StoredFile(models.Model):
    """A file's bytes, kept once however many reviews have it. It is deleted when the last of them is erased."""

    classified = Classified(
        content=("content",), not_content=("digest", "media_type", "pages"), belongs_to=NOBODY, deletes_row=True
    )

    digest = models.CharField(primary_key=True, max_length=64)
    content = models.BinaryField()
    media_type = models.CharField(max_length=40, blank=True)
    """What its first bytes say. Empty unless it is a kind that can be shown."""
    pages = models.PositiveIntegerField(null=True)
    """None until it has been opened."""


class FileUse(models.Model):
    """A review has this file, in its evidence or in a comment."""

    classified = Classified(content=("file",), belongs_to="review", deletes_row=True)

    review = models.ForeignKey(Review, models.PROTECT, related_name="+", db_index=False)
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="uses")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["review", "file"], name="one_use_of_a_file")]


class PagePicture(models.Model):
    """One page of a file, as we drew it. Browsers are shown only these, and never the file itself."""

    classified = Classified(
        content=("picture",), not_content=("number", "width", "height", "fault"), belongs_to=NOBODY, deletes_row=True
    )

    file = models.ForeignKey(StoredFile, models.CASCADE, related_name="pictures", db_index=False)
    number = models.PositiveIntegerField()
    picture = models.BinaryField()
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    fault = models.TextField(blank=True)
    """Why this page could not be drawn."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_picture_of_a_page")]
