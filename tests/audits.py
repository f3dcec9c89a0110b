"""What the tests of the log share: writing to it, tampering with it, and verifying what comes out of it."""

import io
import zipfile
from contextlib import redirect_stdout
from dataclasses import dataclass
from uuid import uuid4

from django.db import connection, transaction
from django.utils import timezone

from merehaven import verify
from reviews.audit.check_log import check_log
from reviews.audit.log.tree import keyring
from reviews.core.receipts import append
from reviews.domain.errors import Invalid
from reviews.erasure.wipe import erase_details, wipe_threads
from reviews.models import ActorType, Receipt, ReceiptKind


def write(summary="Something happened", details=None, *, kind=ReceiptKind.ACCESS, by=ActorType.SYSTEM, **about):
    with transaction.atomic():
        return append(kind, summary, details or {}, by=by, **{"at": timezone.now()} | about)


def erase(thread):
    """As an erasure does it, for a thread in any state. Returns the erasure's receipt."""
    with transaction.atomic():
        wipe_threads([thread], now=timezone.now())
        ids = list(thread.receipts.values_list("pk", flat=True))
        erase_details(ids, "Erased a customer", {}, by=ActorType.SYSTEM, now=timezone.now())
    return Receipt.objects.filter(kind=ReceiptKind.ERASURE).latest("sequence")


def as_superuser(statements, **values):
    """Past the triggers and the foreign keys."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        for statement in statements.split(";"):
            cursor.execute(statement, values)


def faults():
    return check_log(clock=timezone.now).faults


def content_of(response):
    assert response.status_code == 200, response.text
    return b"".join(response.streaming_content)


def unzipped(response):
    with zipfile.ZipFile(io.BytesIO(content_of(response))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@dataclass(frozen=True)
class Verified:
    code: int
    text: str

    def ids(self, status):
        return {line.split()[1] for line in self.text.splitlines() if line.startswith(f"{status} ")}


def verified(files, folder, *, keys=None, head=None):
    """Run `merehaven verify` on a zip of these files, or on these bytes."""
    pack, key = folder / f"{uuid4()}.zip", folder / "key"
    if isinstance(files, bytes):
        pack.write_bytes(files)
    else:
        with zipfile.ZipFile(pack, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    key.write_text("\n".join(map(str, keys or keyring().public)))
    (folder / "head").write_text(head or "")
    with redirect_stdout(io.StringIO()) as output:
        try:
            code = verify.run([str(pack), "--key", str(key), *(["--head", str(folder / "head")] if head else [])])
        except Invalid as refusal:
            return Verified(1, str(refusal))
    return Verified(code, output.getvalue())
